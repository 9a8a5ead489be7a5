package xds

import (
	"net"

	"google.golang.org/grpc/credentials"
)

// closableCredentials let a handler close the connection of its stream, for which gRPC has no API.
// The peer's address in the stream's context is then a closableAddress.
type closableCredentials struct {
	credentials.TransportCredentials
}

func (c closableCredentials) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	conn, info, err := c.TransportCredentials.ServerHandshake(raw)
	if err != nil {
		return nil, nil, err
	}
	return closableConn{Conn: conn}, info, nil
}

type closableConn struct{ net.Conn }

func (c closableConn) RemoteAddr() net.Addr {
	return closableAddress{Addr: c.Conn.RemoteAddr(), conn: c.Conn}
}

type closableAddress struct {
	net.Addr
	conn net.Conn
}

package envoy

import (
	"math"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

const (
	// streamWindow limits a stream to this many bytes for each round trip. Envoy also uses it as the size of the stream's buffers,
	// which a client can fill by reading slowly.
	streamWindow = 256 << 10
	// maxStreams is the number of concurrent requests on a client's connection.
	maxStreams = 100
)

// downstreamHTTP2 lets a few stalled uploads on a connection leave room for the others.
func downstreamHTTP2() *corev3.Http2ProtocolOptions {
	return &corev3.Http2ProtocolOptions{
		MaxConcurrentStreams:        wrapperspb.UInt32(maxStreams),
		InitialStreamWindowSize:     wrapperspb.UInt32(streamWindow),
		InitialConnectionWindowSize: wrapperspb.UInt32(16 * streamWindow),
	}
}

// upstreamHTTP2 has no limit for the connection, because many clients share it. Slow ones would use that up and stall the rest.
func upstreamHTTP2() *corev3.Http2ProtocolOptions {
	return &corev3.Http2ProtocolOptions{
		InitialStreamWindowSize:     wrapperspb.UInt32(streamWindow),
		InitialConnectionWindowSize: wrapperspb.UInt32(math.MaxInt32),
	}
}

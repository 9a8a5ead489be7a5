package compare

import (
	"cmp"
	"fmt"
	"net"
	"regexp"
	"strings"
)

// An Address is where an ingress controller listens.
type Address struct {
	// http and https have the form host:port. https may be empty.
	http, https string
}

var addressPattern = regexp.MustCompile(`^([-\w.]+|\[[0-9a-fA-F:.]+\])(?::(\d{1,5})(?:,(\d{1,5}))?)?$`)

// ParseAddress reads HOST, HOST:PORT or HOST:PORT,PORT.
func ParseAddress(text string) (Address, error) {
	match := addressPattern.FindStringSubmatch(text)
	if match == nil {
		return Address{}, fmt.Errorf("%q is not an address: use HOST, HOST:PORT for HTTP alone, or HOST:PORT,PORT for HTTP and HTTPS", text)
	}
	host := strings.Trim(match[1], "[]")
	address := Address{http: net.JoinHostPort(host, cmp.Or(match[2], "80"))}
	if match[2] == "" || match[3] != "" {
		address.https = net.JoinHostPort(host, cmp.Or(match[3], "443"))
	}
	return address, nil
}

// HasHTTPS reports whether the address has a port for HTTPS.
func (a Address) HasHTTPS() bool { return a.https != "" }

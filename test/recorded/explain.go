package recorded

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"gatehouse.dev/gatehouse/pkg/explain"
)

// ForExplain returns one of the group's requests in the form that explain takes. ok is false if a URL cannot express it.
func (g Group) ForExplain(request Request) (converted explain.Request, ok bool) {
	fields := strings.Fields(request.Send)
	host := g.HostOf(request)
	name, _, _ := strings.Cut(host, ":")
	scheme := map[bool]string{false: "http", true: "https"}[request.HTTPS]
	address, err := url.Parse(scheme + "://" + cmp.Or(request.SNI, name) + fields[1])
	if err != nil || len(fields) > 2 || host == "" || request.Headers["Host"] != "" || address.RequestURI() != fields[1] {
		return converted, false
	}
	header := http.Header{"Host": {host}}
	for name, value := range request.Headers {
		header.Add(name, string(value))
	}
	if request.Bytes != nil {
		header.Set("Content-Length", fmt.Sprint(*request.Bytes))
	}
	return explain.Request{Method: fields[0], URL: address, Header: header}, true
}

//go:build envoy

package envoy_test

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/textproto"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/anypb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/xds"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/ingresses"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/recorded"
)

// listedHost is the address outside the Kubernetes cluster that annotations may name. Its requests go to loopback.
const listedHost = "203.0.113.9"

var ingressOptions = ingress.Options{AllowSnippets: true, AllowedHosts: []string{listedHost}}

// An ingressRig is a proxy for Ingresses, with backends that behave as test/recorded/cases.yaml describes.
// The part of a Service's name after its last hyphen chooses the backend.
type ingressRig struct {
	*rig
	tlsPort uint32

	mu       sync.Mutex
	backends map[string][]netip.AddrPort
	// seen has the requests that the backends have received, by the value of their header Test-Id.
	seen   map[string][]seenRequest
	nextID int
}

// A seenRequest has the headers in lower case, and pseudo-headers for the rest.
type seenRequest = map[string]recorded.Text

func newIngressRig(t testing.TB) *ingressRig {
	r := &ingressRig{rig: newRig(t), tlsPort: freePort(t), seen: map[string][]seenRequest{}, backends: map[string][]netip.AddrPort{
		"empty":  nil,
		"closed": {netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), uint16(freePort(t)))},
	}}
	r.endpoints = xds.NewEndpoints(r.loadEndpoints, func(cluster string) string { return cluster })
	return r
}

func (r *ingressRig) loadEndpoints(cluster string) *anypb.Any {
	name, ok := model.ParseBackendName(cluster)
	switch {
	case !ok || strings.HasPrefix(name.Variant, model.ClusterIPVariant):
		return nil
	case name.Namespace == "":
		return must(envoy.Endpoints(name, []netip.AddrPort{netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), uint16(name.Port))}))
	}
	return must(envoy.Endpoints(name, r.backend(name.Name[strings.LastIndexByte(name.Name, '-')+1:])))
}

// backend starts a backend if necessary, and returns its endpoints.
func (r *ingressRig) backend(name string) []netip.AddrPort {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, started := r.backends[name]; !started {
		r.backends[name] = []netip.AddrPort{r.startBackend(name)}
		if name == "pair" {
			r.backends[name] = append(r.backends[name], r.startBackend(name))
		}
	}
	return r.backends[name]
}

func (r *ingressRig) authorizer() string {
	return fmt.Sprint(listedHost, ":", r.backend("auth")[0].Port())
}

var backendCertificate = certs.New("backend", certs.Options{}, "backend.test")

// startBackend does not use net/http's server, which would refuse or alter some requests.
func (r *ingressRig) startBackend(name string) netip.AddrPort {
	listener := must(new(net.ListenConfig).Listen(r.t.Context(), "tcp", "127.0.0.1:0"))
	r.t.Cleanup(func() { listener.Close() })
	address := netip.MustParseAddrPort(listener.Addr().String())
	if name == "tls" {
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{backendCertificate.TLS()}, ClientAuth: tls.RequestClientCert})
	}
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			go func() {
				defer connection.Close()
				for reader := bufio.NewReader(connection); r.answer(name, connection, reader); {
				}
			}()
		}
	}()
	return address
}

func joinHeaders(header http.Header) seenRequest {
	joined := seenRequest{}
	for name, values := range header {
		joined[strings.ToLower(name)] = recorded.Text(strings.Join(values, ", "))
	}
	return joined
}

// answer reports whether the connection stays open.
func (r *ingressRig) answer(name string, connection net.Conn, reader *bufio.Reader) bool {
	lines := textproto.NewReader(reader)
	line, lineErr := lines.ReadLine()
	header, headerErr := lines.ReadMIMEHeader()
	fields := strings.Fields(line)
	if lineErr != nil || headerErr != nil || len(fields) != 3 {
		return false
	}
	length, _ := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	size, _ := io.CopyN(io.Discard, reader, length)
	if header.Get("Transfer-Encoding") != "" {
		size, _ = io.Copy(io.Discard, httputil.NewChunkedReader(reader))
		_, _ = lines.ReadLine()
	}
	seen := joinHeaders(http.Header(header))
	for key, value := range map[string]string{
		":backend": name, ":endpoint": connection.LocalAddr().String(), ":method": fields[0], ":path": fields[1], ":version": fields[2], ":bytes": fmt.Sprint(size),
	} {
		seen[key] = recorded.Text(value)
	}
	if secure, ok := connection.(*tls.Conn); ok {
		state := secure.ConnectionState()
		seen[":sni"] = cmp.Or(recorded.Text(state.ServerName), recorded.Null)
		seen[":certificates"] = recorded.Text(fmt.Sprint(len(state.PeerCertificates)))
	}
	r.mu.Lock()
	r.seen[header.Get("Test-Id")] = append(r.seen[header.Get("Test-Id")], seen)
	r.mu.Unlock()

	role := cmp.Or(map[string]string{"auth": "Auth-", "errors": "Errors-"}[name], "Reply-")
	pause := func(key string) {
		seconds, _ := strconv.ParseFloat(header.Get(role+key), 64)
		time.Sleep(time.Duration(seconds * float64(time.Second)))
	}
	pause("Delay")
	status := cmp.Or(header.Get(role+"Status"), "200")
	head := "HTTP/1.1 " + status + " Recorded\r\n"
	if extra := header.Get(role + "Headers"); extra != "" {
		head += strings.ReplaceAll(extra, " | ", "\r\n") + "\r\n"
	}
	if status == "101" || status == "204" {
		_, err := io.WriteString(connection, head+"\r\n")
		return err == nil && status == "204"
	}
	_, err := fmt.Fprintf(connection, "%sContent-Length: %d\r\n\r\n", head, len(name)+3)
	for _, part := range []string{"<", name, ">", "\n"} {
		if fields[0] != http.MethodHead {
			pause("Drip")
			_, err = io.WriteString(connection, part)
		}
	}
	return err == nil
}

// onOwnPorts moves ports 80 and 443 to the rig's.
func (r *ingressRig) onOwnPorts(ports []model.Port) []model.Port {
	ports = slices.Clone(ports)
	for i := range ports {
		ports[i].Number = cmp.Or(map[uint32]uint32{80: r.port, 443: r.tlsPort}[ports[i].Number], ports[i].Number)
	}
	return ports
}

func (r *ingressRig) snapshot(ports []model.Port) *xds.Snapshot {
	sockets := &objects.Cluster{Objects: []metav1.Object{&metav1.ObjectMeta{Annotations: map[string]string{socketDirAnnotation: r.socketDir}}}}
	return must(xds.NewSnapshot(withSocketDir(sockets, must(envoy.Build(model.Instance{Families: model.Families{IPv4: true}, Ports: r.onOwnPorts(ports)})))))
}

// servePorts starts the operator and the proxy, unless they run, and waits until the proxy has the configuration.
func (r *ingressRig) servePorts(ports []model.Port) {
	r.t.Helper()
	if r.gateway != nil {
		r.publish(r.snapshot(ports))
		return
	}
	r.startOperator(r.snapshot(ports))
	r.startProxy()
	r.awaitAcknowledged()
	r.awaitResponse(r.probePort, envoy.ReadyPath, "200 ")
}

func (r *ingressRig) serveIngresses(c *objects.Cluster) *ingress.Result {
	r.t.Helper()
	result := ingresses.Translate(c, ingressOptions)
	r.servePorts(result.Ports)
	return result
}

// observe sends one request on a new connection. clients are the certificates to present.
func (r *ingressRig) observe(host string, request recorded.Request, clients ...tls.Certificate) (got recorded.Answer) {
	r.mu.Lock()
	r.nextID++
	id := strconv.Itoa(r.nextID)
	r.mu.Unlock()

	port := map[bool]uint32{false: r.port, true: r.tlsPort}[request.HTTPS]
	connection := must(new(net.Dialer).DialContext(r.t.Context(), "tcp", r.address(port)))
	defer connection.Close()
	_ = connection.SetDeadline(time.Now().Add(20 * time.Second))
	got.Status = "no answer"
	if request.HTTPS {
		name, _, _ := strings.Cut(host, ":")
		config := &tls.Config{InsecureSkipVerify: true, ServerName: cmp.Or(request.SNI, name)}
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return &append(clients, tls.Certificate{})[0], nil
		}
		secure := tls.Client(connection, config)
		if secure.HandshakeContext(r.t.Context()) != nil {
			return got
		}
		got.Cert = strings.Replace(secure.ConnectionState().PeerCertificates[0].Subject.CommonName, "Gatehouse default certificate", "default", 1)
		connection = secure
	}
	// A refusal may come before the body is out.
	go func() { _, _ = io.WriteString(connection, wireForm(host, request, id)) }()
	if response, err := http.ReadResponse(bufio.NewReader(connection), &http.Request{Method: strings.Fields(request.Send)[0]}); err == nil {
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		got.Status = recorded.Text(strconv.Itoa(response.StatusCode))
		got.Location = response.Header.Get("Location")
		got.Headers = joinHeaders(response.Header)
		got.Body = string(body)
		got.Cut = err != nil
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	for _, seen := range r.seen[id] {
		if seen[":backend"] == "auth" {
			got.Auth = seen
			continue
		}
		got.Saw = seen
		got.Tries++
	}
	got.Backend = string(got.Saw[":backend"])
	got.Path = string(got.Saw[":path"])
	return got
}

func wireForm(host string, request recorded.Request, id string) string {
	head := []string{request.Send, "Test-Id: " + id}
	if !strings.Contains(request.Send, " HTTP/") {
		head[0] += " HTTP/1.1"
	}
	if host != "" {
		head = append(head, "Host: "+host)
	}
	for name, value := range request.Headers {
		head = append(head, name+": "+string(value))
	}
	if request.User != "" {
		head = append(head, basic(request.User))
	}
	body := strings.Repeat("x", ptr.Deref(request.Bytes, 0))
	if request.Chunked {
		head = append(head, "Transfer-Encoding: chunked")
		body = fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", len(body), body)
	} else if request.Bytes != nil {
		head = append(head, fmt.Sprint("Content-Length: ", len(body)))
	}
	return strings.Join(head, "\r\n") + "\r\n\r\n" + body
}

var (
	requestID    = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	opaqueCookie = regexp.MustCompile(`^([^=]+=)[^;]{16,}`)
	cookieDate   = regexp.MustCompile(`(Expires=)[^;]+`)
)

// named returns the values of the wanted keys, in the form in which they were recorded.
func named(want, got map[string]recorded.Text) map[string]recorded.Text {
	values := maps.Clone(want)
	for key := range want {
		value, found := got[key]
		text := strings.ReplaceAll(requestID.ReplaceAllString(string(value), "<id>"), listedHost, "127.0.0.1")
		if key == "set-cookie" {
			parts := strings.Split(cookieDate.ReplaceAllString(opaqueCookie.ReplaceAllString(text, "$1<opaque>"), "$1<date>"), "; ")
			slices.Sort(parts[1:])
			text = strings.Join(parts, "; ")
		}
		values[key] = recorded.Text(text)
		if !found {
			values[key] = recorded.Null
		}
	}
	return values
}

// replay sends a request as often as it asks, and returns the parts of the answer that are compared.
func (r *ingressRig) replay(host string, request recorded.Request, clients ...tls.Certificate) recorded.Answer {
	want := request.Want
	if request.Repeat == 0 {
		got := r.observe(host, request, clients...)
		got.Headers = named(want.Headers, got.Headers)
		got.Saw = named(want.Saw, got.Saw)
		got.Auth = named(want.Auth, got.Auth)
		if want.Body == "" {
			got.Body = ""
		}
		got.Tries *= min(want.Tries, 1)
		return got
	}
	statuses := sets.New[recorded.Text]()
	backends := sets.New[string]()
	endpoints := sets.New[recorded.Text]()
	admitted := 0
	for range request.Repeat {
		got := r.observe(host, request, clients...)
		statuses.Insert(got.Status)
		if got.Backend != "" {
			backends.Insert(got.Backend)
			endpoints.Insert(got.Saw[":endpoint"])
			admitted++
		}
	}
	return recorded.Answer{
		Statuses: sets.List(statuses), Backends: sets.List(backends), Admitted: admitted * min(want.Admitted, 1), Endpoints: endpoints.Len() * min(want.Endpoints, 1),
	}
}

// check replays a request that is written as in test/recorded/cases.yaml.
func (r *ingressRig) check(text string, clients ...tls.Certificate) {
	r.t.Helper()
	var request recorded.Request
	if err := yaml.UnmarshalStrict([]byte(text), &request); err != nil {
		r.t.Fatal(err)
	}
	if got := r.replay(cmp.Or(string(request.Host), "app.test"), request, clients...); !reflect.DeepEqual(got, request.Want) {
		r.t.Errorf("%s\ngets %s", text, must(json.Marshal(got)))
	}
}

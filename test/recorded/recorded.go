// Package recorded holds requests with the answers that ingress-nginx gave to them. The header of cases.yaml explains the format.
package recorded

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
)

//go:embed cases.yaml
var cases string

// Namespace holds the objects of all groups.
const Namespace = "ns"

// A Group is some Ingresses, and requests to them.
type Group struct {
	Name      string              `json:"group"`
	About     string              `json:"about"`
	Alone     bool                `json:"alone"`
	Certs     map[string][]string `json:"certs"`
	Ingresses []Ingress           `json:"ingresses"`
	Requests  []Request           `json:"requests"`
}

// An Ingress is the short form of one.
type Ingress struct {
	Name        string          `json:"name"`
	Class       string          `json:"class"`
	Host        *string         `json:"host"`
	Paths       []string        `json:"paths"`
	Default     string          `json:"default"`
	Annotations map[string]Text `json:"annotations"`
	Refused     bool            `json:"refused"`
	TLS         *struct {
		Secret string   `json:"secret"`
		Hosts  []string `json:"hosts"`
	} `json:"tls"`
}

// Text is a scalar of any type as it is written. Null stands for a missing value.
type Text string

// Null is the Text of a YAML null.
const Null Text = "null"

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(data []byte) error {
	*t = Text(data)
	if data[0] != '"' {
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

// A Request is sent byte for byte.
type Request struct {
	Send    string          `json:"send"`
	Host    Text            `json:"host"`
	HTTPS   bool            `json:"https"`
	SNI     string          `json:"sni"`
	Headers map[string]Text `json:"headers"`
	User    string          `json:"user"`
	Bytes   *int            `json:"bytes"`
	Chunked bool            `json:"chunked"`
	Repeat  int             `json:"repeat"`
	Want    Answer          `json:"want"`
}

// An Answer is what was observed of a request.
type Answer struct {
	Status   Text   `json:"status,omitzero"`
	Location string `json:"location,omitzero"`
	Backend  string `json:"backend,omitzero"`
	Path     string `json:"path,omitzero"`
	Cert     string `json:"cert,omitzero"`
	Cut      bool   `json:"cut,omitzero"`

	Statuses []Text   `json:"statuses,omitzero"`
	Backends []string `json:"backends,omitzero"`

	// The rest is compared only where it was recorded.
	Headers   map[string]Text `json:"headers,omitzero"`
	Saw       map[string]Text `json:"saw,omitzero"`
	Auth      map[string]Text `json:"auth,omitzero"`
	Body      string          `json:"body,omitzero"`
	Tries     int             `json:"tries,omitzero"`
	Admitted  int             `json:"admitted,omitzero"`
	Endpoints int             `json:"endpoints,omitzero"`
}

// Load returns the groups. node is the address of the client, and authorizer the host and the port of the authorization service.
func Load(node, authorizer string) (groups []Group) {
	text := strings.NewReplacer("<node>", node, "<auth>", authorizer, "<namespace>", Namespace).Replace(cases)
	utilruntime.Must(yaml.UnmarshalStrict([]byte(text), &groups))
	return groups
}

// Batches returns the groups that can be applied together.
func Batches(groups []Group) [][]Group {
	batches := [][]Group{nil}
	for _, group := range groups {
		if group.Alone {
			batches = append(batches, []Group{group})
		} else {
			batches[0] = append(batches[0], group)
		}
	}
	return batches
}

// passwords has a hash of "secret" for each user.
var passwords = map[string]string{
	"apr1":   "$apr1$f.jvpSKs$3qdNdQui4yB6CxsmzqROg1",
	"md5":    "$1$rlvNEicy$Bh27sMGwrak4t/63tdhrt0",
	"sha512": "$6$Jd7VSBy6xfZeAtSx$pGqVOA0b2CD2x4pJg6ruxSxrlswWHQjJ820vSr7XyTd0K70VbpFwZx9TQ0f1AaGeQT61QtW4bDvwTKu/ze/rq0",
	"sha":    "{SHA}5en6G6MezRroT3XKqkdPOmY/BfQ=",
	"bcrypt": "$2y$05$GatehouseGatehouseGateKhvB3McLXjCtbZSoc00BnrvXWZa3gCC",
	"plain":  "{PLAIN}secret",
}

// Objects returns the objects of the groups. The name of a Service is that of its group, a hyphen and its name in the group.
func Objects(groups []Group) *objects.Cluster {
	c := &objects.Cluster{}
	file := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "htpasswd"}, Data: map[string][]byte{}}
	byUser := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "htpasswd-map"}, Data: map[string][]byte{}}
	for user, hash := range passwords {
		file.Data["auth"] = fmt.Appendf(file.Data["auth"], "%s:%s\n", user, hash)
		byUser.Data[user] = []byte(hash)
	}
	c.Add(file)
	c.Add(byUser)
	for _, group := range groups {
		for name, hosts := range group.Certs {
			c.Add(certs.New(name, certs.Options{}, hosts...).Secret(Namespace, group.Name+"-"+name))
		}
		for i, short := range group.Ingresses {
			if short.Class == "" {
				c.Add(group.ingress(c, i, short))
			}
		}
	}
	return c
}

// backend also adds the Service, unless it is the one that must be missing.
func (g Group) backend(c *objects.Cluster, text string) networkingv1.IngressBackend {
	name, port, _ := strings.Cut(text, ":")
	service := &networkingv1.IngressServiceBackend{Name: g.Name + "-" + name, Port: networkingv1.ServiceBackendPort{Name: port}}
	if number, err := strconv.ParseInt(cmp.Or(port, "80"), 10, 32); err == nil {
		service.Port = networkingv1.ServiceBackendPort{Number: int32(number)}
	}
	if name != "missing" {
		c.Add(&corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: service.Name},
			Spec:       corev1.ServiceSpec{ClusterIP: "127.0.0.1", Ports: []corev1.ServicePort{{Name: "web", Port: 80}}},
		})
	}
	return networkingv1.IngressBackend{Service: service}
}

func (g Group) ingress(c *objects.Cluster, index int, short Ingress) *networkingv1.Ingress {
	object := &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Name: g.Name + "-" + cmp.Or(short.Name, strconv.Itoa(index)), Annotations: map[string]string{}}}
	for key, value := range short.Annotations {
		if key == "default-backend" {
			value = Text(g.backend(c, string(value)).Service.Name)
		}
		object.Annotations["nginx.ingress.kubernetes.io/"+key] = string(value)
	}
	rule := networkingv1.IngressRule{Host: ptr.Deref(short.Host, g.Name+".test")}
	for _, line := range short.Paths {
		fields := strings.Fields(line)
		pathType := networkingv1.PathType(strings.Replace(fields[0], "Impl", "ImplementationSpecific", 1))
		rule.HTTP = cmp.Or(rule.HTTP, &networkingv1.HTTPIngressRuleValue{})
		rule.HTTP.Paths = append(rule.HTTP.Paths, networkingv1.HTTPIngressPath{PathType: &pathType, Path: fields[1], Backend: g.backend(c, fields[2])})
	}
	if rule.HTTP != nil || short.Host != nil {
		object.Spec.Rules = []networkingv1.IngressRule{rule}
	}
	if short.Default != "" {
		object.Spec.DefaultBackend = new(g.backend(c, short.Default))
	}
	if tls := short.TLS; tls != nil {
		entry := networkingv1.IngressTLS{Hosts: tls.Hosts}
		if entry.Hosts == nil {
			entry.Hosts = []string{rule.Host}
		}
		if tls.Secret != "" {
			entry.SecretName = g.Name + "-" + tls.Secret
		}
		object.Spec.TLS = []networkingv1.IngressTLS{entry}
	}
	return object
}

// HostOf returns the Host header of one of the group's requests. It is empty for a request without one.
func (g Group) HostOf(request Request) string {
	if request.Host == Null {
		return ""
	}
	return cmp.Or(string(request.Host), g.Name+".test")
}

// ID names the request with an index in the group.
func (g Group) ID(index int) string {
	return fmt.Sprintf("%s %d %s", g.Name, index+1, g.Requests[index].Send)
}

package ingresses

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"

	"gatehouse.dev/gatehouse/test/objects"
)

// Add adds an Ingress of the class gatehouse as the newest object, with the Services of its paths unless they are named "missing".
//
// The name may start with a namespace. The annotations are the entries of a YAML mapping, without ingress-nginx's prefix.
// A path has the form "PATH SERVICE", and starts with "=" if it is exact.
func Add(c *objects.Cluster, name, host, annotations string, paths ...string) *networkingv1.Ingress {
	object := &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{}}}
	if namespace, bare, found := strings.Cut(name, "/"); found {
		object.Namespace = namespace
		object.Name = bare
	}
	var short map[string]string
	utilruntime.Must(yaml.UnmarshalStrict([]byte("{"+annotations+"}"), &short))
	for key, value := range short {
		object.Annotations["nginx.ingress.kubernetes.io/"+key] = value
	}
	rule := networkingv1.IngressRule{Host: host}
	rule.HTTP = &networkingv1.HTTPIngressRuleValue{}
	for _, text := range paths {
		path, service, _ := strings.Cut(text, " ")
		pathType := networkingv1.PathTypePrefix
		if strings.HasPrefix(path, "=") {
			pathType = networkingv1.PathTypeExact
		}
		backend := networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: service, Port: networkingv1.ServiceBackendPort{Number: 80}}}
		rule.HTTP.Paths = append(rule.HTTP.Paths, networkingv1.HTTPIngressPath{Path: strings.TrimPrefix(path, "="), PathType: &pathType, Backend: backend})
		if service != "missing" {
			AddService(c, object.Namespace, service)
		}
	}
	object.Spec = networkingv1.IngressSpec{IngressClassName: new("gatehouse"), Rules: []networkingv1.IngressRule{rule}}
	c.Add(object)
	return object
}

// AddService adds a Service with port 80.
func AddService(c *objects.Cluster, namespace, name string) {
	spec := corev1.ServiceSpec{ClusterIP: "127.0.0.1", Ports: []corev1.ServicePort{{Port: 80, Protocol: corev1.ProtocolTCP}}}
	c.Add(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: spec})
}

// WithSettings returns objects whose instance has ingress-nginx's ConfigMap with these entries. They also have the Secret "users",
// in which ann has the password "password".
func WithSettings(entries string) *objects.Cluster {
	return objects.Parse(`{kind: GatewayInstance, metadata: {name: gw}, spec: {ingress: {configMap: settings}}}
---
{kind: Secret, metadata: {name: users}, data: {auth: YW5uOntTSEF9VzZwaDVNbTVQejhHZ2lVTGJQZ3pHMzdtajlnPQ==}}
---
{kind: ConfigMap, metadata: {name: settings}, data: {` + entries + `}}`)
}

// Password is the annotations that ask for a user of the Secret "users".
const Password = "auth-type: basic, auth-secret: users"

// Package gatewayapi reads and writes Gateway API's objects as v1 types, at whichever version the API server serves.
package gatewayapi

import (
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayclient "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned"
	typed "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned/typed/apis/v1"
)

const currentVersion = "v1"

// olderVersions has, newest first, the versions at which Gateway API has served a resource that it did not serve as v1 in release 1.2.
var olderVersions = map[string][]string{
	"referencegrants":    {"v1beta1"},
	"backendtlspolicies": {"v1alpha3", "v1alpha2"},
	"tlsroutes":          {"v1alpha3", "v1alpha2"},
	"tcproutes":          {"v1alpha2"},
	"udproutes":          {"v1alpha2"},
}

// VersionsOf returns the versions at which a resource can be used, newest first.
func VersionsOf(resource string) []string {
	return append([]string{currentVersion}, olderVersions[resource]...)
}

// Served maps each resource that the API server serves to its newest version.
type Served map[string]string

// Discover asks for older versions only while they could add something.
func Discover(client discovery.ServerResourcesInterface) (Served, error) {
	served := Served{}
	for _, version := range []string{currentVersion, "v1beta1", "v1alpha3", "v1alpha2"} {
		if version != currentVersion && !served.mayLack(version) {
			continue
		}
		list, err := client.ServerResourcesForGroupVersion(gatewayv1.GroupName + "/" + version)
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, resource := range list.APIResources {
			if served[resource.Name] == "" && slices.Contains(VersionsOf(resource.Name), version) {
				served[resource.Name] = version
			}
		}
	}
	return served, nil
}

func (s Served) mayLack(version string) bool {
	for resource, versions := range olderVersions {
		if s["gateways"] != "" && s[resource] == "" && slices.Contains(versions, version) {
			return true
		}
	}
	return false
}

// A Client is Gateway API's clientset. Only its GatewayV1 works, and that uses each resource at the version that Use has set.
type Client struct {
	gatewayclient.Interface
	byVersion map[string]typed.GatewayV1Interface

	mu     sync.Mutex
	served Served
}

// NewClient returns a client that uses v1 until it is told otherwise.
func NewClient(config *rest.Config) (*Client, error) {
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &Client{byVersion: map[string]typed.GatewayV1Interface{}, served: Served{}}
	for _, version := range []string{"v1alpha2", "v1alpha3", "v1beta1", currentVersion} {
		versioned := rest.CopyConfig(config)
		versioned.GroupVersion = &schema.GroupVersion{Group: gatewayv1.GroupName, Version: version}
		versioned.APIPath = "/apis"
		versioned.ContentType = runtime.ContentTypeJSON
		versioned.NegotiatedSerializer = lenientCodecs{serializer.NewCodecFactory(schemeAt(*versioned.GroupVersion)).WithoutConversion()}
		client, err := rest.RESTClientForConfigAndClient(versioned, httpClient)
		if err != nil {
			return nil, err
		}
		c.Interface = gatewayclient.New(client)
		c.byVersion[version] = c.Interface.GatewayV1()
	}
	return c, nil
}

// schemeAt registers the v1 types under a version. The versions of a kind have the same JSON, apart from what convertOldFields handles.
func schemeAt(version schema.GroupVersion) *runtime.Scheme {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(version,
		&gatewayv1.GatewayClass{}, &gatewayv1.GatewayClassList{}, &gatewayv1.Gateway{}, &gatewayv1.GatewayList{},
		&gatewayv1.ListenerSet{}, &gatewayv1.ListenerSetList{}, &gatewayv1.ReferenceGrant{}, &gatewayv1.ReferenceGrantList{},
		&gatewayv1.HTTPRoute{}, &gatewayv1.HTTPRouteList{}, &gatewayv1.GRPCRoute{}, &gatewayv1.GRPCRouteList{},
		&gatewayv1.TLSRoute{}, &gatewayv1.TLSRouteList{}, &gatewayv1.TCPRoute{}, &gatewayv1.TCPRouteList{},
		&gatewayv1.UDPRoute{}, &gatewayv1.UDPRouteList{}, &gatewayv1.BackendTLSPolicy{}, &gatewayv1.BackendTLSPolicyList{},
	)
	metav1.AddToGroupVersion(scheme, version)
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	return scheme
}

// Use makes later requests for the resource use one of its VersionsOf.
func (c *Client) Use(resource, version string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.served[resource] = version
}

// UseServedVersions calls Use for each resource that Discover finds.
func (c *Client) UseServedVersions(client discovery.ServerResourcesInterface) error {
	served, err := Discover(client)
	for resource, version := range served {
		c.Use(resource, version)
	}
	return err
}

func (c *Client) clientFor(resource string) typed.GatewayV1Interface {
	c.mu.Lock()
	defer c.mu.Unlock()
	if version := c.served[resource]; version != "" {
		return c.byVersion[version]
	}
	return c.byVersion[currentVersion]
}

// GatewayV1 implements the clientset's interface.
func (c *Client) GatewayV1() typed.GatewayV1Interface {
	return group{GatewayV1Interface: c.byVersion[currentVersion], client: c}
}

// group overrides the resources in olderVersions.
type group struct {
	typed.GatewayV1Interface
	client *Client
}

func (g group) ReferenceGrants(namespace string) typed.ReferenceGrantInterface {
	return g.client.clientFor("referencegrants").ReferenceGrants(namespace)
}

func (g group) BackendTLSPolicies(namespace string) typed.BackendTLSPolicyInterface {
	return g.client.clientFor("backendtlspolicies").BackendTLSPolicies(namespace)
}

func (g group) TLSRoutes(namespace string) typed.TLSRouteInterface {
	return g.client.clientFor("tlsroutes").TLSRoutes(namespace)
}

func (g group) TCPRoutes(namespace string) typed.TCPRouteInterface {
	return g.client.clientFor("tcproutes").TCPRoutes(namespace)
}

func (g group) UDPRoutes(namespace string) typed.UDPRouteInterface {
	return g.client.clientFor("udproutes").UDPRoutes(namespace)
}

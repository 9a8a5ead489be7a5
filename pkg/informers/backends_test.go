package informers

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"testing"
	"testing/synctest"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/test/fakeapi"
)

func TestUDPRoutesAreOptional(t *testing.T) {
	forbidden := apierrors.NewForbidden(schema.GroupResource{Resource: "udproutes"}, "", errors.New("the role is older"))
	for name, setAvailable := range map[string]func(*fakeapi.Server, bool){
		"CRD": func(api *fakeapi.Server, available bool) { api.SetInstalled("udproutes", available) },
		"permission": func(api *fakeapi.Server, available bool) {
			api.Fail("list udproutes", map[bool]error{false: forbidden}[available])
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api := fakeapi.New()
				api.Apply(gateway, route)
				setAvailable(api, false)
				r, synced := start(t, api)
				if synced.Load() != 1 || len(r.HTTPRoutes.List()) != 1 || r.UDPRoutes.HasSynced() {
					t.Fatal("only UDPRoutes should be missing")
				}
				setAvailable(api, true)
				api.Apply(`{kind: UDPRoute, metadata: {name: dns}}`)
				settle()
				if len(r.UDPRoutes.List()) != 1 {
					t.Error("UDPRoutes are still ignored")
				}
			})
		})
	}
}

func TestUDPRoutesOfAnOlderVersionNeedThePermissionInEveryNamespace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		udpRoutes := schema.GroupResource{Resource: "udproutes"}
		api := fakeapi.New()
		api.Apply(gateway, route)
		api.OmitFromDiscovery("udproutes")
		api.Metadata.PrependReactor("list", "udproutes", func(action clienttesting.Action) (bool, runtime.Object, error) {
			return action.GetResource().Version == "v1", nil, apierrors.NewNotFound(udpRoutes, "")
		})
		forbid := func(action clienttesting.Action) (bool, runtime.Object, error) {
			return action.GetNamespace() == "second", nil, apierrors.NewForbidden(udpRoutes, "", errors.New("the role is older"))
		}
		api.Metadata.PrependReactor("list", "udproutes", forbid)
		api.GatewayAPI.PrependReactor("list", "udproutes", forbid)

		r, synced := start(t, api, "ns", "second")
		if synced.Load() != 1 || len(r.HTTPRoutes.List()) != 1 || r.UDPRoutes.HasSynced() {
			t.Errorf("only UDPRoutes should be missing, but synced was called %d times and there are %d HTTPRoutes", synced.Load(), len(r.HTTPRoutes.List()))
		}
	})
}

// absoluteDNS knows one name, and only with its trailing dot.
type absoluteDNS struct{}

func (absoluteDNS) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	if host != "a.example.net." {
		return nil, errors.New("unexpected lookup")
	}
	return []netip.Addr{netip.MustParseAddr("127.0.0.1"), netip.MustParseAddr("192.0.2.1")}, nil
}

func TestAddressesOfExternalNamesAndUDPPorts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := fakeapi.New()
		api.Apply(`{kind: Service, metadata: {name: allowed}, spec: {type: ExternalName, externalName: a.example.net}}`,
			`{kind: Service, metadata: {name: unlisted}, spec: {type: ExternalName, externalName: a.example.org}}`,
			`{kind: Service, metadata: {name: dns}, spec: {ports: [{name: tcp, port: 53}, {name: udp, port: 53, protocol: UDP}]}}`,
			`{kind: EndpointSlice, metadata: {name: dns, labels: {kubernetes.io/service-name: dns}}, addressType: IPv4,
  ports: [{name: tcp, port: 1}, {name: udp, port: 2}], endpoints: [{addresses: [10.1.0.1]}]}`)
		r, _ := start(t, api)
		changed := make(chan types.NamespacedName, 2)
		r.ResolveExternalNames(translate.ExternalNames{"*.example.net"}, absoluteDNS{}, func(service types.NamespacedName) { changed <- service })
		defer r.names.Stop()
		expect := func(service string, udp bool, want string) {
			t.Helper()
			if got := fmt.Sprint(r.Addresses(model.ServicePort{Namespace: "ns", Name: service, Port: 53, UDP: udp})); got != want {
				t.Errorf("%s has %s, want %s", service, got, want)
			}
		}
		expect("dns", false, "[10.1.0.1:1] true")
		expect("dns", true, "[10.1.0.1:2] true")
		expect("unlisted", false, "[] true")
		expect("allowed", false, "[] false")
		// The name itself has changed too, for the annotations of Ingresses that have it as a host.
		for _, want := range []types.NamespacedName{{Name: "a.example.net"}, inNS("allowed")} {
			if got := <-changed; got != want {
				t.Errorf("%s has changed, want %s", got, want)
			}
		}
		expect("allowed", false, "[192.0.2.1:53] true")
	})
}

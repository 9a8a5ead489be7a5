package translate

import (
	"cmp"
	"maps"
	"net/netip"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// What a GatewayInstance's own labels and annotations may not have either.
var reservedKeys = regexp.MustCompile(`^gatehouse\.dev/|^app\.kubernetes\.io/managed-by$|\.security\.(alpha|beta)\.kubernetes\.io/`)

func (t *translation) infrastructure() (rejected *problem) {
	wanted := ptr.Deref(t.spec.Infrastructure, gatewayv1.GatewayInfrastructure{})
	var badLabel, badAnnotation *problem
	t.Labels, badLabel = usableEntries(wanted.Labels)
	t.Annotations, badAnnotation = usableEntries(wanted.Annotations)
	return cmp.Or(badLabel, badAnnotation)
}

func usableEntries[K, V ~string](entries map[K]V) (usable map[string]string, rejected *problem) {
	usable = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if reservedKeys.MatchString(string(key)) || len(validation.IsQualifiedName(string(key))) > 0 {
			rejected = problemf(gatewayv1.GatewayReasonInvalidParameters, "The key %q in spec.infrastructure is reserved or not valid, and is left out", key)
		} else {
			usable[string(key)] = string(entries[key])
		}
	}
	return usable, rejected
}

func (t *translation) addresses() (rejected *problem) {
	for _, wanted := range t.spec.Addresses {
		address, err := netip.ParseAddr(wanted.Value)
		switch kind := ptr.Deref(wanted.Type, gatewayv1.IPAddressType); {
		case kind != gatewayv1.IPAddressType:
			rejected = problemf(gatewayv1.GatewayReasonUnsupportedAddress, "Addresses of type %s are not supported: use IPAddress", kind)
		case wanted.Value == "": // any will do
		case err != nil || address.Zone() != "":
			rejected = problemf(gatewayv1.GatewayReasonUnsupportedAddress, "%q is not an IP address", wanted.Value)
		case !slices.Contains(t.Addresses, address.Unmap()):
			t.Addresses = append(t.Addresses, address.Unmap())
		}
	}
	return rejected
}

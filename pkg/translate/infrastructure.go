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

// reservedKeys matches the label and annotation keys that a GatewayInstance may not set either.
var reservedKeys = regexp.MustCompile(`^gatehouse\.dev/|^app\.kubernetes\.io/managed-by$|\.security\.(alpha|beta)\.kubernetes\.io/`)

// infrastructure holds the valid parts of a Gateway's spec.addresses and spec.infrastructure.
type infrastructure struct {
	addresses           []netip.Addr
	labels, annotations map[string]string

	invalidAddress, invalidMetadata *problem
}

func translateInfrastructure(spec *gatewayv1.GatewaySpec) infrastructure {
	requested := ptr.Deref(spec.Infrastructure, gatewayv1.GatewayInfrastructure{})
	labels, invalidLabel := validMetadata(requested.Labels)
	annotations, invalidAnnotation := validMetadata(requested.Annotations)
	addresses, invalidAddress := validAddresses(spec.Addresses)
	return infrastructure{
		addresses:       addresses,
		labels:          labels,
		annotations:     annotations,
		invalidAddress:  invalidAddress,
		invalidMetadata: cmp.Or(invalidLabel, invalidAnnotation),
	}
}

func validMetadata[K, V ~string](entries map[K]V) (valid map[string]string, invalid *problem) {
	valid = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if reservedKeys.MatchString(string(key)) || len(validation.IsQualifiedName(string(key))) > 0 {
			invalid = problemf(gatewayv1.GatewayReasonInvalidParameters,
				"The key %q in spec.infrastructure is reserved or not valid, so it is ignored", key)
		} else {
			valid[string(key)] = string(entries[key])
		}
	}
	return valid, invalid
}

func validAddresses(specs []gatewayv1.GatewaySpecAddress) (valid []netip.Addr, invalid *problem) {
	for _, spec := range specs {
		addressType := ptr.Deref(spec.Type, gatewayv1.IPAddressType)
		address, err := netip.ParseAddr(spec.Value)
		switch {
		case addressType != gatewayv1.IPAddressType:
			invalid = problemf(gatewayv1.GatewayReasonUnsupportedAddress, "Addresses of type %s are not supported: use IPAddress", addressType)
		case spec.Value == "":
			// An empty value asks for any address.
		case err != nil || address.Zone() != "":
			invalid = problemf(gatewayv1.GatewayReasonUnsupportedAddress, "%q is not an IP address", spec.Value)
		case !slices.Contains(valid, address.Unmap()):
			valid = append(valid, address.Unmap())
		}
	}
	return valid, invalid
}

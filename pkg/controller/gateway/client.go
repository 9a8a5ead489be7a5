package gateway

import (
	"encoding/json"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayclient "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned"
	"sigs.k8s.io/gateway-api/pkg/client/clientset/versioned/scheme"
)

var groupVersion = schema.GroupVersion(gatewayv1.GroupVersion)

// NewClient returns Gateway API's clientset, for v1 only, with a decoder that one bad object cannot block.
// The CRDs accept values that their Go types do not, such as a CORS maxAge of 2^31, and one such route would fail the whole list.
func NewClient(config *rest.Config) (gatewayclient.Interface, error) {
	config = rest.CopyConfig(config)
	config.GroupVersion = &groupVersion
	config.APIPath = "/apis"
	config.ContentType = runtime.ContentTypeJSON
	config.NegotiatedSerializer = lenientCodecs{scheme.Codecs.WithoutConversion()}
	client, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, err
	}
	return gatewayclient.New(client), nil
}

type lenientCodecs struct{ runtime.NegotiatedSerializer }

func (c lenientCodecs) SupportedMediaTypes() []runtime.SerializerInfo {
	infos := slices.Clone(c.NegotiatedSerializer.SupportedMediaTypes())
	for i := range infos {
		infos[i].Serializer = lenientSerializer{infos[i].Serializer}
	}
	return infos
}

type lenientSerializer struct{ runtime.Serializer }

func (l lenientSerializer) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	object, kind, err := l.Serializer.Decode(data, defaults, into)
	var document any
	if err == nil || json.Unmarshal(data, &document) != nil {
		return object, kind, err
	}
	data, err = json.Marshal(makeDecodable("", document))
	if err != nil {
		return nil, nil, err
	}
	return l.Serializer.Decode(data, defaults, into)
}

// makeDecodable brings numbers into the range of an int32, and replaces times that Go cannot parse.
func makeDecodable(field string, value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			v[key] = makeDecodable(key, item)
		}
	case []any:
		for i, item := range v {
			v[i] = makeDecodable(field, item)
		}
	case float64:
		return int32(min(max(v, math.MinInt32), math.MaxInt32))
	case string:
		if _, err := time.Parse(time.RFC3339, v); field == "lastTransitionTime" && err != nil {
			return time.Unix(0, 0).UTC().Format(time.RFC3339)
		}
	}
	return value
}

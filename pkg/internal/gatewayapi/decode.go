package gatewayapi

import (
	"encoding/json"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// lenientCodecs decode in a way that one bad object cannot block. The CRDs accept values that their Go types do not,
// such as a CORS maxAge of 2^31, and one such route would fail the whole list.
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
	if err != nil && json.Unmarshal(data, &document) == nil {
		if data, err = json.Marshal(makeDecodable("", document)); err == nil {
			object, kind, err = l.Serializer.Decode(data, defaults, into)
		}
	}
	if err != nil {
		return object, kind, err
	}
	return object, kind, convertOldFields(object, data)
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

package envoy

import (
	"encoding/json"
	"maps"
	"slices"

	annotations "github.com/cncf/xds/go/udpa/annotations"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"gatehouse.dev/gatehouse/pkg/internal/proxypod"
)

// Redacted returns the resources as JSON, sorted by type and name. Fields that are marked as sensitive are redacted.
func Redacted(resources Resources) (all []json.RawMessage, err error) {
	for _, typeURL := range slices.Sorted(maps.Keys(resources)) {
		for _, name := range slices.Sorted(maps.Keys(resources[typeURL])) {
			resource := proto.Clone(resources[typeURL][name])
			// Range also visits the content of each Any, and encodes it again if it has changed.
			if err := protorange.Range(resource.ProtoReflect(), redact); err != nil {
				return nil, err
			}
			text, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(resource)
			if err != nil {
				return nil, err
			}
			all = append(all, proxypod.Redact(text))
		}
	}
	return all, nil
}

func redact(values protopath.Values) error {
	const redacted = "[redacted]"
	field := values.Path.Index(-1).FieldDescriptor()
	if field == nil || field.IsList() || !slices.ContainsFunc(values.Path, isSensitive) {
		return nil
	}
	switch holder := values.Index(-2).Value.Message(); field.Kind() {
	case protoreflect.StringKind:
		holder.Set(field, protoreflect.ValueOfString(redacted))
	case protoreflect.BytesKind:
		if text := holder.Descriptor().Fields().ByName("inline_string"); text != nil {
			holder.Set(text, protoreflect.ValueOfString(redacted)) // This replaces inline_bytes, which would print as base64.
		} else {
			holder.Clear(field)
		}
	}
	return nil
}

func isSensitive(step protopath.Step) bool {
	field := step.FieldDescriptor()
	return field != nil && proto.GetExtension(field.Options(), annotations.E_Sensitive).(bool)
}

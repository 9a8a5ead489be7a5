package envoy

import (
	"bytes"
	"encoding/base64"
	"maps"
	"strconv"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
)

var keyPairs = map[string]certs.Pair{
	"ONE": certs.New("one", certs.Options{}),
	"TWO": certs.New("two", certs.Options{}),
}

// buildYAML translates and builds the YAML documents. $CERT_ONE and $CERT_TWO stand for certificates in PEM,
// and $PAIR_ONE and $PAIR_TWO for the type and data of a TLS Secret.
func buildYAML(t testing.TB, documents ...string) Resources {
	t.Helper()
	return mustBuild(t, model.Instance{Families: model.Families{IPv4: true}, Ports: portsOfYAML(documents...)})
}

func portsOfYAML(documents ...string) []model.Port {
	text := strings.Join(documents, "\n---\n")
	for name, pair := range keyPairs {
		text = strings.ReplaceAll(text, "$CERT_"+name, strconv.Quote(string(pair.Certificate)))
		data := "{tls.crt: " + base64YAML(pair.Certificate) + ", tls.key: " + base64YAML(pair.Key) + "}"
		text = strings.ReplaceAll(text, "$PAIR_"+name, "type: kubernetes.io/tls, data: "+data)
	}
	return objects.Parse(text).Translate(time.Now()).Ports
}

func mustBuild(t testing.TB, instance model.Instance) Resources {
	t.Helper()
	resources, err := Build(instance)
	if err != nil {
		t.Fatal(err)
	}
	return resources
}

func base64YAML(data []byte) string { return strconv.Quote(base64.StdEncoding.EncodeToString(data)) }

func decode[M proto.Message](t testing.TB, packed *anypb.Any, message M) M {
	t.Helper()
	if err := packed.UnmarshalTo(message); err != nil {
		t.Fatal(err)
	}
	return message
}

func equalResources(a, b Resources) bool {
	return maps.EqualFunc(a, b, func(a, b map[string]*anypb.Any) bool {
		return maps.EqualFunc(a, b, func(a, b *anypb.Any) bool { return bytes.Equal(a.GetValue(), b.GetValue()) })
	})
}

//go:build envoy

package envoy_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	cryptorand "crypto/rand"
	"crypto/rsa"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gatehouse.dev/gatehouse/test/certs"
	"gatehouse.dev/gatehouse/test/objects"
	"gatehouse.dev/gatehouse/test/wait"
)

// A derNode is an ASN.1 value. If it has children, they replace its bytes after the prefix.
type derNode struct {
	asn1.RawValue
	prefix   []byte
	children []*derNode
}

// parseDER also looks inside the strings that hold extensions, keys and signatures. It returns nil if the bytes are not DER.
func parseDER(der []byte) (nodes []*derNode) {
	for len(der) > 0 {
		node := &derNode{}
		var err error
		if der, err = asn1.Unmarshal(der, &node.RawValue); err != nil {
			return nil
		}
		switch {
		case node.IsCompound || node.Tag == asn1.TagOctetString:
			node.children = parseDER(node.Bytes)
		case node.Tag == asn1.TagBitString && len(node.Bytes) > 2 && node.Bytes[1] == 0x30:
			node.prefix = node.Bytes[:1]
			node.children = parseDER(node.Bytes[1:])
		}
		nodes = append(nodes, node)
	}
	return nodes
}

func (n *derNode) encode() []byte {
	value := asn1.RawValue{Class: n.Class, Tag: n.Tag, IsCompound: n.IsCompound, Bytes: n.Bytes}
	if n.children != nil {
		value.Bytes = slices.Clone(n.prefix)
		for _, child := range n.children {
			value.Bytes = append(value.Bytes, child.encode()...)
		}
	}
	return must(asn1.Marshal(value))
}

func (n *derNode) all() []*derNode {
	nodes := []*derNode{n}
	for _, child := range n.children {
		nodes = append(nodes, child.all()...)
	}
	return nodes
}

// damage makes one random change to the structure or to a value of a certificate, and describes it.
func damage(random *rand.Rand, certificate []byte) (damaged []byte, change string) {
	block, _ := pem.Decode(certificate)
	root := parseDER(slices.Clone(block.Bytes))[0]
	nodes := root.all()
	index := random.IntN(len(nodes))
	node := nodes[index]
	someBytes := [][]byte{nil, {0}, {1}, {0xff}, {0, 0}, {0x80, 1}, {7, 0xff}, {0xd8, 0}, {0xff, 0xfe}, []byte("a\x00b"), []byte("491231235959+0100"), []byte("4912312359Z")}
	value := someBytes[random.IntN(len(someBytes))]
	tag := random.IntN(31)
	switch choice := random.IntN(6); {
	case choice < 2 && node.children != nil:
		added := &derNode{RawValue: asn1.RawValue{Class: 2 * random.IntN(2), Tag: tag % 7, IsCompound: random.IntN(4) == 0, Bytes: value}}
		position := min(random.IntN(2*len(node.children)+1), len(node.children))
		node.children = slices.Insert(node.children, position, added)
		change = fmt.Sprintf("gets the child %x at %d", added.encode(), position)
	case choice == 2 && node.children != nil:
		position := random.IntN(len(node.children))
		node.children = slices.Delete(node.children, position, position+1)
		change = fmt.Sprint("loses child ", position)
	case choice == 3:
		node.Tag = tag
		change = fmt.Sprint("gets the tag ", tag)
	case choice == 4 || len(node.Bytes) == 0:
		node.children = nil
		node.Bytes = value
		change = fmt.Sprintf("gets the value %x", value)
	default:
		position := random.IntN(min(len(node.Bytes), 1+random.IntN(20)))
		node.children = nil
		node.Bytes[position] ^= 1 << random.IntN(8)
		change = fmt.Sprintf("gets %02x as byte %d", node.Bytes[position], position)
	}
	return pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: root.encode()}), fmt.Sprintf("element %d (%.12x) %s", index, node.FullBytes, change)
}

// Go and BoringSSL parse certificates differently. One that only Go accepts would hold up the changes of every tenant.
func TestEnvoyLoadsEveryCertificateThatTranslationAccepts(t *testing.T) {
	const gateway = `{kind: Gateway, metadata: {name: gw}, spec: {
		tls: {frontend: {default: {validation: {mode: AllowInsecureFallback, caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}, {group: "", kind: ConfigMap, name: good}]}}}},
		listeners: [{name: https, port: $PORT, protocol: HTTPS, tls: {certificateRefs: [{name: cert}]}}]}}`
	extension := func(last int, value ...byte) pkix.Extension {
		return pkix.Extension{Id: asn1.ObjectIdentifier{2, 5, 29, last}, Value: value}
	}
	// These are the key usage digitalSignature, the basic constraints of a CA, and a subject key identifier.
	extensions := []pkix.Extension{extension(15, 3, 2, 7, 0x80), extension(19, 0x30, 3, 1, 1, 0xff), extension(14, 4, 2, 1, 2)}
	organization := []pkix.AttributeTypeAndValue{{Type: asn1.ObjectIdentifier{2, 5, 4, 10}, Value: "Example"}}
	var pairs []certs.Pair
	for _, key := range []crypto.Signer{must(ecdsa.GenerateKey(elliptic.P256(), cryptorand.Reader)), must(rsa.GenerateKey(cryptorand.Reader, 2048))} {
		pairs = append(pairs,
			certs.New("name", certs.Options{Key: key, Extensions: extensions, Subject: organization}, "a.test"),
			certs.New("name", certs.Options{Key: key}))
	}
	backend, _, _ := listen(t, "backend")
	with := func(r *rig, pair certs.Pair) *objects.Cluster {
		c := r.clusterAt(backend, gateway)
		c.Add(pair.Secret("ns", "cert"))
		c.Add(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "ca"}, Data: map[string]string{"ca.crt": string(pair.Certificate)}})
		c.Add(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "good"}, Data: map[string]string{"ca.crt": string(pairs[0].Certificate)}})
		return c
	}
	r, _ := startServing(t, func(r *rig) *objects.Cluster { return with(r, pairs[0]) })

	accepted := 0
	for seed := *firstSeed; seed < *firstSeed+*seeds*2; seed++ {
		pair := pairs[seed%uint64(len(pairs))]
		var change string
		pair.Certificate, change = damage(rand.New(rand.NewPCG(seed, 0)), pair.Certificate)
		c := with(r, pair)
		if ports := c.Translate(time.Now()).Ports; len(ports) == 0 || ports[0].Servers[0].TLS == nil {
			// A certificate that is no use to a listener may still be a CA.
			c.Objects = slices.DeleteFunc(c.Objects, func(object metav1.Object) bool { return object.GetName() == "cert" })
			c.Add(pairs[0].Secret("ns", "cert"))
		} else {
			accepted++
		}
		r.gateway.Publish(snapshotOf(c))
		wait.For(t, func() error {
			state := r.gateway.State()
			if state.Rejection != "" {
				t.Errorf("seed %d: %s, and Envoy rejects it: %.200s", seed, change, state.Rejection)
				return nil
			}
			return wait.That(state.Proxies["n"], "not acknowledged: %+v", state)
		})
	}
	if accepted == 0 {
		t.Error("translation accepts no certificate")
	}
}

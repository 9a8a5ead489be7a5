package keypairs

import (
	"crypto/x509"
	"errors"
	"regexp"
	"slices"

	"golang.org/x/crypto/cryptobyte"
	"golang.org/x/crypto/cryptobyte/asn1"
)

// Go ignores what follows the fields that it reads in a certificate. BoringSSL does not, and Envoy would reject the whole update.

var errNotStrictDER = errors.New("it has more or other ASN.1 elements than X.509 defines")

// An element is one DER value.
type element struct {
	tag     asn1.Tag
	content cryptobyte.String
}

// A shape reports whether an element has the structure that RFC 5280 gives it.
type shape func(element) bool

var (
	algorithmShape = oneOf(holds(is(asn1.OBJECT_IDENTIFIER)), holds(is(asn1.OBJECT_IDENTIFIER), anything))
	nameShape      = holdsOnly(notEmpty(holdsOnly(holds(is(asn1.OBJECT_IDENTIFIER), anything))))
	extensionShape = oneOf(
		holds(is(asn1.OBJECT_IDENTIFIER), is(asn1.OCTET_STRING)),
		holds(is(asn1.OBJECT_IDENTIFIER), is(asn1.BOOLEAN), is(asn1.OCTET_STRING)),
	)
	keyUsageShape = holds(is(asn1.BIT_STRING))
	rsaKeyShape   = wholeBytes(holds(holds(is(asn1.INTEGER), is(asn1.INTEGER))))

	versionTag    = asn1.Tag(0).Constructed().ContextSpecific()
	issuerIDTag   = asn1.Tag(1).ContextSpecific()
	subjectIDTag  = asn1.Tag(2).ContextSpecific()
	extensionsTag = asn1.Tag(3).Constructed().ContextSpecific()
)

// checkStructure takes a certificate that Go has parsed.
func checkStructure(certificate *x509.Certificate) error {
	keyShape := is(asn1.BIT_STRING)
	if certificate.PublicKeyAlgorithm == x509.RSA {
		keyShape = rsaKeyShape
	}
	// These are the serial number, the signature's algorithm, the issuer, the validity, the subject and the public key.
	requiredShapes := []shape{is(asn1.INTEGER), algorithmShape, nameShape, holds(hasSeconds, hasSeconds), nameShape, holds(algorithmShape, keyShape)}
	signedPart := func(e element) bool {
		fields, valid := e.children()
		take := func(tag asn1.Tag, fits shape) {
			if len(fields) > 0 && fields[0].tag == tag && fits(fields[0]) {
				fields = fields[1:]
			}
		}
		take(versionTag, holds(is(asn1.INTEGER)))
		if !valid || len(fields) < len(requiredShapes) || !haveShapes(fields[:len(requiredShapes)], requiredShapes) {
			return false
		}
		fields = fields[len(requiredShapes):]
		if certificate.Version >= 2 {
			take(issuerIDTag, wholeBytes(anything))
			take(subjectIDTag, wholeBytes(anything))
		}
		if certificate.Version >= 3 {
			take(extensionsTag, holds(holdsOnly(extensionShape)))
		}
		return len(fields) == 0
	}
	if !holds(holds(signedPart, algorithmShape, is(asn1.BIT_STRING)))(element{content: certificate.Raw}) {
		return errNotStrictDER
	}
	return nil
}

func (e element) children() (children []element, valid bool) {
	for !e.content.Empty() {
		var child element
		if !e.content.ReadAnyASN1(&child.content, &child.tag) {
			return nil, false
		}
		children = append(children, child)
	}
	return children, true
}

func haveShapes(elements []element, shapes []shape) bool {
	return slices.EqualFunc(elements, shapes, func(e element, fits shape) bool { return fits(e) })
}

func anything(element) bool { return true }

func is(tag asn1.Tag) shape {
	return func(e element) bool { return e.tag == tag }
}

// wholeBytes is a bit string without unused bits.
func wholeBytes(content shape) shape {
	return func(e element) bool {
		return len(e.content) > 0 && e.content[0] == 0 && content(element{content: e.content[1:]})
	}
}

func notEmpty(fits shape) shape {
	return func(e element) bool { return !e.content.Empty() && fits(e) }
}

var timeWithSeconds = regexp.MustCompile(`^\d{12}(Z|[-+]\d{4}|\d\dZ)$`)

func hasSeconds(e element) bool { return timeWithSeconds.Match(e.content) }

func oneOf(first, second shape) shape {
	return func(e element) bool { return first(e) || second(e) }
}

// holds is an element of any tag that has one child of each shape, in order.
func holds(shapes ...shape) shape {
	return func(e element) bool {
		children, valid := e.children()
		return valid && haveShapes(children, shapes)
	}
}

// holdsOnly is an element of any tag whose children all have the shape.
func holdsOnly(fits shape) shape {
	return func(e element) bool {
		children, valid := e.children()
		return valid && !slices.ContainsFunc(children, func(child element) bool { return !fits(child) })
	}
}

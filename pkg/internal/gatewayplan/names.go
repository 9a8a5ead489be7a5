package gatewayplan

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

const instanceSuffix = "-gatehouse"

// generatedName returns the name of the instance that is generated for a Gateway.
// It is a stored format, because the Gateway finds its instance by this name.
func generatedName(gateway string) string {
	if name := gateway + instanceSuffix; len(validation.IsDNS1035Label(name)) == 0 {
		return name
	}
	limit := validation.DNS1035LabelMaxLength - len(instanceSuffix)
	return shorten("gw-"+strings.ReplaceAll(gateway, ".", "-"), gateway, limit) + instanceSuffix
}

func labelValue(name string) v1alpha1.LabelValue {
	if len(name) > validation.LabelValueMaxLength {
		name = shorten(name, name, validation.LabelValueMaxLength)
	}
	return v1alpha1.LabelValue(name)
}

// shorten ends the text with a hash of the original, so that names with the same beginning stay distinct.
func shorten(text, original string, limit int) string {
	hash := fmt.Sprintf("-%.4x", sha256.Sum256([]byte(original)))
	return text[:min(len(text), limit-len(hash))] + hash
}

package gatewayapi

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/gateway-api/pkg/consts"
)

var (
	oldestRelease = version.MajorMinor(1, 2)
	newestRelease = version.MustParseSemantic(consts.BundleVersion)
)

// CheckReleases reports whether all of Gateway API's CRDs come from releases that Gatehouse knows, and describes them.
func CheckReleases(crds []*metav1.PartialObjectMetadata) (supported bool, message string) {
	supported = true
	releases := sets.New[string]()
	for _, crd := range crds {
		release, err := version.ParseSemantic(crd.Annotations[consts.BundleVersionAnnotation])
		if err != nil {
			supported = false
			releases.Insert("an unknown release")
			continue
		}
		minor := version.MajorMinor(release.Major(), release.Minor())
		supported = supported && minor.AtLeast(oldestRelease) && !minor.GreaterThan(version.MajorMinor(newestRelease.Major(), newestRelease.Minor()))
		releases.Insert(fmt.Sprintf("v%d.%d.%d", release.Major(), release.Minor(), release.Patch()))
	}
	message = fmt.Sprintf("The CRDs are from Gateway API %s. Gatehouse supports v%s to v%d.%d",
		strings.Join(sets.List(releases), " and "), oldestRelease, newestRelease.Major(), newestRelease.Minor())
	if !supported {
		message += ", and serves other releases as far as it knows their fields"
	}
	return supported, message
}

package informers

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	gatewayclient "sigs.k8s.io/gateway-api/pkg/client/clientset/versioned"
	gatewayinformers "sigs.k8s.io/gateway-api/pkg/client/informers/externalversions/apis/v1"
	"sigs.k8s.io/gateway-api/pkg/consts"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	platformclient "gatehouse.dev/gatehouse/pkg/generated/platform/clientset/versioned"
	platforminformers "gatehouse.dev/gatehouse/pkg/generated/platform/informers/externalversions/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/translate"
)

// addClasses adds the GatewayClasses and what their status depends on. None of these kinds has a namespace.
func (r *Routing) addClasses() {
	crds := r.addMetadata(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
	crds.namespaces = orAllNamespaces(nil)
	crds.optional = &optionalPermission{}
	crds.trim = trimCRD
	r.CRDs = crds.cache

	r.addClassParameters()
	newClassInformer := func(client gatewayclient.Interface, _ string, resync time.Duration, indexers cache.Indexers) cache.SharedIndexInformer {
		return gatewayinformers.NewGatewayClassInformer(client, resync, indexers)
	}
	classes := add(r, gatewayAPI.WithResource("gatewayclasses"), r.clients.GatewayAPI, newClassInformer, parametersOfClass)
	classes.namespaces = orAllNamespaces(nil)
	r.GatewayClasses = classes.cache
}

func (r *Routing) addClassParameters() {
	if r.clients.Platform == nil {
		r.ClassParameters = &Cache[*v1alpha1.GatewayClassParameters]{}
		return
	}
	newInformer := func(client platformclient.Interface, _ string, resync time.Duration, indexers cache.Indexers) cache.SharedIndexInformer {
		return platforminformers.NewGatewayClassParametersInformer(client, resync, indexers)
	}
	parameters := add(r, v1alpha1.SchemeGroupVersion.WithResource("gatewayclassparameters"),
		r.clients.Platform, newInformer, noReferences[*v1alpha1.GatewayClassParameters])
	parameters.namespaces = orAllNamespaces(nil)
	parameters.optional = &optionalPermission{}
	r.ClassParameters = parameters.cache
}

func parametersOfClass(class *gatewayv1.GatewayClass) []translate.Ref {
	if class.Spec.ParametersRef == nil {
		return nil
	}
	return []translate.Ref{{Kind: translate.KindGatewayClassParameters, NamespacedName: types.NamespacedName{Name: class.Spec.ParametersRef.Name}}}
}

func trimCRD(crd *metav1.PartialObjectMetadata) {
	kept := metav1.ObjectMeta{Name: crd.Name, ResourceVersion: crd.ResourceVersion}
	if release, found := crd.Annotations[consts.BundleVersionAnnotation]; found {
		metav1.SetMetaDataAnnotation(&kept, consts.BundleVersionAnnotation, release)
	}
	*crd = metav1.PartialObjectMetadata{ObjectMeta: kept}
}

// IsGatewayAPI reports whether the CRD is in Gateway API's main group.
func IsGatewayAPI(crd *metav1.PartialObjectMetadata) bool {
	return strings.HasSuffix(crd.Name, "."+gatewayv1.GroupName)
}

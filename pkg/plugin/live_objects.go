package plugin

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
	"gatehouse.dev/gatehouse/pkg/controller/instance/resources"
	"gatehouse.dev/gatehouse/pkg/envoy"
	"gatehouse.dev/gatehouse/pkg/ingress"
	"gatehouse.dev/gatehouse/pkg/internal/gatewayplan"
	"gatehouse.dev/gatehouse/pkg/manifest"
	"gatehouse.dev/gatehouse/pkg/model"
	"gatehouse.dev/gatehouse/pkg/proxyconfig"
	"gatehouse.dev/gatehouse/pkg/translate"
	"gatehouse.dev/gatehouse/pkg/xds"
)

// liveObjects implements translate.Objects by reading from the API server with the user's permissions.
// Routes and policies are listed in advance. Other objects are fetched on first use.
type liveObjects struct {
	*translate.Inventory
	*clusterClient
	ctx      context.Context
	instance *v1alpha1.GatewayInstance
	// gateway is nil if the instance serves no Gateway, or if the Gateway cannot be read.
	gateway *gatewayv1.Gateway
	// ingresses has those of all classes.
	ingresses []*networkingv1.Ingress
	// routes has those of all parents.
	routes  []metav1.Object
	fetched map[translate.Ref]metav1.Object
	// incomplete is true if a namespace that the instance uses could not be listed.
	incomplete bool
	// readErrors describe what could not be read. An unreadable Secret counts as valid, and any other object as missing.
	readErrors   []string
	unreadable   map[translate.Ref]bool
	placeholders manifest.StandIns
	// These are by namespace.
	endpointSlices map[string][]*discoveryv1.EndpointSlice
	unlistedSlices map[string]bool
	// saved has the resources of the instance's saved configuration. It is nil until its first use.
	saved envoy.Resources
}

// translate translates the Gateway within the memory limit of its proxies. The operator's own limit is not known here.
func (l *liveObjects) translate(now time.Time) *translate.Result {
	input := translate.Load(l.gateway, l.classParameters(), l)
	input.ExternalNames = input.ExternalNamesInStatus()
	input.ServedHostUsers = proxyconfig.HostUsersIn(l.savedResources)
	input.SharedWithIngresses = gatewayplan.SharesWithIngresses(l.instance)
	input.Limits.Proxy = gatewayplan.ProxyMemoryLimit(l.instance)
	return translate.Translate(input, nil, now)
}

// classParameters returns nil if the Gateway's class has none, or if they cannot be read.
func (l *liveObjects) classParameters() *v1alpha1.GatewayClassParameters {
	name := types.NamespacedName{Name: l.instance.Status.GatewayClassParameters}
	if name.Name == "" {
		return nil
	}
	return fetch(l, translate.KindGatewayClassParameters, name, l.platform.GatewayClassParameters().Get)
}

// translateIngresses returns nil for an instance that serves none. It uses the operator's flags as the instance's status records them.
func (l *liveObjects) translateIngresses() (*ingress.Result, error) {
	status := l.instance.Status.Ingress
	if status == nil {
		return nil, nil
	}
	served := slices.DeleteFunc(slices.Clone(l.ingresses), func(i *networkingv1.Ingress) bool { return !servesClass(status, ingress.ClassOf(i)) })
	return translateIngresses(l.instance, served, ingress.OptionsIn(status), l)
}

type lister func(context.Context) ([]metav1.Object, error)

func listItems[L runtime.Object](list func(context.Context, metav1.ListOptions) (L, error)) lister {
	return func(ctx context.Context) (objects []metav1.Object, err error) {
		all, err := list(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		err = meta.EachListItem(all, func(item runtime.Object) error {
			objects = append(objects, item.(metav1.Object))
			return nil
		})
		return objects, err
	}
}

func (c *clusterClient) newLiveObjects(ctx context.Context, instance *v1alpha1.GatewayInstance) *liveObjects {
	return &liveObjects{
		Inventory:      translate.NewInventory(nil),
		clusterClient:  c,
		ctx:            ctx,
		instance:       instance,
		fetched:        map[translate.Ref]metav1.Object{},
		unreadable:     map[translate.Ref]bool{},
		endpointSlices: map[string][]*discoveryv1.EndpointSlice{},
		unlistedSlices: map[string]bool{},
	}
}

func (c *clusterClient) readObjects(ctx context.Context, instance *v1alpha1.GatewayInstance) (*liveObjects, error) {
	l := c.newLiveObjects(ctx, instance)
	if name := instance.Status.Gateway; name != "" {
		key := types.NamespacedName{Namespace: instance.Namespace, Name: name}
		l.gateway = fetch(l, translate.KindGateway, key, c.gatewayAPI.GatewayV1().Gateways(instance.Namespace).Get)
	}
	listers := map[string]func(namespace string) lister{}
	if l.gateway != nil {
		if err := c.gatewayAPI.UseServedVersions(c.kube.Discovery()); err != nil {
			return nil, fmt.Errorf("finding the versions of Gateway API: %w", err)
		}
		listers = c.gatewayListers()
	}
	if instance.Status.Ingress != nil {
		listers["ingresses"] = c.ingressLister
	}
	return l, l.list(listers)
}

func (c *clusterClient) ingressLister(namespace string) lister {
	return listItems(c.kube.NetworkingV1().Ingresses(namespace).List)
}

func (c *clusterClient) gatewayListers() map[string]func(namespace string) lister {
	gatewayAPI := c.gatewayAPI.GatewayV1()
	return map[string]func(namespace string) lister{
		"listenersets":       func(n string) lister { return listItems(gatewayAPI.ListenerSets(n).List) },
		"httproutes":         func(n string) lister { return listItems(gatewayAPI.HTTPRoutes(n).List) },
		"grpcroutes":         func(n string) lister { return listItems(gatewayAPI.GRPCRoutes(n).List) },
		"tlsroutes":          func(n string) lister { return listItems(gatewayAPI.TLSRoutes(n).List) },
		"tcproutes":          func(n string) lister { return listItems(gatewayAPI.TCPRoutes(n).List) },
		"udproutes":          func(n string) lister { return listItems(gatewayAPI.UDPRoutes(n).List) },
		"referencegrants":    func(n string) lister { return listItems(gatewayAPI.ReferenceGrants(n).List) },
		"backendtlspolicies": func(n string) lister { return listItems(gatewayAPI.BackendTLSPolicies(n).List) },
		"trafficpolicies":    func(n string) lister { return listItems(c.gatehouse.TrafficPolicies(n).List) },
	}
}

// list reads the resources of all namespaces, or else of the one that the user has chosen and of the instance's.
func (l *liveObjects) list(listers map[string]func(namespace string) lister) error {
	namespaces := sets.New(l.namespace)
	if l.instance != nil {
		namespaces.Insert(l.instance.Namespace)
	}
	var all []metav1.Object
	for resource, listIn := range listers {
		objects, err := listIn(metav1.NamespaceAll)(l.ctx)
		if apierrors.IsForbidden(err) {
			objects, err = l.listSome(resource, listIn, sets.List(namespaces))
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("listing %s: %w", resource, err)
		}
		all = append(all, objects...)
	}
	slices.Sort(l.readErrors)
	return l.use(all)
}

func (l *liveObjects) listSome(resource string, listIn func(namespace string) lister, namespaces []string) (all []metav1.Object, err error) {
	var listed []string
	for _, namespace := range namespaces {
		objects, err := listIn(namespace)(l.ctx)
		if apierrors.IsForbidden(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
		listed = append(listed, namespace)
	}
	readError := "You may not list " + resource
	if len(listed) > 0 {
		readError += " outside namespace " + strings.Join(listed, " and ")
	}
	l.readErrors = append(l.readErrors, readError)
	if l.instance != nil {
		inUse := sets.New(l.instance.Status.GatewayNamespaces...).Insert(l.instance.Namespace)
		l.incomplete = l.incomplete || resource == "ingresses" || !sets.New(listed...).IsSuperset(inUse)
	}
	return all, nil
}

func (l *liveObjects) use(all []metav1.Object) (err error) {
	l.Inventory = translate.NewInventory(all)
	l.ingresses = translate.OfType[*networkingv1.Ingress](all)
	l.routes = slices.DeleteFunc(slices.Clone(all), func(o metav1.Object) bool { return !slices.Contains(routeKinds, translate.RefTo(o).Kind) })
	l.placeholders, err = manifest.NewStandIns(all)
	return err
}

// isIncomplete reports whether an object that decides where requests go could not be read. The content of a Secret does not.
func (l *liveObjects) isIncomplete() bool {
	return l.incomplete || slices.ContainsFunc(slices.Collect(maps.Keys(l.unreadable)), func(ref translate.Ref) bool { return ref.Kind != translate.KindSecret })
}

// fetch gets an object at most once. It returns nil if the object is missing or unreadable.
func fetch[T metav1.Object](
	l *liveObjects, kind translate.Kind, name types.NamespacedName, get func(context.Context, string, metav1.GetOptions) (T, error),
) T {
	ref := translate.Ref{Kind: kind, NamespacedName: name}
	if _, asked := l.fetched[ref]; !asked {
		l.fetched[ref] = nil
		object, err := get(l.ctx, name.Name, metav1.GetOptions{})
		switch {
		case err == nil:
			l.fetched[ref] = object
		case apierrors.IsForbidden(err):
			l.unreadable[ref] = true
			l.readErrors = append(l.readErrors, "You may not read "+ref.String())
		case !apierrors.IsNotFound(err):
			l.unreadable[ref] = true
			l.readErrors = append(l.readErrors, fmt.Sprintf("Cannot read %s: %v", ref, err))
		}
	}
	object, _ := l.fetched[ref].(T)
	return object
}

// Service lists all Services of a namespace in one request if the user may, because a Gateway can have thousands of backends.
func (l *liveObjects) Service(name types.NamespacedName) *corev1.Service {
	services := l.kube.CoreV1().Services(name.Namespace)
	all := translate.Ref{Kind: translate.KindService, NamespacedName: types.NamespacedName{Namespace: name.Namespace}}
	if _, listed := l.fetched[all]; !listed {
		l.fetched[all] = nil
		objects, _ := listItems(services.List)(l.ctx)
		for _, object := range objects {
			l.fetched[translate.RefTo(object)] = object
		}
	}
	return fetch(l, translate.KindService, name, services.Get)
}

func (l *liveObjects) Secret(name types.NamespacedName) *corev1.Secret {
	secret := fetch(l, translate.KindSecret, name, l.kube.CoreV1().Secrets(name.Namespace).Get)
	if l.unreadable[translate.Ref{Kind: translate.KindSecret, NamespacedName: name}] {
		return l.placeholders.For(name)
	}
	return secret
}

func (l *liveObjects) ConfigMap(name types.NamespacedName) *corev1.ConfigMap {
	return fetch(l, translate.KindConfigMap, name, l.kube.CoreV1().ConfigMaps(name.Namespace).Get)
}

func (l *liveObjects) NamespaceLabels(name string) labels.Set {
	namespace := fetch(l, translate.KindNamespace, types.NamespacedName{Name: name}, l.kube.CoreV1().Namespaces().Get)
	if namespace != nil {
		return namespace.Labels
	}
	return l.Inventory.NamespaceLabels(name)
}

func (l *liveObjects) ServedKeyPair(secret types.NamespacedName) *model.KeyPair {
	return envoy.KeyPairIn(l.savedResources(), secret.String())
}

func (l *liveObjects) hostsOfGateway() sets.Set[string] {
	return proxyconfig.GatewayHostsIn(l.savedResources())
}

func (l *liveObjects) savedResources() envoy.Resources {
	if l.saved != nil {
		return l.saved
	}
	own := l.Secret(types.NamespacedName{Namespace: l.instance.Namespace, Name: resources.SecretName(l.instance.Name)})
	config := resources.DataOf(own).Config
	parts := proxyconfig.PartsOf(config, func(index int) *corev1.Secret {
		return l.Secret(types.NamespacedName{Namespace: l.instance.Namespace, Name: resources.PartSecretName(l.instance.Name, index)})
	})
	saved, _ := xds.LoadWithParts(config, parts) // damaged data counts as none
	l.saved = saved.Resources()
	return l.saved
}

package multicluster

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/klog/v2"

	"gatehouse.dev/gatehouse/pkg/apis/gatehouse/v1alpha1"
)

// setMember starts or updates the member of a Secret. New credentials replace its connection.
func (c *Controller) setMember(ctx context.Context, running *sync.WaitGroup, secret *corev1.Secret) {
	if secret.Namespace != c.config.Namespace || secret.Labels[v1alpha1.LabelMember] != "true" {
		c.removeMember(secret.Name)
		return
	}
	defer c.enqueueAll()
	c.mu.Lock()
	defer c.mu.Unlock()
	old := c.members[secret.Name]
	if old != nil && bytes.Equal(old.secret.Load().Data[v1alpha1.MemberKubeconfigKey], secret.Data[v1alpha1.MemberKubeconfigKey]) {
		old.secret.Store(secret)
		return
	}
	if old != nil {
		old.stop()
	}
	ctx, stop := context.WithCancel(klog.NewContext(ctx, klog.FromContext(ctx).WithValues("member", secret.Name)))
	m := newMember(c, secret, stop)
	if old != nil {
		m.link.Store(&link{lastReached: old.link.Load().lastReached})
	}
	c.members[secret.Name] = m
	running.Go(func() { m.run(ctx) })
}

func (c *Controller) removeMember(name string) {
	c.mu.Lock()
	m := c.members[name]
	delete(c.members, name)
	c.mu.Unlock()
	if m != nil {
		m.stop()
		c.enqueueAll()
	}
}

func (c *Controller) listMembers() map[string]*member {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.members)
}

func (c *Controller) clientsFor(secret *corev1.Secret) (memberClients, error) {
	config, err := parseKubeconfig(secret.Data[v1alpha1.MemberKubeconfigKey])
	if err != nil {
		return memberClients{}, fmt.Errorf("the entry %s of its Secret is refused: %w", v1alpha1.MemberKubeconfigKey, err)
	}
	config.UserAgent = "gatehouse-hub"
	// The number of workers bounds the requests. A limit on their rate would also delay the heartbeat.
	config.QPS = -1
	config.Wrap(c.config.Fence)
	return c.connect(config)
}

// hubID tells this hub's shadows from those of another, or of one that was restored from a backup and has other UIDs.
func (c *Controller) hubID(ctx context.Context) (string, error) {
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, c.config.Namespace).String()}
	namespaces, err := c.config.Kube.CoreV1().Namespaces().List(ctx, options)
	if err != nil {
		return "", fmt.Errorf("reading the hub's namespace: %w", err)
	}
	if len(namespaces.Items) != 1 {
		return "", fmt.Errorf("the hub has no namespace %s", c.config.Namespace)
	}
	return string(namespaces.Items[0].UID), nil
}

// lists reports whether a list that is separated by commas has the name, or "*".
func lists(list, name string) bool {
	return slices.ContainsFunc(strings.Split(list, ","), func(item string) bool {
		item = strings.TrimSpace(item)
		return item == name || item == "*"
	})
}

// Package cluster connects to an OpenShift cluster and finds out what kind it is.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	configclient "github.com/openshift/client-go/config/clientset/versioned/typed/config/v1"
	mcoclient "github.com/openshift/client-go/machineconfiguration/clientset/versioned/typed/machineconfiguration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/nodelife/nodelife/framework/internal/version"
	"github.com/nodelife/nodelife/framework/platform"
)

// Connection holds the clients of an OpenShift cluster, and what the cluster said of itself when they connected.
type Connection struct {
	Config    *rest.Config
	Kube      kubernetes.Interface
	Dynamic   dynamic.Interface
	OpenShift configclient.ConfigV1Interface
	MCO       mcoclient.MachineconfigurationV1Interface
	// ReadOnly holds the clients for code that must not get around the ledger: scenarios, checks and adapters.
	ReadOnly ReadOnly

	Infrastructure *configv1.Infrastructure
	Version        *configv1.ClusterVersion

	http *http.Client
	// groups holds the preferred version of each API group.
	groups map[string]string
	skew   atomic.Int64
	guard  atomic.Pointer[func(context.Context) error]
}

// Connect makes the clients and reads the cluster's description. It gives up within seconds.
func Connect(ctx context.Context, config *rest.Config) (*Connection, error) {
	c := &Connection{Config: rest.CopyConfig(config)}
	c.Config.UserAgent = "nodelife/" + version.String()
	c.Config.QPS, c.Config.Burst = 100, 200
	c.Config.WarningHandler = rest.NoWarnings{}
	c.Config.Wrap(func(next http.RoundTripper) http.RoundTripper { return retryingTransport{next, &c.skew, c.MayWrite} })
	if err := c.makeClients(); err != nil {
		return nil, fmt.Errorf("making clients for %s: %w", config.Host, err)
	}
	if err := c.readGroups(ctx); err != nil {
		return nil, err
	}
	if !c.Serves(configv1.GroupName) {
		return nil, fmt.Errorf("%s is not an OpenShift 4 cluster: it does not serve %s (plain Kubernetes and MicroShift are not supported)",
			config.Host, configv1.GroupName)
	}
	var err error
	if c.Infrastructure, err = c.OpenShift.Infrastructures().Get(ctx, "cluster", metav1.GetOptions{}); err == nil {
		c.Version, err = c.OpenShift.ClusterVersions().Get(ctx, "version", metav1.GetOptions{})
	}
	switch {
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("%s is not an OpenShift 4 cluster: %w", config.Host, err)
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("the kubeconfig's user may not read the cluster's configuration; use a cluster-admin: %w", err)
	case err != nil:
		return nil, fmt.Errorf("reading the cluster's configuration: %w", err)
	}
	return c, nil
}

func (c *Connection) makeClients() error {
	client, err := rest.HTTPClientFor(c.Config)
	if err != nil {
		return err
	}
	c.http = client
	var errs [5]error
	c.Kube, errs[0] = kubernetes.NewForConfigAndClient(c.Config, client)
	c.Dynamic, errs[1] = dynamic.NewForConfigAndClient(c.Config, client)
	c.OpenShift, errs[2] = configclient.NewForConfigAndClient(c.Config, client)
	c.MCO, errs[3] = mcoclient.NewForConfigAndClient(c.Config, client)
	c.ReadOnly, errs[4] = readOnlyClients(c.Config, client)
	return errors.Join(errs[:]...)
}

func (c *Connection) readGroups(ctx context.Context) error {
	timeout := 8 * time.Second
	if c.Config.ExecProvider != nil {
		timeout = 2 * time.Minute // A credential plugin may be waiting for a person.
	}
	ctx, cancel := context.WithTimeout(WithRetryFor(ctx, 2*time.Second), timeout)
	defer cancel()

	var list metav1.APIGroupList
	err := c.Kube.CoreV1().RESTClient().Get().AbsPath("/apis").SetHeader("Accept", "application/json").Do(ctx).Into(&list)
	switch {
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		return explainUnauthorized(c.Config)
	case err != nil:
		return fmt.Errorf("cannot reach the API at %s%s: %w", c.Config.Host, c.Via(), err)
	}
	c.groups = map[string]string{"": "v1"}
	for _, group := range list.Groups {
		c.groups[group.Name] = group.PreferredVersion.Version
	}
	return nil
}

// Via returns " through the proxy HOST" if requests use one, and "" otherwise.
func (c *Connection) Via() string {
	proxy := c.Config.Proxy
	if proxy == nil {
		proxy = http.ProxyFromEnvironment
	}
	server, _, err := rest.DefaultServerUrlFor(c.Config)
	if err != nil {
		return ""
	}
	if address, err := proxy(&http.Request{URL: server}); err == nil && address != nil {
		return " through the proxy " + address.Host
	}
	return ""
}

// GuardWrites makes every later write through the cluster's clients depend on guard's consent.
func (c *Connection) GuardWrites(guard func(context.Context) error) { c.guard.Store(&guard) }

// MayWrite asks the guard. The clients do so by themselves; call it before a change at the provider.
func (c *Connection) MayWrite(ctx context.Context) error {
	if guard := c.guard.Load(); guard != nil {
		return (*guard)(ctx)
	}
	return nil
}

// Serves reports whether the cluster has an API group.
func (c *Connection) Serves(group string) bool {
	_, served := c.groups[group]
	return served
}

// Preferred returns a group with the version that the cluster prefers, which is "" if it does not serve the group.
func (c *Connection) Preferred(group string) schema.GroupVersion {
	return schema.GroupVersion{Group: group, Version: c.groups[group]}
}

// ID is unique to this cluster.
func (c *Connection) ID() string { return string(c.Version.Spec.ClusterID) }

// Platform returns the infrastructure's type.
func (c *Connection) Platform() configv1.PlatformType {
	return platform.Cluster{Infrastructure: c.Infrastructure}.Type()
}

// Now is the time by the API server's clock, cut to the second like a creation timestamp.
// It is never ahead of that clock, however wrong ours is.
func (c *Connection) Now() time.Time {
	return time.Now().Add(time.Duration(c.skew.Load())).Truncate(time.Second).UTC()
}

// OwnTime turns a time by the cluster's clocks into one by ours. It may come out up to a second late, and never early.
func (c *Connection) OwnTime(theirs time.Time) time.Time {
	return theirs.Add(-time.Duration(c.skew.Load()))
}

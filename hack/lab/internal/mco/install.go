package mco

import (
	"context"
	"crypto/tls"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

var (
	//go:embed templates/kubelet.service
	kubeletUnit string
	//go:embed templates/kubelet.conf
	kubeletConfig []byte
)

// syncDelay is how long the real pool and drain controllers wait after a change.
const syncDelay = 5 * time.Second

// Config is what the operator is given.
type Config struct {
	Admin *rest.Config
	// Cache must be running.
	Cache cache.Cache
	// CA signed Serving, the API server's certificate and the one with which it calls kubelets.
	CA      []byte
	Serving tls.Certificate
	// ServingWithoutSANs is what an old cluster's Ignition server has.
	ServingWithoutSANs tls.Certificate
	Faults             provider.Faults
	// Version is the cluster's.
	Version string
}

type operator struct {
	Config
	// client reads from the API server; decisions that must not repeat cannot rest on a cache.
	client    client.Client
	clientset kubernetes.Interface
}

// Start creates the master and worker pools, and returns once hosts can fetch their configs.
// The controllers run until ctx ends.
func Start(ctx context.Context, config Config) (err error) {
	config.Admin = kube.As(config.Admin, "machine-config-controller")
	o := &operator{Config: config}
	if o.client, err = kube.NewClient(config.Admin); err != nil {
		return err
	}
	if o.clientset, err = kubernetes.NewForConfig(config.Admin); err != nil {
		return err
	}
	for _, role := range []string{Master, Worker} {
		if err := o.createPool(ctx, role); err != nil {
			return fmt.Errorf("creating the %s pool: %w", role, err)
		}
	}
	if err := o.client.Create(ctx, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: operatorName}}); err != nil {
		return fmt.Errorf("creating the ClusterOperator: %w", err)
	}
	if err := o.render(ctx, ""); err != nil {
		return err
	}
	for _, role := range []string{Master, Worker} {
		if err := o.writeUserData(ctx, role+"-user-data", role); err != nil {
			return err
		}
	}
	node, pool := &corev1.Node{}, &mcfgv1.MachineConfigPool{}
	for _, loop := range []kube.Loop{
		{Name: "render", Watch: []client.Object{pool, &mcfgv1.MachineConfig{}}, Delay: syncDelay, Sync: o.render},
		{Name: "pool", Watch: []client.Object{pool, node}, Delay: syncDelay, Sync: o.syncPools},
		{Name: "drain", Watch: []client.Object{node}, PerObject: true, Delay: syncDelay, Sync: o.syncDrain},
		{Name: "role", Watch: []client.Object{node}, PerObject: true, Sync: o.syncRole},
		{Name: "operator", Watch: []client.Object{pool}, Sync: o.syncOperator},
	} {
		loop.MinBackoff, loop.MaxBackoff = 100*time.Millisecond, 10*time.Second
		if err := loop.Start(ctx, config.Cache); err != nil {
			return err
		}
	}
	return o.serveIgnition(ctx)
}

func (o *operator) createPool(ctx context.Context, role string) error {
	roleFlags := roleLabel + "=" + role
	if role == Master {
		roleFlags += " --register-with-taints=node-role.kubernetes.io/master=:NoSchedule"
	}
	var base, kubelet ignition.Config
	base.AddFile("/etc/kubernetes/kubelet-ca.crt", o.CA)
	kubelet.AddFile("/etc/kubernetes/kubelet.conf", kubeletConfig)
	kubelet.Systemd.Units = []ignition.Unit{{
		Name: "kubelet.service", Enabled: ptr.To(true), Contents: strings.Replace(kubeletUnit, "ROLE_FLAGS", roleFlags, 1),
	}}
	labels := map[string]string{prefix + "role": role}
	for name, config := range map[string]ignition.Config{"00-" + role: base, "01-" + role + "-kubelet": kubelet} {
		raw, err := encode(config)
		if err != nil {
			return err
		}
		err = o.client.Create(ctx, &mcfgv1.MachineConfig{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}, Spec: mcfgv1.MachineConfigSpec{Config: raw},
		})
		if err != nil {
			return err
		}
	}
	return o.client.Create(ctx, &mcfgv1.MachineConfigPool{
		ObjectMeta: metav1.ObjectMeta{Name: role, Labels: map[string]string{
			prefix + "mco-built-in": "", "pools.operator." + prefix + role: "",
		}},
		Spec: mcfgv1.MachineConfigPoolSpec{
			MachineConfigSelector: &metav1.LabelSelector{MatchLabels: labels},
			NodeSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{"node-role.kubernetes.io/" + role: ""}},
		},
	})
}

func (o *operator) writeUserData(ctx context.Context, name, pool string, owners ...metav1.OwnerReference) error {
	stub, err := ignition.Stub("https://"+provider.Endpoint(provider.IgnitionPort)+"/config/"+pool, o.CA)
	if err != nil {
		return err
	}
	err = o.client.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-machine-api", Name: name, OwnerReferences: owners},
		Data:       map[string][]byte{"userData": stub, "disableTemplating": []byte("true")},
	})
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating Secret %s: %w", name, err)
	}
	return nil
}

func encode(config ignition.Config) (runtime.RawExtension, error) {
	config.Ignition.Version = ignition.Version
	raw, err := json.Marshal(config)
	return runtime.RawExtension{Raw: raw}, err
}

// Decode returns the Ignition config in a MachineConfig, which may have none.
func Decode(mc *mcfgv1.MachineConfig) (ignition.Config, error) {
	if len(mc.Spec.Config.Raw) == 0 {
		return ignition.Config{}, nil
	}
	config, err := ignition.Parse(mc.Spec.Config.Raw)
	if err != nil {
		return config, fmt.Errorf("parsing Ignition config of %s failed: %w", mc.Name, err)
	}
	return config, nil
}

// eachPool calls f for every pool, whatever happens to the others.
func (o *operator) eachPool(ctx context.Context, f func(pool *mcfgv1.MachineConfigPool, all []mcfgv1.MachineConfigPool) error) error {
	var pools mcfgv1.MachineConfigPoolList
	err := o.client.List(ctx, &pools)
	for _, pool := range pools.Items {
		if poolErr := f(pool.DeepCopy(), pools.Items); poolErr != nil {
			err = errors.Join(err, fmt.Errorf("pool %s: %w", pool.Name, poolErr))
		}
	}
	return err
}

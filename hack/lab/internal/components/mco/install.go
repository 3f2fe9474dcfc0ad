// Package mco runs the machine-config operator: a stand-in that follows 4.20, or the real programs of early 4.15.
// Both get the pools, the base MachineConfigs, the user data and the ClusterOperator from the lab.
package mco

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
	"github.com/nodelife/nodelife/hack/lab/internal/pki"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

var (
	//go:embed templates/kubelet.service
	kubeletUnit string
	//go:embed templates/kubelet.conf
	kubeletConfig string
	//go:embed templates/daemon.yaml
	daemonManifest string
)

// baseVersion is a specification that every operator since 4.7 reads.
const baseVersion = "3.2.0"

// installersKey stands for the SSH key of install-config.yaml. It is no key, and the hosts have no SSH server.
const installersKey = "ssh-ed25519 AAAA installer@lab.invalid"

// operator is what the stand-in and the real one share.
type operator struct {
	*component.Cluster
	// client reads from the API server; decisions that must not repeat cannot rest on a cache.
	client    client.Client
	clientset kubernetes.Interface
	// ca signed the certificates of the Ignition server and the API server, and the API server's client certificate for kubelets.
	ca []byte
	// withoutSANs is the certificate that an old cluster's Ignition server has.
	withoutSANs pki.Pair
	// onceDegraded holds the pools that a fault keeps the operator Degraded for.
	onceDegraded map[string]bool
	// bootstrapToken lets a new host ask for its first certificate.
	bootstrapToken string
}

func (*operator) Name() component.Name { return component.MCO }

// install creates the master and worker pools, and runs the lab's own loops until ctx ends.
func (o *operator) install(ctx context.Context, cluster *component.Cluster) (err error) {
	o.Cluster, o.ca = cluster, cluster.ControlPlane.CA.Cert
	admin := kube.As(cluster.Admin, kube.MachineConfigController)
	if o.client, err = kube.NewClient(admin); err != nil {
		return err
	}
	if o.clientset, err = kubernetes.NewForConfig(admin); err != nil {
		return err
	}
	if o.withoutSANs, err = cluster.ControlPlane.CA.Server(provider.Gateway.String()); err != nil {
		return err
	}
	const year = 365 * 24 * 60 * 60
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](year)}}
	accounts := o.clientset.CoreV1().ServiceAccounts(machineconfig.Namespace)
	token, err := accounts.CreateToken(ctx, "node-bootstrapper", request, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("requesting the bootstrap token: %w", err)
	}
	o.bootstrapToken = token.Status.Token
	for _, role := range []string{machineconfig.Master, machineconfig.Worker} {
		if err := o.createPool(ctx, role); err != nil {
			return fmt.Errorf("creating the %s pool: %w", role, err)
		}
		if err := errors.Join(o.writeUserData(ctx, role+"-user-data", role), o.syncUserData(ctx, role)); err != nil {
			return err
		}
	}
	if err := cluster.Client.Create(ctx, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: operatorName}}); err != nil {
		return fmt.Errorf("creating the ClusterOperator: %w", err)
	}
	node, pool := &corev1.Node{}, &mcfgv1.MachineConfigPool{}
	return o.run(ctx, o.runtimeGenerator().loop(),
		kube.Loop{Name: "role", Watch: []client.Object{node}, PerObject: true, Sync: o.syncRole},
		kube.Loop{Name: "user-data", Watch: []client.Object{pool}, PerObject: true, Sync: o.syncUserData},
		kube.Loop{Name: "operator", Watch: []client.Object{pool, &machinev1.Machine{}}, Sync: o.syncOperator})
}

// deployController puts the render, pool and drain controllers behind their pod.
func (o *operator) deployController(ctx context.Context, program component.Program) error {
	const name = kube.MachineConfigController
	deployment := &component.Deployment{
		Namespace: machineconfig.Namespace, Name: name, Labels: map[string]string{"k8s-app": name}, Containers: []string{name},
		Leases: []string{name}, GivesUpLeases: true, Program: program,
	}
	return deployment.Start(ctx, o.Cluster)
}

func (o *operator) run(ctx context.Context, loops ...kube.Loop) error {
	for _, loop := range loops {
		loop.MinBackoff, loop.MaxBackoff = 100*time.Millisecond, 10*time.Second
		if err := loop.Start(ctx, o.Cache); err != nil {
			return err
		}
	}
	return nil
}

func (*operator) Ready(ctx context.Context, cluster *component.Cluster) error {
	var nodes corev1.NodeList
	var pools mcfgv1.MachineConfigPoolList
	err := errors.Join(cluster.Cache.List(ctx, &nodes), cluster.Cache.List(ctx, &pools))
	for _, node := range nodes.Items {
		// The daemon writes this at the end of its first sync, which would undo a test's cordon.
		if _, finished := node.Annotations[machineconfig.Reason]; !finished {
			err = errors.Join(err, fmt.Errorf("the daemon of %s has not finished", node.Name))
		} else if failing(&node) {
			err = errors.Join(err, fmt.Errorf("the daemon of %s says: %s", node.Name, node.Annotations[machineconfig.Reason]))
		}
	}
	ready := 0
	for _, pool := range pools.Items {
		if holds(&pool.Status, mcfgv1.MachineConfigPoolUpdated) {
			ready += int(pool.Status.ReadyMachineCount)
		}
	}
	if ready != len(nodes.Items) {
		err = errors.Join(err, fmt.Errorf("%d nodes are in updated pools", ready))
	}
	return err
}

func (o *operator) createPool(ctx context.Context, role string) error {
	roleFlags := roleLabel + "=" + role
	if role == machineconfig.Master && !o.Topology.IsSmall() {
		roleFlags += " --register-with-taints=node-role.kubernetes.io/master=:NoSchedule"
	}
	var base, kubelet, ssh ignition.Config
	ssh.Passwd.Users = []ignition.User{{Name: machineconfig.CoreUser, SSHAuthorizedKeys: []string{installersKey}}}
	base.AddFile("/etc/kubernetes/kubelet-ca.crt", o.ca)
	base.AddFile(crioDropins+"00-default", crioSetting(`log_level = "info"`))
	kubelet.AddFile(kubeletConfigFile, []byte(o.kubeletTemplate()))
	kubelet.Systemd.Units = []ignition.Unit{{
		Name: "kubelet.service", Enabled: ptr.To(true), Contents: strings.Replace(kubeletUnit, "ROLE_FLAGS", roleFlags, 1),
	}}
	labels := map[string]string{roleKey: role}
	configs := map[string]ignition.Config{"00-" + role: base, "01-" + role + "-kubelet": kubelet, "99-" + role + "-ssh": ssh}
	for name, config := range configs {
		raw, err := encode(config, baseVersion)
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
	return kube.WritingAs(o.client, kube.MachineConfigOperator).Create(ctx, &mcfgv1.MachineConfigPool{
		ObjectMeta: metav1.ObjectMeta{Name: role, Labels: map[string]string{
			machineconfig.Prefix + "mco-built-in": "", "pools.operator." + machineconfig.Prefix + role: "",
		}},
		Spec: mcfgv1.MachineConfigPoolSpec{
			MachineConfigSelector: &metav1.LabelSelector{MatchLabels: labels},
			NodeSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{"node-role.kubernetes.io/" + role: ""}},
		},
	})
}

// syncUserData gives a pool the Secret with which a MachineSet boots hosts into it.
func (o *operator) syncUserData(ctx context.Context, name string) error {
	var pool mcfgv1.MachineConfigPool
	if err := o.client.Get(ctx, client.ObjectKey{Name: name}, &pool); err != nil || pool.DeletionTimestamp != nil {
		return client.IgnoreNotFound(err)
	}
	return o.writeUserData(ctx, name+"-user-data-managed", name, ownedBy(&pool)...)
}

func ownedBy(pool *mcfgv1.MachineConfigPool) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(pool, mcfgv1.GroupVersion.WithKind("MachineConfigPool"))}
}

func (o *operator) writeUserData(ctx context.Context, name, pool string, owners ...metav1.OwnerReference) error {
	stub, err := ignition.Stub("https://"+provider.Endpoint(provider.IgnitionPort)+"/config/"+pool, o.ca)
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

func encode(config ignition.Config, version string) (runtime.RawExtension, error) {
	config.Ignition.Version = version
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

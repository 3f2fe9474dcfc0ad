package live

import (
	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/state"
)

const (
	// Version is the cluster's version until [Cluster.Upgrade].
	Version = "4.20.0"
	// WorkerSet is the name of the workers' MachineSet.
	WorkerSet = "workers"

	installer        = "cluster-bootstrap"
	machineRoleLabel = "machine.openshift.io/cluster-api-machine-role"
	master, worker   = "master", "worker"
)

// install has the controllers bring the first hosts up, so that those are in the very state of a host that joins later.
func (c *Cluster) install() {
	c.installVersion()
	c.As(installer).Add(
		poolFor(master), poolFor(worker), osConfig(master, Version), osConfig(worker, Version),
		daemonSet(state.MCONamespace, corev1.Container{Name: state.DaemonName, Image: "registry.example/daemon"}),
		daemonSet("openshift-network-diagnostics", corev1.Container{
			Name: "network-check-target", Image: "registry.example/network", Ports: []corev1.ContainerPort{{ContainerPort: 8080}},
		}),
		&corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "kubernetes"},
			Spec: corev1.ServiceSpec{
				ClusterIP: serviceIP(1), ClusterIPs: []string{serviceIP(1)}, Ports: []corev1.ServicePort{{Port: 443}},
			},
		},
	)
	c.AwaitRest()
	if c.options.NoMachineAPI {
		c.installByHand()
	} else {
		c.installMachines()
	}
	c.As(Person).Add(shop(c.options.Workers))
	c.AwaitRest()

	for _, request := range clustertest.List[*certificatesv1.CertificateSigningRequest](c.Server) {
		c.Remove(request) // An issued request is swept after an hour.
	}
	c.Backdate(statetest.Installed)
	c.AwaitRest() // The kubelets post their heartbeats.
}

func (c *Cluster) installMachines() {
	set := clustertest.MachineSet(WorkerSet, c.options.Workers)
	set.Status = machinev1.MachineSetStatus{}
	set.Spec.Template.Labels[machineRoleLabel] = worker
	labels := map[string]string{machineRoleLabel: master}
	c.As(installer).Add(&machinev1.Machine{
		ObjectMeta: metav1.ObjectMeta{Namespace: state.MachineNamespace, Name: "master-0", Labels: labels},
		Spec:       set.Spec.Template.Spec,
	})
	c.AwaitRest()
	c.As(installer).Add(set)
	c.AwaitRest()
}

func (c *Cluster) installByHand() {
	edit(c, installer, &configv1.Infrastructure{ObjectMeta: named("cluster")}, func(infrastructure *configv1.Infrastructure) {
		infrastructure.Status.PlatformStatus.Type = configv1.NonePlatformType
	})
	c.mu.Lock()
	c.launch(master, "")
	for range c.options.Workers {
		c.launch(worker, "")
	}
	c.mu.Unlock()
	c.AwaitRest()
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func poolFor(role string) *mcfgv1.MachineConfigPool {
	return &mcfgv1.MachineConfigPool{ObjectMeta: named(role), Spec: mcfgv1.MachineConfigPoolSpec{
		MachineConfigSelector: &metav1.LabelSelector{MatchLabels: map[string]string{configRoleLabel: role}},
		NodeSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{state.RolePrefix + role: ""}},
	}}
}

// daemonSet is named after its one container.
func daemonSet(namespace string, container corev1.Container) *appsv1.DaemonSet {
	labels := map[string]string{"k8s-app": container.Name}
	return &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: container.Name}, Spec: appsv1.DaemonSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{
			Containers: []corev1.Container{container}, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		}},
	}}
}

// shop is a user's workload, which gives each drain a pod to move.
func shop(replicas int) *appsv1.ReplicaSet {
	labels := map[string]string{"app": "web"}
	return &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}, Spec: appsv1.ReplicaSetSpec{
		Replicas: new(int32(replicas)), Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "web", Image: "registry.example/web"}},
		}},
	}}
}

package fault

import (
	"context"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

// CloudControllerForbidden is carried by EC2.
const CloudControllerForbidden = "cloud-controller-forbidden"

// realFaults are those that were found or made with the real operator and cloud controllers.
func realFaults() []Fault {
	daemon := upstream.MachineConfigDaemon
	atConfig := func(scenario string) []Proof {
		return []Proof{on("aws", scenario, "machine-config", Newcomer).withReal(component.MCO)}
	}
	return append([]Fault{{
		Name:  "mcd-lists-every-node",
		Cause: "the daemon lists all Nodes with its kubelet's identity, which Kubernetes has come to forbid",
		Grade: Real, Bugs: []string{"OCPBUGS-55439"}, Carrier: onlyReal(component.MCO), Origin: lacking("244549f0d", daemon),
		Proofs: atConfig("machineset-scale"),
		OnSet:  letListNodes(), OnClear: letListNodes(rbacv1.Subject{Kind: rbacv1.GroupKind, Name: "system:nodes"}),
	}, hostFlaw{
		before: "if rebooted; then rm -f " + currentConfigFile + "; fi",
	}.in(Fault{
		Name:  "mcd-currentconfig-missing",
		Cause: "a new worker loses the daemon's currentconfig file in a reboot, and the daemon cannot do without it",
		Grade: Real, Bugs: []string{"OCPBUGS-16871"}, Carrier: onlyReal(component.MCO), Origin: lacking("b4f8825f7", daemon),
		Proofs: atConfig("node-reboot"),
	}), hostFlaw{
		before: "echo '# tuned by a boot script' >>/etc/kubernetes/kubelet.conf",
	}.in(Fault{
		Name:  "boot-script-edits-managed-file",
		Cause: "a new worker's boot changes a file that a MachineConfig owns",
		Grade: Real, Carrier: either(component.MCO), Origin: around(daemon.Name()),
		Proofs: onBoth(component.MCO, on("aws", "machineset-scale", "machine-config", Newcomer)),
	}), {
		Name:  CloudControllerForbidden,
		Cause: "the control plane's IAM role may no longer call EC2",
		Grade: Real, Only: onlyAWS, Carrier: onlyReal(component.CloudController), Origin: around(upstream.AWSCloudController.Name()),
		Proofs: []Proof{on("aws", "machineset-scale", "cloud-provider", Newcomer).withReal(component.CloudController)},
	}}, updateFaults()...)
}

const currentConfigFile = "/etc/machine-config-daemon/currentconfig"

// letListNodes sets whom the lab's own role allows to list Nodes. A daemon that has listed them goes on watching.
func letListNodes(subjects ...rbacv1.Subject) Action {
	return func(ctx context.Context, lab Lab) error {
		var binding rbacv1.ClusterRoleBinding
		if err := lab.Client.Get(ctx, client.ObjectKey{Name: machineconfig.ListNodesRole}, &binding); err != nil {
			return err
		}
		binding.Subjects = subjects
		return lab.Client.Update(ctx, &binding)
	}
}

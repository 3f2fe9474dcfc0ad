package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/hack/lab/internal/approver"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/mco"
)

// installNodes has the platform power on its hosts, and returns once the cluster is healthy.
func (s *supervisor) installNodes(ctx context.Context) error {
	clientset, err := kubernetes.NewForConfig(s.controlPlane.Admin)
	if err != nil {
		return err
	}
	if err := s.platform.Install(ctx, s.settings.Workers); err != nil {
		return err
	}
	return kube.Await(ctx, func(ctx context.Context) error {
		if err := s.approveAll(ctx); err != nil {
			return err
		}
		if err := s.healthy(ctx); err != nil {
			return err
		}
		for name := range s.initialNodes {
			// This passes only once the kubelet serves the certificate that it was issued.
			if err := clientset.RESTClient().Get().AbsPath("/api/v1/nodes", name, "proxy/healthz").Do(ctx).Error(); err != nil {
				return fmt.Errorf("the kubelet of %s: %w", name, err)
			}
		}
		return nil
	})
}

// approveAll approves every node's CSR, as an installer's bootstrap machine does. It fails while any is not issued.
func (s *supervisor) approveAll(ctx context.Context) error {
	var csrs certificatesv1.CertificateSigningRequestList
	err := s.cache.List(ctx, &csrs)
	for _, csr := range csrs.Items {
		if approver.Concerns(&csr) {
			err = errors.Join(err, approver.Approve(ctx, s.client, &csr, "KubectlApprove", "This CSR was approved during installation."))
		}
		if len(csr.Status.Certificate) == 0 {
			err = errors.Join(err, fmt.Errorf("CSR %s is not issued", csr.Name))
		}
	}
	return err
}

// healthy says what the cluster still lacks. It notes the initial nodes.
func (s *supervisor) healthy(ctx context.Context) error {
	var (
		nodes    corev1.NodeList
		pods     corev1.PodList
		machines machinev1.MachineList
		sets     machinev1.MachineSetList
		pools    mcfgv1.MachineConfigPoolList
	)
	err := errors.Join(s.cache.List(ctx, &nodes), s.cache.List(ctx, &pods), s.cache.List(ctx, &machines),
		s.cache.List(ctx, &sets), s.cache.List(ctx, &pools))
	lacks := func(format string, args ...any) { err = errors.Join(err, fmt.Errorf(format, args...)) }
	if want := 1 + s.settings.Workers; len(nodes.Items) != want {
		lacks("%d of %d nodes have registered", len(nodes.Items), want)
	}
	s.initialNodes = map[string]bool{}
	for _, node := range nodes.Items {
		_, s.initialNodes[node.Name] = node.Labels["node-role.kubernetes.io/"+mco.Worker]
		tainted := slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key != "node-role.kubernetes.io/"+mco.Master })
		if !kube.NodeReady(&node) || tainted {
			lacks("node %s is not ready (taints: %v)", node.Name, node.Spec.Taints)
		}
		// The daemon writes this at the end of its first sync, which would undo a test's cordon.
		if _, finished := node.Annotations[mco.Reason]; !finished {
			lacks("the machine-config daemon of %s has not finished", node.Name)
		}
	}
	for _, pod := range pods.Items {
		// A kubelet refuses a pod that the scheduler placed by a role label which it has yet to hear
		// of. The pod is replaced, and would stay Failed for ever.
		if pod.Status.Reason == "NodeAffinity" {
			err = errors.Join(err, s.client.Delete(ctx, &pod))
		}
		if pod.Status.Phase != corev1.PodRunning {
			lacks("pod %s is %s", pod.Name, pod.Status.Phase)
		}
	}
	for _, machine := range machines.Items {
		if phase := ptr.Deref(machine.Status.Phase, "new"); phase != machinev1.PhaseRunning {
			lacks("Machine %s is %s %s", machine.Name, phase, ptr.Deref(machine.Status.ErrorMessage, ""))
		}
	}
	for _, set := range sets.Items {
		if set.Status.AvailableReplicas != ptr.Deref(set.Spec.Replicas, 1) {
			lacks("MachineSet %s has %d available replicas", set.Name, set.Status.AvailableReplicas)
		}
	}
	ready := 0
	for _, pool := range pools.Items {
		if mco.Holds(&pool.Status, mcfgv1.MachineConfigPoolUpdated) {
			ready += int(pool.Status.ReadyMachineCount)
		}
	}
	if ready != len(nodes.Items) {
		lacks("%d nodes are in updated pools", ready)
	}
	return err
}

package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/nodelife/nodelife/hack/lab/internal/components/approver"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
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
	var nodes corev1.NodeList
	var pods corev1.PodList
	err := errors.Join(s.cache.List(ctx, &nodes), s.cache.List(ctx, &pods))
	lacks := func(format string, args ...any) { err = errors.Join(err, fmt.Errorf(format, args...)) }
	if want := 1 + s.settings.Workers; len(nodes.Items) != want {
		lacks("%d of %d nodes have registered", len(nodes.Items), want)
	}
	s.initialNodes = map[string]bool{}
	for _, node := range nodes.Items {
		_, isMaster := node.Labels["node-role.kubernetes.io/"+machineconfig.Master]
		s.initialNodes[node.Name] = !isMaster
		tainted := slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
			return t.Key != "node-role.kubernetes.io/"+machineconfig.Master
		})
		if !kube.NodeReady(&node) || tainted {
			lacks("node %s is not ready (taints: %v)", node.Name, node.Spec.Taints)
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
	if err != nil {
		return err // The components would only report the same nodes and pods.
	}
	for _, c := range s.components.Components {
		if lacking := c.Ready(ctx, s.cluster); lacking != nil {
			lacks("%s: %w", c.Name(), lacking)
		}
	}
	return err
}

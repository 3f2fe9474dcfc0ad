package pods

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/cluster"
)

// A pod that stopped the kubelet on starting could never be reported as started, so this one does it on being deleted.
const stopOnTerm = `trap 'chroot /host systemctl stop --no-block kubelet.service; exit' TERM; sleep 86400 & wait`

// StopKubelet stops a node's kubelet for good, and leaves its containers running. Nothing can
// reach the node afterwards, so it is only for one that is about to be destroyed. The pod
// that does it stays Terminating: the caller must Remove it later, also after an error.
func StopKubelet(ctx context.Context, space *Space, node string) (*corev1.Pod, error) {
	pod := space.OnHost("stop-kubelet", node, stopOnTerm)
	pod.Spec.TerminationGracePeriodSeconds = new(int64(30))
	_, err := space.Start(ctx, pod, nil)
	if err == nil {
		err = cluster.IgnoreNotFound(space.Cluster.Kube.CoreV1().Pods(space.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{}))
	}
	if err != nil {
		return pod, fmt.Errorf("stopping the kubelet on %s: %w", node, err)
	}
	return pod, nil
}

package live

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/state"
)

// runPods is each kubelet's work on its pods.
func (c *Cluster) runPods() {
	unfinished := func(pod *corev1.Pod) bool {
		return pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
	}
	for _, pod := range c.podsWhere(unfinished) {
		h := c.hostNamed(pod.Spec.NodeName)
		if h == nil || h.kubelet == nil || h.runs(pod) {
			continue
		}
		if node := c.Node(h.name); node == nil || !state.IsReady(node) || node.Status.NodeInfo.BootID != h.bootID {
			continue
		}
		var end *corev1.ContainerStateTerminated
		if pod.Status.Phase == corev1.PodRunning && pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
			end = &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "ContainerStatusUnknown"} // It ran in an earlier boot.
		} else {
			end = c.runScript(h, pod)
		}
		edit(c, Kubelet, pod, func(pod *corev1.Pod) { h.postPodStatus(pod, end) })
	}
}

// postPodStatus reports a pod's one container as running, or as having ended that way.
func (h *host) postPodStatus(pod *corev1.Pod, end *corev1.ContainerStateTerminated) {
	container := corev1.ContainerStatus{Name: pod.Spec.Containers[0].Name, ContainerID: h.containerID(pod), Ready: end == nil}
	container.State.Terminated = end
	switch {
	case end == nil:
		pod.Status.Phase = corev1.PodRunning
		container.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.Now()}
	case end.ExitCode == 0:
		pod.Status.Phase = corev1.PodSucceeded
	default:
		pod.Status.Phase = corev1.PodFailed
	}
	pod.Status.HostIP = h.ip
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{container}
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}, {Type: corev1.PodReady, Status: statusOf(container.Ready)},
	}
}

// containerID is the same for as long as the host keeps its boot.
func (h *host) containerID(pod *corev1.Pod) string {
	return "cri-o://" + strings.ReplaceAll(string(pod.UID)+h.bootID, "-", "")
}

// runs reports whether a pod's container is running in the host's present boot.
func (h *host) runs(pod *corev1.Pod) bool {
	containers := pod.Status.ContainerStatuses
	return pod.Status.Phase == corev1.PodRunning && len(containers) > 0 && containers[0].ContainerID == h.containerID(pod)
}

// kubelets serve logs and exec, for which they need their serving certificates.
type kubelets struct{ cluster *Cluster }

func (k kubelets) Log(pod *corev1.Pod) (string, error) {
	if err := k.dial(pod); err != nil {
		address := fmt.Sprintf("https://%s:10250/containerLogs/%s/%s", pod.Status.HostIP, pod.Namespace, pod.Name)
		return "", &url.Error{Op: "Get", URL: address, Err: err}
	}
	if scriptOf(pod).text == pods.Idle {
		return pods.Greeting + "\n", nil
	}
	return "", nil
}

func (k kubelets) Exec(pod *corev1.Pod, command []string) (string, error) {
	if err := k.dial(pod); err != nil {
		return "", fmt.Errorf("error dialing backend: %w", err)
	}
	if len(command) == 0 || command[0] != "echo" {
		k.cluster.t.Errorf("pod %s: this cluster cannot run the command %q", pod.Name, command)
		return "", nil
	}
	return strings.Join(command[1:], " ") + "\n", nil
}

func (k kubelets) dial(pod *corev1.Pod) error {
	k.cluster.mu.Lock()
	defer k.cluster.mu.Unlock()
	switch h := k.cluster.hostNamed(pod.Spec.NodeName); {
	case h == nil || h.kubelet == nil:
		return errors.New("connect: connection refused")
	case !h.serving.issued:
		return errors.New("remote error: tls: internal error")
	}
	return nil
}

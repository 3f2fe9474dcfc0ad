package pods

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/nodelife/nodelife/framework/internal/cluster"
)

// ServerTemplate returns the pod that the cluster's network diagnostics run on every node to
// answer HTTP, so its image needs no pull. It is nil where they are switched off.
func ServerTemplate(ctx context.Context, c *cluster.Connection) (*corev1.PodSpec, error) {
	daemons, err := c.Kube.AppsV1().DaemonSets("openshift-network-diagnostics").Get(ctx, "network-check-target", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the network diagnostics' DaemonSet: %w", err)
	}
	template := &daemons.Spec.Template.Spec
	if len(template.Containers[0].Ports) == 0 {
		return nil, errors.New("the network diagnostics' DaemonSet declares no port")
	}
	return template, nil
}

// Server is a NodePort Service with one ready pod behind it. The diagnostics' own Service would
// not do: it has a pod on every node, so one bad node would make all the others fail now and then.
type Server struct {
	Service *corev1.Service
	space   *Space
	pod     *corev1.Pod
}

// Serve starts a server on a node. The caller must Remove it, also after an error.
func (s *Space) Serve(ctx context.Context, template *corev1.PodSpec, node string) (*Server, error) {
	name, container := "server-"+rand.String(5), template.Containers[0].DeepCopy()
	labels := map[string]string{"app": name}
	port := intstr.FromInt32(container.Ports[0].ContainerPort)
	// The template's readiness probe has an initial delay of half a minute.
	container.ReadinessProbe = &corev1.Probe{
		ProbeHandler:   corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: port}},
		PeriodSeconds:  1,
		TimeoutSeconds: 10,
	}
	// A node whose CPU is all booked would reject a pod that asks for some.
	container.Resources = corev1.ResourceRequirements{}
	server := &Server{space: s, pod: s.OnPodNetwork("server", node, "")}
	pod := server.pod
	pod.Name = name
	pod.Labels = labels
	pod.Spec.Containers = []corev1.Container{*container}
	pod.Spec.Volumes = template.Volumes
	s.restrict(pod)

	core := s.Cluster.Kube.CoreV1()
	err := cluster.IgnoreExists(core.Services(s.Namespace).Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.ServiceSpec{
			Type: corev1.ServiceTypeNodePort, Selector: labels, Ports: []corev1.ServicePort{{Port: 80, TargetPort: port}},
			IPFamilyPolicy: new(corev1.IPFamilyPolicyPreferDualStack),
		},
	}, metav1.CreateOptions{}))
	if err == nil {
		server.Service, err = core.Services(s.Namespace).Get(ctx, name, metav1.GetOptions{})
	}
	if err != nil {
		return server, fmt.Errorf("creating Service %s: %w", name, err)
	}
	last, err := s.Start(ctx, pod, nil)
	if err != nil {
		return server, err
	}
	err = cluster.Until(ctx, core.Pods(s.Namespace), name, func(now *corev1.Pod) bool {
		last = now
		return now == nil || now.Status.Phase != corev1.PodRunning || IsServing(*now)
	})
	if err == nil && (last == nil || !IsServing(*last)) {
		err = errors.New("it ended")
	}
	if err != nil {
		return server, fmt.Errorf("waiting for pod %s on %s to listen: %w", name, node, err)
	}
	return server, nil
}

// IsServing reports whether a pod is Ready, and is not ending.
func IsServing(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}

// Node names the node that the server runs on.
func (s *Server) Node() string { return s.pod.Spec.NodeName }

// Disturbance says what somebody else has done to the server that would fail requests to it, or returns "".
// It also reports whether that is a NetworkPolicy.
func (s *Server) Disturbance(ctx context.Context) (detail string, byPolicy bool, err error) {
	kube := s.space.Cluster.Kube
	namespace := s.space.Namespace
	name := s.pod.Name
	pod, podErr := kube.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{})
	_, serviceErr := kube.CoreV1().Services(namespace).Get(ctx, name, metav1.GetOptions{})
	policies, policyErr := kube.NetworkingV1().NetworkPolicies(namespace).List(ctx, metav1.ListOptions{})
	switch err := errors.Join(cluster.IgnoreNotFound(podErr), cluster.IgnoreNotFound(serviceErr), policyErr); {
	case err != nil:
		return "", false, fmt.Errorf("checking on server %s: %w", name, err)
	case apierrors.IsNotFound(podErr) || pod.DeletionTimestamp != nil:
		return fmt.Sprintf("pod %s/%s was deleted or evicted", namespace, name), false, nil
	case pod.Status.Reason == "Evicted":
		return fmt.Sprintf("pod %s/%s was evicted: %s", namespace, name, pod.Status.Message), false, nil
	case apierrors.IsNotFound(serviceErr):
		return fmt.Sprintf("Service %s/%s was deleted", namespace, name), false, nil
	case len(policies.Items) > 0:
		return fmt.Sprintf("NetworkPolicy %s was added to namespace %s", policies.Items[0].Name, namespace), true, nil
	}
	return "", false, nil
}

// Remove deletes the server's pod and Service, and ignores any error. What is left goes with the namespace.
func (s *Server) Remove(ctx context.Context) {
	s.space.Remove(ctx, s.pod)
	_ = s.space.Cluster.Kube.CoreV1().Services(s.space.Namespace).Delete(ctx, s.pod.Name, metav1.DeleteOptions{})
}

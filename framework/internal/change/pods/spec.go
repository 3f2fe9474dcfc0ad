package pods

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
)

// Idle is a script that prints Greeting and then waits to be stopped.
const (
	Greeting = "nodelife is listening"
	Idle     = `trap 'exit 0' TERM; echo ` + Greeting + `; sleep 86400 & wait`
)

const containerName = "probe"

// base runs script in bash, with args as its positional parameters so that they are never read as code.
func (s *Space) base(purpose, script string, args []string) *corev1.Pod {
	command := slices.Concat([]string{"bash", "-c", script, purpose}, args)
	for i, word := range command {
		// The kubelet expands $(NAME) and $$ in a command; doubling each $ hands bash the text as it is.
		command[i] = strings.ReplaceAll(word, "$", "$$")
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: purpose + "-" + rand.String(5), Namespace: s.Namespace},
		Spec: corev1.PodSpec{
			RestartPolicy:                 corev1.RestartPolicyNever,
			AutomountServiceAccountToken:  new(false),
			EnableServiceLinks:            new(false),
			TerminationGracePeriodSeconds: new(int64(1)),
			Containers: []corev1.Container{{
				Name:                     containerName,
				Image:                    s.Image,
				ImagePullPolicy:          corev1.PullIfNotPresent,
				Command:                  command,
				TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			}},
		},
	}
}

func (s *Space) restrict(pod *corev1.Pod) {
	pod.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{
		RunAsUser:                &s.uid,
		RunAsNonRoot:             new(true),
		AllowPrivilegeEscalation: new(false),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
}

// pin bypasses the scheduler and the node's taints, which are not being asked about.
func pin(pod *corev1.Pod, node string) {
	pod.Spec.NodeName = node
	pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
}

// Unplaced is an unprivileged pod that says nothing of where it runs.
func (s *Space) Unplaced(purpose, script string, args ...string) *corev1.Pod {
	pod := s.base(purpose, script, args)
	s.restrict(pod)
	return pod
}

// Ordinary is an unprivileged pod that the scheduler has to place on the node. It tolerates the taints with those keys.
func (s *Space) Ordinary(purpose string, node *corev1.Node, tolerated []string, script string, args ...string) *corev1.Pod {
	pod := s.Unplaced(purpose, script, args...)
	pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchFields: []corev1.NodeSelectorRequirement{
				{Key: "metadata.name", Operator: corev1.NodeSelectorOpIn, Values: []string{node.Name}},
			},
		}}},
	}}
	for _, key := range tolerated {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
	}
	return pod
}

// OnPodNetwork is an unprivileged pod that runs on the node even if that is tainted or cordoned.
func (s *Space) OnPodNetwork(purpose, node, script string, args ...string) *corev1.Pod {
	pod := s.Unplaced(purpose, script, args...)
	pin(pod, node)
	return pod
}

// OnHostNetwork is the same in the node's own network.
func (s *Space) OnHostNetwork(purpose, node, script string, args ...string) *corev1.Pod {
	pod := s.OnPodNetwork(purpose, node, script, args...)
	pod.Spec.HostNetwork = true
	return pod
}

// OnHost is a privileged pod with the node's root at /host, as oc debug makes it.
func (s *Space) OnHost(purpose, node, script string, args ...string) *corev1.Pod {
	pod := s.base(purpose, script, args)
	pin(pod, node)
	pod.Spec.HostNetwork, pod.Spec.HostPID = true, true
	pod.Spec.Volumes = []corev1.Volume{{Name: "host", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/"}}}}
	container := &pod.Spec.Containers[0]
	container.SecurityContext = &corev1.SecurityContext{Privileged: new(true), RunAsUser: new(int64(0))}
	container.VolumeMounts = []corev1.VolumeMount{{Name: "host", MountPath: "/host"}}
	return pod
}

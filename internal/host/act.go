package host

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/internal/pods"
)

// Action is a script that takes the kubelet away for a while.
type Action string

// The actions.
const (
	Reboot         Action = "systemctl reboot"
	RestartKubelet Action = "systemctl restart kubelet.service"
	// DropServingCertificate leaves the client certificate beside it alone: nothing would approve another.
	DropServingCertificate Action = "rm -f /var/lib/kubelet/pki/kubelet-server-*.pem\n" + RestartKubelet
)

// ActsWithin is how soon a unit carries out its action, whatever becomes of the pod that started it.
const ActsWithin = 70 * time.Second

// The pod that starts an action can report only through the kubelet, so the action waits until
// that pod has been deleted, or until its owner has evidently died.
const onceReleased = `while [[ -d /var/lib/kubelet/pods/$POD ]] && ((SECONDS < 60)); do sleep 0.5; done
`

const readInvocation = `set -e
chroot /host systemctl show --property=InvocationID --value kubelet.service >/dev/termination-log
`

const act = readInvocation + `chroot /host systemd-run --quiet --collect --unit="$1" --setenv=SCRIPT="$2" --setenv=POD="$POD" /bin/bash -c '${SCRIPT}'`

// Act has a transient unit carry out an action in a moment, which Disarm can still prevent.
// It returns the ID that systemd gave to the kubelet that runs until then.
func Act(ctx context.Context, space *pods.Space, node, unit string, action Action) (invocation string, err error) {
	pod := space.OnHost(ArmingPurpose, node, act, unit, onceReleased+string(action))
	pod.Spec.Containers[0].Env = []corev1.EnvVar{{
		Name: "POD", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.uid"}},
	}}
	output, err := space.Run(ctx, pod, nil)
	if err != nil {
		return "", fmt.Errorf("starting unit %s on %s: %w", unit, node, err)
	}
	return strings.TrimSpace(output), nil
}

// KubeletInvocation returns the ID that systemd gave to the kubelet when it last started it.
func KubeletInvocation(ctx context.Context, space *pods.Space, node string) (string, error) {
	output, err := space.Run(ctx, space.OnHost("invocation", node, readInvocation), nil)
	return strings.TrimSpace(output), err
}

// ReadFile returns the content of a small file on the host, or "" if there is none.
func ReadFile(ctx context.Context, space *pods.Space, node, path string) (string, error) {
	return space.Run(ctx, space.OnHost("read", node, `[[ ! -e /host$1 ]] || cat "/host$1" >/dev/termination-log`, path), nil)
}

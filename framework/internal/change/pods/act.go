package pods

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Action is a script that takes the kubelet away for a while.
type Action string

// The actions.
const (
	Reboot         Action = "systemctl reboot"
	RestartKubelet Action = "systemctl restart kubelet.service"
)

// ActsWithin is how soon a unit carries out its action, whatever becomes of the pod that started it.
const ActsWithin = 70 * time.Second

// The pod that starts an action can report only through the kubelet, so the action waits until
// that pod has been deleted, or until its owner has evidently died.
const onceReleased = `while [[ -d /var/lib/kubelet/pods/$POD ]] && ((SECONDS < 60)); do sleep 0.5; done
`

const act = `chroot /host systemd-run --quiet --collect --unit="$1" --setenv=SCRIPT="$2" --setenv=POD="$POD" /bin/bash -c '${SCRIPT}'`

// Act has a transient unit carry out an action in a moment, which Disarm can still prevent.
func Act(ctx context.Context, space *Space, node, unit string, action Action) error {
	pod := space.OnHost(ArmingPurpose, node, act, unit, onceReleased+string(action))
	pod.Spec.Containers[0].Env = []corev1.EnvVar{{
		Name: "POD", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.uid"}},
	}}
	if _, err := space.Run(ctx, pod, nil); err != nil {
		return fmt.Errorf("starting unit %s on %s: %w", unit, node, err)
	}
	return nil
}

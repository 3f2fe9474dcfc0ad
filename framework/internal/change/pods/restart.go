package pods

import (
	"context"
	_ "embed"
	"fmt"
	"strconv"
	"time"
)

const (
	// restartDeadline is when an armed restart happens even if the Node was never seen to go.
	restartDeadline = 5 * time.Minute
	// SpentAfter is when an armed restart has certainly happened.
	SpentAfter = restartDeadline + 3*time.Minute
	// DeleteWithin is how soon after arming a Node must be deleted, so that even a restart at the
	// deadline comes after its pods were collected.
	DeleteWithin = restartDeadline - 2*time.Minute
)

// ArmingPurpose starts the name of each pod that puts a unit on a host.
const ArmingPurpose = "arm"

//go:embed restart-once-forgotten.sh
var restartScript string

// The script goes in as a variable because systemd would expand its dollars on a command line.
const arm = `set -e
chroot /host systemd-run --quiet --collect --unit="$1" --setenv=SCRIPT="$2" --setenv=NODE="$3" --setenv=DEADLINE="$4" \
	/bin/bash -c '${SCRIPT}'
chroot /host systemctl is-active "$1"`

const disarm = `set -e
if chroot /host systemctl is-active --quiet "$1"; then chroot /host systemctl stop "$1"; fi`

// ArmRestart starts a transient unit that restarts the kubelet once the cluster has forgotten
// the node. It has to be on the host beforehand: nothing reaches a node whose Node is gone.
func ArmRestart(ctx context.Context, space *Space, node, unit string) error {
	deadline := strconv.Itoa(int(restartDeadline.Seconds()))
	if _, err := space.Run(ctx, space.OnHost(ArmingPurpose, node, arm, unit, restartScript, node, deadline), nil); err != nil {
		return fmt.Errorf("arming a kubelet restart on %s: %w", node, err)
	}
	return nil
}

// Disarm stops that unit if it is still waiting.
func Disarm(ctx context.Context, space *Space, node, unit string) error {
	// A run that was killed may have left the arming pod on its way.
	if err := space.AwaitEnded(ctx, ArmingPurpose); err != nil {
		return fmt.Errorf("disarming the kubelet restart on %s: %w", node, err)
	}
	if _, err := space.Run(ctx, space.OnHost("disarm", node, disarm, unit), nil); err != nil {
		return fmt.Errorf("disarming the kubelet restart on %s: %w", node, err)
	}
	return nil
}

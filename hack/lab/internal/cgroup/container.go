package cgroup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// leaf takes a container's own processes. It stays when a lab goes, as they do.
const leaf = mount + "/init"

// vacateRoot makes the root of a container's version 2 hierarchy fit to have groups below it.
//
// Only the machine's own root may both hold processes and give controllers to its children. So the container's
// processes move to a leaf. A later docker exec or podman exec finds the root closed, and joins the group of
// the container's first process. Several labs may do all this at once.
func vacateRoot(ctx context.Context) error {
	// The machine's own root is the one group that has no type.
	if _, err := os.Stat(mount + "/cgroup.type"); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// A process may fork or enter while the others move. None can enter once the controllers are on.
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		if err := moveToLeaf(); err != nil {
			return false, err
		}
		err := enableControllers()
		if errors.Is(err, syscall.EBUSY) {
			return false, nil
		}
		return true, err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%s/cgroup.procs still lists processes, such as those of another process namespace: %w", mount, err)
	}
	return err
}

func moveToLeaf() error {
	processes, err := os.ReadFile(mount + "/cgroup.procs")
	if err != nil {
		return err
	}
	for pid := range strings.FieldsSeq(string(processes)) {
		if err := os.MkdirAll(leaf, 0o755); err != nil {
			return err
		}
		err := os.WriteFile(filepath.Join(leaf, "cgroup.procs"), []byte(pid), 0)
		if err != nil && !errors.Is(err, syscall.ESRCH) {
			return fmt.Errorf("moving process %s: %w", pid, err)
		}
	}
	return nil
}

// enableControllers turns on all or none. runc would settle for those that a group with processes may have,
// which makes the root threaded, and every group below it unusable.
func enableControllers() error {
	available, err := os.ReadFile(mount + "/cgroup.controllers")
	if err != nil {
		return err
	}
	var request []byte
	for controller := range strings.FieldsSeq(string(available)) {
		request = fmt.Appendf(request, "+%s ", controller)
	}
	return os.WriteFile(mount+"/cgroup.subtree_control", request, 0)
}

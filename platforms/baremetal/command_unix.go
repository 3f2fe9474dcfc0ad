//go:build unix

package baremetal

import (
	"os/exec"
	"syscall"
)

// endWithChildren makes a cancelled command take along what it started,
// which could otherwise power a host on after cleanup has powered it off.
func endWithChildren(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}

//go:build !unix

package baremetal

import "os/exec"

// endWithChildren leaves the default, which ends only the shell: there are no process groups here.
func endWithChildren(*exec.Cmd) {}

package pods

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/nodelife/nodelife/framework/check"
)

// inHostRoot exits 0 whatever the script does, so a failed pod means that the script never ran to its end.
// A failed script's exit status goes last in the termination log, as the kubelet keeps the end of a log that is too long.
const inHostRoot = `command -v chroot >/dev/null || exit 127
chroot /host /bin/bash -c : || exit
chroot /host /bin/bash -c "$1" >/dev/termination-log 2>/dev/shm/stderr && exit
status=$?
stderr=$(</dev/shm/stderr)
printf '\nnodelife: exit status %d\n%s' "$status" "${stderr:0:300}" >>/dev/termination-log`

var failedScript = regexp.MustCompile(`(?s)^(.*)\nnodelife: exit status (\d{1,3})\n(.*)$`)

// RunOnHost runs a script in the host's own file system, and returns as much of its output as a pod's status holds.
// That way is open even where the kubelet has no serving certificate, and so no log can be read.
// If the script exits non-zero, its output comes with a [*check.ScriptError]. Any other error is the pod's.
func RunOnHost(ctx context.Context, space *Space, node, script string) (string, error) {
	message, err := space.Run(ctx, space.OnHost("on-host", node, inHostRoot, script), nil)
	if err != nil {
		return "", err
	}
	return outputOf(message)
}

func outputOf(terminationLog string) (string, error) {
	parts := failedScript.FindStringSubmatch(terminationLog)
	if parts == nil {
		return terminationLog, nil
	}
	status, _ := strconv.Atoi(parts[2]) // The pattern admits only digits.
	return parts[1], &check.ScriptError{Status: status, Output: parts[1], Stderr: strings.TrimSpace(parts[3])}
}

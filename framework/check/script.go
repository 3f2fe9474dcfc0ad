package check

import (
	"fmt"
	"strings"
)

// ScriptError says that a script ran on a host and exited non-zero. That is an answer from the host, which a pod that could not run is not.
type ScriptError struct {
	Status int
	// Output is up to 4 KB of its standard output, and Stderr is the start of its standard error.
	Output, Stderr string
}

func (e *ScriptError) Error() string {
	message := fmt.Sprintf("the script exited with status %d", e.Status)
	if printed := strings.TrimSpace(strings.TrimSpace(e.Output) + "\n" + e.Stderr); printed != "" {
		message += "\n\n  " + strings.ReplaceAll(printed, "\n", "\n  ")
	}
	return message
}

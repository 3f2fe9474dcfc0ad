// Package setting reads the user's settings and builds the errors that name them.
package setting

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/nodelife/nodelife/framework/platform"
)

// Missing reports that nothing was configured.
func Missing(name, format string, args ...any) error {
	return &platform.SettingError{Setting: name, Missing: true, Err: fmt.Errorf(format, args...)}
}

// Wrong reports that what was configured does not work.
func Wrong(name, format string, args ...any) error {
	return &platform.SettingError{Setting: name, Err: fmt.Errorf(format, args...)}
}

// Bool reads a switch, which is off unless set.
func Bool(getenv func(string) string, name string) (bool, error) {
	switch value := strings.TrimSpace(getenv(name)); strings.ToLower(value) {
	case "", "0", "false", "no", "off":
		return false, nil
	case "1", "true", "yes", "on":
		return true, nil
	default:
		return false, Wrong(name, "%q is neither true nor false", value)
	}
}

// Count reads a whole number above zero.
func Count(getenv func(string) string, name string, fallback int32) (int32, error) {
	value := strings.TrimSpace(getenv(name))
	if value == "" {
		return fallback, nil
	}
	n, err := strconv.ParseInt(value, 10, 32)
	if err != nil || n <= 0 {
		return 0, Wrong(name, "%q is not a whole number above zero", value)
	}
	return int32(n), nil
}

// List reads values that are separated by commas or white space.
func List(getenv func(string) string, name string) []string {
	return strings.Fields(strings.ReplaceAll(getenv(name), ",", " "))
}

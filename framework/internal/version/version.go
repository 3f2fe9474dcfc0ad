// Package version says which build of nodelife this is.
package version

import "runtime/debug"

// stamp is set by the linker in release builds.
var stamp string

// String returns the stamped version, else the module's, else "devel".
func String() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// Setting returns one of the build's settings, such as vcs.revision, or "".
func Setting(key string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == key {
				return setting.Value
			}
		}
	}
	return ""
}

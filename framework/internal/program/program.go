// Package program says what the user calls this binary, so that each command that it prints can be typed.
package program

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// pluginFile matches the file name of a plugin of oc or kubectl, and of the program that completes a plugin's arguments.
var pluginFile = regexp.MustCompile(`^(oc|kubectl)(_complete)?-(.+)$`)

// Name is for help and hints: "nodelife", or "oc nodelife" if the binary's file is named oc-nodelife.
func Name() string {
	if words := pluginWords(); words != nil {
		return strings.Join(words, " ")
	}
	return "nodelife"
}

// Words starts a command line that runs this very binary again.
func Words() []string {
	typed := os.Args[0]
	// An absolute path is another program's doing, and means nothing on another machine.
	if filepath.IsAbs(typed) {
		typed = filepath.Base(typed)
	}
	// A plugin that was run by a relative path may not be on the PATH, where oc looks for it.
	if words := pluginWords(); words != nil && typed == filepath.Base(typed) {
		return words
	}
	return []string{typed}
}

// Completes reports whether oc has started this binary as oc_complete-nodelife, to complete the plugin's arguments.
func Completes() bool {
	match := pluginFile.FindStringSubmatch(filepath.Base(os.Args[0]))
	return match != nil && match[2] != ""
}

// pluginWords returns the command that runs this binary as a plugin, or nil.
// In the file's name a hyphen parts two words, and an underscore stands for a hyphen.
func pluginWords() []string {
	match := pluginFile.FindStringSubmatch(filepath.Base(os.Args[0]))
	if match == nil {
		return nil
	}
	words := []string{match[1]}
	for word := range strings.SplitSeq(match[3], "-") {
		words = append(words, strings.ReplaceAll(word, "_", "-"))
	}
	return words
}

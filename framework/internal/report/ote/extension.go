// Package ote speaks the OpenShift Tests Extension protocol, through which openshift-tests
// lists and runs another binary's tests. It holds the shapes and their writers, not the commands.
package ote

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/internal/version"
)

// APIVersion is the version of the protocol.
const APIVersion = "v1.1"

// ArtifactDirVariable names the directory, perhaps not yet created, that openshift-tests gives an extension.
const ArtifactDirVariable = "EXTENSION_ARTIFACT_DIR"

// DefaultComponent is the default of the protocol's --component flag.
const DefaultComponent = "default"

// The suites.
const (
	SuiteAll      = "nodelife/all"
	suiteHarmless = "nodelife/harmless"
)

// Test is a scenario as the protocol sees it.
type Test struct {
	// Name is the full test name.
	Name   string
	Labels []string
	// Timeout is the most that the test may take, and Duration what it usually does.
	Timeout, Duration time.Duration
	Disruptive        bool
	// OnRequest keeps it out of every suite, so that it runs only by its name.
	OnRequest bool
	// Platforms are those on which it can run, of aws, azure, vsphere and baremetal. None means any.
	Platforms []string
}

type component struct {
	Product string `json:"product"`
	Type    string `json:"type"`
	Name    string `json:"name"`
}

var self = component{Product: "openshift", Type: "external", Name: "nodelife"}

func (c component) String() string { return c.Product + ":" + c.Type + ":" + c.Name }

type source struct {
	Commit       string `json:"commit"`
	BuildDate    string `json:"build_date"`
	GitTreeState string `json:"git_tree_state"`
}

type suite struct {
	Name             string   `json:"name"`
	Description      string   `json:"description"`
	Qualifiers       []string `json:"qualifiers"`
	Parallelism      int      `json:"parallelism"`
	ClusterStability string   `json:"clusterStability"`
	// TestTimeout is in nanoseconds.
	TestTimeout time.Duration `json:"testTimeout,omitempty"`

	tests []Test
}

// suites have no parents, so that registering the extension adds no disruption to a conformance suite.
func suites(tests []Test) []suite {
	ours := fmt.Sprintf("source == %q", self)
	if onRequest := func(t Test) bool { return t.OnRequest }; slices.ContainsFunc(tests, onRequest) {
		ours, tests = ours+` && !labels.exists(l, l == "on-request")`, slices.DeleteFunc(slices.Clone(tests), onRequest)
	}
	all := []suite{{
		Name: SuiteAll,
		Description: "Every node lifecycle scenario, apart from those that run on request. " +
			"Those that add or disturb a node need NODELIFE_ALLOW_DISRUPTION=true.",
		Qualifiers:       []string{ours},
		ClusterStability: "Disruptive",
		tests:            tests,
	}, {
		Name:             suiteHarmless,
		Description:      "The node lifecycle scenarios that neither add nor disturb a node.",
		Qualifiers:       []string{fmt.Sprintf("%s && !labels.exists(l, l == %q)", ours, disruptiveLabel)},
		ClusterStability: "Stable",
		tests:            slices.DeleteFunc(slices.Clone(tests), func(t Test) bool { return t.Disruptive }),
	}}
	for i := range all {
		all[i].Parallelism = 1
		for _, t := range all[i].tests {
			all[i].TestTimeout = max(all[i].TestTimeout, t.Timeout)
		}
	}
	return all
}

// InSuite returns the tests of the named suite, or all of them if the name is empty.
func InSuite(name string, tests []Test) ([]Test, error) {
	if name == "" {
		return tests, nil
	}
	var names []string
	for _, s := range suites(tests) {
		if s.Name == name {
			return s.tests, nil
		}
		names = append(names, s.Name)
	}
	return nil, fmt.Errorf("unknown suite %q: the suites are %s", name, strings.Join(names, ", "))
}

// CheckComponent refuses a --component that is not this extension.
func CheckComponent(name string) error {
	if name != DefaultComponent && name != self.String() {
		return fmt.Errorf("unknown component %q: the only one is %s", name, self)
	}
	return nil
}

// WriteInfo answers "info".
func WriteInfo(w io.Writer, tests []Test) error {
	return writeIndented(w, struct {
		APIVersion string     `json:"apiVersion"`
		Source     source     `json:"source"`
		Component  component  `json:"component"`
		Suites     []suite    `json:"suites"`
		Images     []struct{} `json:"images"`
	}{APIVersion, builtFrom(), self, suites(tests), []struct{}{}})
}

// WriteSuites answers "list suites".
func WriteSuites(w io.Writer, format Format, tests []Test) error {
	return writeList(w, format, suites(tests), func(s suite) string { return s.Name })
}

// WriteComponents answers "list components".
func WriteComponents(w io.Writer, format Format) error {
	return writeList(w, format, []component{self}, component.String)
}

// WriteImages answers "images". There are none to mirror: pods use an image that every node has.
func WriteImages(w io.Writer) error {
	return writeIndented(w, []struct{}{})
}

// builtFrom reports the commit's time as the build date, which keeps builds reproducible.
func builtFrom() source {
	return source{
		Commit:       version.Setting("vcs.revision"),
		BuildDate:    version.Setting("vcs.time"),
		GitTreeState: map[string]string{"true": "dirty", "false": "clean"}[version.Setting("vcs.modified")],
	}
}

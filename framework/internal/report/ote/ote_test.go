package ote

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
)

var tests = []Test{
	{Name: "harmless", Timeout: time.Minute},
	{
		Name:       "cloud",
		Labels:     []string{"csr"},
		Timeout:    time.Hour,
		Duration:   10 * time.Minute,
		Disruptive: true,
		Platforms:  []string{"aws", "azure"},
	},
	{Name: "metal", Disruptive: true, Platforms: []string{"baremetal"}},
}

func output(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var buf bytes.Buffer
	if err := write(&buf); err != nil {
		t.Fatal(err)
	}
	return buf.String()
}

func names(t *testing.T, tests []Test) string {
	t.Helper()
	return strings.Join(strings.Fields(output(t, func(w io.Writer) error { return WriteTests(w, Names, tests, "") })), " ")
}

func TestListShape(t *testing.T) {
	const want = `{"name":"harmless","labels":{},"resources":{"isolation":{"conflict":["nodelife"]},"timeout":"1m0s"},` +
		`"source":"openshift:external:nodelife","lifecycle":"blocking","environmentSelector":{}}` + "\n" +
		`{"name":"cloud","labels":{"Disruptive":{},"csr":{}},` +
		`"resources":{"isolation":{"conflict":["nodelife"]},"duration":"10m0s","timeout":"1h0m0s"},` +
		`"source":"openshift:external:nodelife","lifecycle":"blocking","environmentSelector":{` +
		`"include":"platform==\"aws\" || platform==\"azure\"",` +
		`"exclude":"topology==\"HighlyAvailableArbiter\" || topology==\"DualReplica\" || topology==\"External\""}}` + "\n"
	if got := output(t, func(w io.Writer) error { return WriteTests(w, JSONL, tests[:2], "") }); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
	if got := output(t, func(w io.Writer) error { return WriteTests(w, JSON, nil, "") }) + output(t, WriteImages); got != "[]\n[]\n" {
		t.Errorf("no tests and no images are %q", got)
	}
	if err := WriteTests(io.Discard, "yaml", nil, ""); err == nil {
		t.Error("an unknown format was accepted")
	}
}

func TestInfoShape(t *testing.T) {
	var info map[string]json.RawMessage
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(output(t, func(w io.Writer) error { return WriteInfo(w, tests) }))); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(compact.Bytes(), &info); err != nil {
		t.Fatal(err)
	}
	for key, parts := range map[string][]string{
		"apiVersion": {`"v1.1"`},
		"component":  {`{"product":"openshift","type":"external","name":"nodelife"}`},
		"source":     {`"commit":`, `"build_date":`, `"git_tree_state":`},
		"images":     {`[]`},
		"suites": {
			`"qualifiers":["source == \"openshift:external:nodelife\""],"parallelism":1,` +
				`"clusterStability":"Disruptive","testTimeout":3600000000000}`,
			`&& !labels.exists(l, l == \"Disruptive\")"],"parallelism":1,"clusterStability":"Stable","testTimeout":60000000000}`,
		},
	} {
		for _, part := range parts {
			if !strings.Contains(string(info[key]), part) {
				t.Errorf("%s lacks %s: %s", key, part, info[key])
			}
		}
	}
}

func TestSuitesAndComponents(t *testing.T) {
	for suite, want := range map[string]string{"": "harmless cloud metal", SuiteAll: "harmless cloud metal", suiteHarmless: "harmless"} {
		if got, err := InSuite(suite, tests); err != nil || names(t, got) != want {
			t.Errorf("suite %q has %v, %v", suite, got, err)
		}
	}
	if _, err := InSuite("all", tests); err == nil || !strings.Contains(err.Error(), SuiteAll) {
		t.Errorf("an unknown suite gave %v", err)
	}
	if got := output(t, func(w io.Writer) error { return WriteSuites(w, Names, tests) }); got != "nodelife/all\nnodelife/harmless\n" {
		t.Errorf("the suites are %q", got)
	}
	listed := strings.TrimSpace(output(t, func(w io.Writer) error { return WriteComponents(w, Names) }))
	if CheckComponent(listed) != nil || CheckComponent("default") != nil || CheckComponent("other") == nil {
		t.Errorf("only %q and default are components", listed)
	}
}

func TestEnvironment(t *testing.T) {
	// As openshift-tests sends them: some repeated, some empty.
	others := strings.Fields(`--network=OVNKubernetes --network-stack=ipv4 --architecture=amd64 --upgrade=None
		--version=4.22.0-0.nightly --external-connectivity=Direct --optional-capability=MachineAPI
		--optional-capability=Build --api-group= --api-group=apps --feature-gate=A --fact=k=v`)
	for args, want := range map[string]string{
		"--platform=": "harmless cloud metal",
		"--platform=aws --topology=HighlyAvailable": "harmless cloud",
		"--platform=Azure":                          "harmless cloud",
		"--platform=gce":                            "harmless",
		"--platform=metal":                          "harmless metal",
		"--platform=skeleton":                       "harmless metal",
		"--platform=aws --topology=External":        "harmless",
	} {
		var env Environment
		flags := pflag.NewFlagSet("list", pflag.ContinueOnError)
		env.Bind(flags)
		if err := flags.Parse(slices.Concat(others, strings.Fields(args))); err != nil {
			t.Fatal(err)
		}
		if got := names(t, env.Filter(tests)); got != want {
			t.Errorf("%s lists %q, want %q", args, got, want)
		}
	}
}

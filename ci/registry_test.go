package ci

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"
)

const registryRoot = "step-registry"

// These types hold the part of ci-operator's schema that we use. Any other key fails to load.
type (
	ref struct {
		As, From, CLI, Commands, Timeout, Documentation string
		GracePeriod                                     string                                 `json:"grace_period"`
		FromImage                                       *struct{ Namespace, Name, Tag string } `json:"from_image"`
		Resources                                       struct{ Requests map[string]string }
		Dependencies                                    []struct{ Name, Env string }
		Env                                             []parameter
	}
	parameter struct {
		Name, Documentation string
		Default             *string
	}
	step     struct{ Ref, Chain string }
	workflow struct {
		As, Documentation string
		Steps             struct {
			Env, Dependencies map[string]string
			BestEffort        bool `json:"allow_best_effort_post_steps"`
			Observers         struct{ Enable []string }
			Pre, Test, Post   []step
		}
	}
	registry struct {
		refs      map[string]ref
		scripts   map[string]string
		workflows map[string]workflow
	}
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func readStrict[T any](t *testing.T, path string) (v T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(read(t, path)), &v); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return v
}

// loadRegistry fails the test on any file that ci-operator's loader would refuse.
func loadRegistry(t *testing.T) registry {
	t.Helper()
	r := registry{map[string]ref{}, map[string]string{}, map[string]workflow{}}
	err := fs.WalkDir(os.DirFS(registryRoot), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || d.Name() == "OWNERS" || strings.HasSuffix(name, ".md") {
			return err
		}
		path := filepath.Join(registryRoot, name)
		prefix := strings.ReplaceAll(filepath.Dir(name), "/", "-")
		as := prefix
		switch d.Name() {
		case prefix + "-ref.yaml":
			r.refs[prefix] = readStrict[struct{ Ref ref }](t, path).Ref
			as = r.refs[prefix].As
		case prefix + "-workflow.yaml":
			r.workflows[prefix] = readStrict[struct{ Workflow workflow }](t, path).Workflow
			as = r.workflows[prefix].As
		case prefix + "-commands.sh":
			r.scripts[prefix] = read(t, path)
		default:
			t.Errorf("%s: a file here is named %s-ref.yaml, -commands.sh or -workflow.yaml", path, prefix)
		}
		if as != prefix {
			t.Errorf("%s: as is %q, and must be %q", path, as, prefix)
		}
		owners := filepath.Join(filepath.Dir(path), "OWNERS")
		if len(readStrict[struct{ Approvers, Reviewers []string }](t, owners).Approvers) == 0 {
			t.Errorf("%s has no approvers", owners)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r ref) declares(name string) bool {
	return slices.ContainsFunc(r.Env, func(p parameter) bool { return p.Name == name })
}

func parseDuration(t *testing.T, text string) time.Duration {
	t.Helper()
	d, err := time.ParseDuration(text)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestRefs(t *testing.T) {
	r := loadRegistry(t)
	if len(r.refs) != 5 || len(r.scripts) != 5 {
		t.Fatalf("found %d refs and %d scripts, want the run, upgrade, extension, metal-image and cleanup steps",
			len(r.refs), len(r.scripts))
	}
	for name, ref := range r.refs {
		hasOneImage := (ref.From == "") != (ref.FromImage == nil)
		if ref.Commands != name+"-commands.sh" || !hasOneImage || ref.Documentation == "" || len(ref.Resources.Requests) == 0 {
			t.Errorf("%s needs its own commands, one image, documentation and resource requests: %+v", name, ref)
		}
		if regexp.MustCompile(`(?m)^(exec )?nodelife `).MatchString(r.scripts[name]) && ref.From != "nodelife" {
			t.Errorf("%s runs nodelife, which its image lacks", name)
		}
		if parseDuration(t, ref.Timeout) <= parseDuration(t, ref.GracePeriod) {
			t.Errorf("%s: the timeout is no longer than the grace period", name)
		}
		for _, p := range ref.Env {
			if p.Default == nil || p.Documentation == "" {
				t.Errorf("%s: %s needs documentation, and a default or every job must set it", name, p.Name)
			}
		}
		// A job's variable reaches a step only if the step declares it.
		for _, m := range regexp.MustCompile(`\$\{((?:NODELIFE|ADDITIONAL|SHARD|AUX)_\w+):-`).FindAllStringSubmatch(r.scripts[name], -1) {
			if !ref.declares(m[1]) {
				t.Errorf("%s reads %s without declaring it", name, m[1])
			}
		}
	}
	// An aborted job has an hour for all that follows, and deprovisioning needs its share.
	afterAbort := parseDuration(t, r.refs["nodelife-run"].GracePeriod) + parseDuration(t, r.refs["nodelife-cleanup"].Timeout)
	if afterAbort > 40*time.Minute {
		t.Errorf("after an abort our steps may take %s", afterAbort)
	}
}

func TestTheStepsHaveTheSameSettings(t *testing.T) {
	r := loadRegistry(t)
	block := regexp.MustCompile(`(?s)# BEGIN settings.*# END settings`)
	for _, other := range []string{"nodelife-cleanup", "nodelife-extension"} {
		if run := block.FindString(r.scripts["nodelife-run"]); run == "" || run != block.FindString(r.scripts[other]) {
			t.Errorf("the settings blocks of nodelife-run and %s differ", other)
		}
	}
}

func TestWorkflows(t *testing.T) {
	r := loadRegistry(t)
	for platform, own := range map[string]string{
		"aws": "machineset-public-ip", "azure": "machineset-public-ip",
		"vsphere-ipi": "machineset-scale", "vsphere-upi": "vsphere-upi-worker",
		"metal-ipi": "baremetal-worker", "metal-upi": "baremetal-worker",
	} {
		required := strings.Split(r.workflows["nodelife-"+platform].Steps.Env["NODELIFE_REQUIRE"], ",")
		for _, id := range []string{"host-network-api", "node-reregister", own} {
			if !slices.Contains(required, id) {
				t.Errorf("no workflow for %s requires %s", platform, id)
			}
		}
	}
	for name, w := range r.workflows {
		s := w.Steps
		if w.Documentation == "" || len(s.Pre) == 0 || len(s.Test) == 0 || s.Test[len(s.Test)-1].Ref != "nodelife-run" {
			t.Errorf("%s needs documentation, an install and the run step: %+v", name, w)
		}
		if len(s.Post) < 2 || s.Post[0].Ref != "nodelife-cleanup" || !strings.HasSuffix(s.Post[len(s.Post)-1].Chain, "-post") {
			t.Errorf("%s must clean up and then deprovision: %+v", name, s.Post)
		}
		// Without best effort, a gather step that fails would fail the job. Unless it is informing, a new suite would gate payloads.
		if !s.BestEffort || s.Env["NODELIFE_LIFECYCLE"] != "informing" || !slices.Contains(s.Observers.Enable, "observers-resource-watch") {
			t.Errorf("%s must allow best-effort post steps, start as informing and have the observer", name)
		}
		checkDeclared(t, r, name, s.Env)
	}
}

func checkDeclared(t *testing.T, r registry, owner string, env map[string]string) {
	t.Helper()
	for name := range env {
		if strings.HasPrefix(name, "NODELIFE_") && !r.refs["nodelife-run"].declares(name) {
			t.Errorf("%s sets %s, which the run step does not declare", owner, name)
		}
	}
}

func TestJobs(t *testing.T) {
	r := loadRegistry(t)
	var config struct {
		Releases struct {
			Latest struct{ Candidate struct{ Stream string } }
		}
		Tests []struct {
			As, Cron string
			Steps    struct {
				Profile  string `json:"cluster_profile"`
				Workflow string
				Env      map[string]string
				Post     []step
			}
		}
	}
	if err := yaml.Unmarshal([]byte(read(t, "jobs/nodelife-nodelife-main__nightly-4.22.yaml")), &config); err != nil {
		t.Fatal(err)
	}
	if config.Releases.Latest.Candidate.Stream != "nightly" {
		t.Error("the jobs do not test a nightly payload")
	}
	valid := regexp.MustCompile(`^[a-z][a-z0-9-]{0,59}[a-z0-9]$`)
	// Sippy hides or excludes -disruptive and -recovery, e2e is kept for openshift-tests suites, and Prowgen names shards -1of2.
	reserved := regexp.MustCompile(`-disruptive|-recovery|e2e|-\d+of\d+$`)
	// ci-operator refuses a member of a profile set in the set's place.
	inASet := regexp.MustCompile(`^(aws|azure4?|gcp)(-\d)?$`)
	names, used := map[string]bool{}, map[string]bool{}
	for _, job := range config.Tests {
		if !valid.MatchString(job.As) || reserved.MatchString(job.As) || names[job.As] {
			t.Errorf("%q is not a usable and unique job name", job.As)
		}
		// Sippy takes the platform and the installer from the name.
		if !strings.Contains(job.As, strings.TrimSuffix(strings.TrimPrefix(job.Steps.Workflow, "nodelife"), "-ipi")) {
			t.Errorf("%s does not name the platform of %s", job.As, job.Steps.Workflow)
		}
		if _, ok := r.workflows[job.Steps.Workflow]; !ok || job.Steps.Profile == "" || len(strings.Fields(job.Cron)) != 5 {
			t.Errorf("%s needs one of our workflows, a cluster profile and a schedule", job.As)
		}
		if inASet.MatchString(job.Steps.Profile) {
			t.Errorf("%s names the profile %s, and must name its set", job.As, job.Steps.Profile)
		}
		if job.Steps.Post != nil {
			t.Errorf("%s replaces its workflow's cleanup and deprovisioning", job.As)
		}
		checkDeclared(t, r, job.As, job.Steps.Env)
		names[job.As], used[job.Steps.Workflow] = true, true
	}
	for name := range r.workflows {
		if !used[name] {
			t.Errorf("no job uses %s", name)
		}
	}
}

func TestImageIsNotRootAndNamesNoRegistry(t *testing.T) {
	text := read(t, "Containerfile")
	if last := text[strings.LastIndex(text, "\nFROM "):]; !regexp.MustCompile(`(?m)^USER [1-9]\d*$`).MatchString(last) {
		t.Error("the last stage must set a numeric user other than root")
	}
	if m := regexp.MustCompile(`(?m)^(FROM |ARG \w+=)[\w-]+\.[\w.:-]+/`).FindString(text); m != "" {
		t.Errorf("%q ties the build to one registry", m)
	}
}

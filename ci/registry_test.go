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

	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"
)

const registryRoot = "step-registry"

// These types hold the part of ci-operator's schema that we use. Any other key fails to load.
type (
	ref struct {
		As, From, CLI, Commands, Timeout, Documentation string
		GracePeriod                                     string `json:"grace_period"`
		FromImage                                       *image `json:"from_image"`
		Resources                                       resources
		Dependencies                                    []struct{ Name, Env string }
		Env                                             []parameter
	}
	resources struct{ Requests map[string]resource.Quantity }
	image     struct{ Namespace, Name, Tag string }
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

// declarations are the names of the variables that some steps take.
type declarations struct{ parameters, dependencies []string }

// foreignChains and foreignObservers are what we use of openshift/release, with those of their variables that we set.
// Read the step's own file there before you add a name.
var (
	// vSphereLease is declared by the step ipi-conf-vsphere-check-vcm.
	vSphereLease  = declarations{parameters: []string{"OPENSHIFT_REQUIRED_CORES", "OPENSHIFT_REQUIRED_MEMORY"}}
	foreignChains = map[string]declarations{
		"ipi-aws-pre": {}, "ipi-aws-post": {},
		"ipi-aws-pre-stableinitial": {dependencies: []string{"OPENSHIFT_INSTALL_RELEASE_IMAGE_OVERRIDE"}},

		"ipi-azure-pre": {}, "ipi-azure-post": {},

		"ipi-gcp-pre": {}, "ipi-gcp-post": {},

		"ipi-vsphere-pre": vSphereLease, "ipi-vsphere-post": {},
		"upi-vsphere-pre": vSphereLease, "upi-vsphere-post": {},

		"baremetalds-ofcir-pre": {parameters: []string{"DEVSCRIPTS_CONFIG"}}, "baremetalds-ofcir-post": {},

		"baremetal-lab-upi-conf":    {parameters: []string{"ADDITIONAL_WORKERS", "ADDITIONAL_WORKER_ARCHITECTURE", "architecture"}},
		"baremetal-lab-upi-install": {parameters: []string{"ADDITIONAL_WORKERS_DAY2"}},
		"baremetal-lab-post":        {},
	}
	foreignObservers = map[string][]string{"observers-resource-watch": {"RESOURCE_WATCH_ENABLED", "RESOURCE_MONITOR_ENABLED"}}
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

func (i image) check(t *testing.T, owner string) {
	t.Helper()
	if i.Namespace == "" || i.Name == "" || i.Tag == "" {
		t.Errorf("%s: the image %+v needs a namespace, a name and a tag", owner, i)
	}
}

func (r resources) check(t *testing.T, owner string) {
	t.Helper()
	if len(r.Requests) == 0 {
		t.Errorf("%s requests no resources", owner)
	}
	for name, quantity := range r.Requests {
		if !slices.Contains([]string{"cpu", "memory", "ephemeral-storage"}, name) || quantity.Sign() <= 0 {
			t.Errorf("%s requests %s of %s", owner, &quantity, name)
		}
	}
}

func TestRefs(t *testing.T) {
	r := loadRegistry(t)
	if len(r.refs) != 5 || len(r.scripts) != 5 {
		t.Fatalf("found %d refs and %d scripts, want the run, upgrade, extension, metal-image and cleanup steps",
			len(r.refs), len(r.scripts))
	}
	for name, ref := range r.refs {
		hasOneImage := (ref.From == "") != (ref.FromImage == nil)
		if ref.Commands != name+"-commands.sh" || !hasOneImage || ref.Documentation == "" {
			t.Errorf("%s needs its own commands, one image and documentation: %+v", name, ref)
		}
		if ref.FromImage != nil {
			ref.FromImage.check(t, name)
		}
		ref.Resources.check(t, name)
		taken := map[string]bool{}
		for _, d := range ref.Dependencies {
			if d.Name == "" || strings.Count(d.Name, ":") > 1 || d.Env == "" || taken[d.Env] {
				t.Errorf("%s: the dependency %+v needs a TAG or STREAM:TAG, and a variable of its own", name, d)
			}
			taken[d.Env] = true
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
	// Only a step that boots a host needs an image for it.
	bootsFrom := regexp.MustCompile(`_(ISO|TEMPLATE)$`)
	ofAProvider := regexp.MustCompile(`^NODELIFE_(AWS|AZURE|BAREMETAL|VSPHERE)_`)
	for _, p := range r.refs["nodelife-run"].Env {
		if !ofAProvider.MatchString(p.Name) {
			continue
		}
		if !r.refs["nodelife-extension"].declares(p.Name) {
			t.Errorf("nodelife-extension does not declare %s", p.Name)
		}
		if !bootsFrom.MatchString(p.Name) && !r.refs["nodelife-cleanup"].declares(p.Name) {
			t.Errorf("nodelife-cleanup does not declare %s", p.Name)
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
	}
}

// ci-operator loads no part of the registry if a workflow names an unknown step, repeats one, or sets what none of its steps declares.
// An observer is no step.
func TestWorkflowsResolve(t *testing.T) {
	r := loadRegistry(t)
	for name, w := range r.workflows {
		seen := map[step]bool{}
		for _, s := range w.steps() {
			_, isRef := r.refs[s.Ref]
			_, isChain := foreignChains[s.Chain]
			if (s.Ref != "" && s.Chain != "") || (!isRef && !isChain) || seen[s] {
				t.Errorf("%s has %+v, which is not one known step, or is there twice", name, s)
			}
			seen[s] = true
		}
		declared := r.declaredBy(w)
		for variable := range w.Steps.Env {
			if !slices.Contains(declared.parameters, variable) {
				t.Errorf("%s sets %s, which none of its steps declares", name, variable)
			}
		}
		for variable := range w.Steps.Dependencies {
			if !slices.Contains(declared.dependencies, variable) {
				t.Errorf("%s overrides the dependency %s, which none of its steps has", name, variable)
			}
		}
		for _, observer := range w.Steps.Observers.Enable {
			if foreignObservers[observer] == nil {
				t.Errorf("%s enables %s, which is no known observer", name, observer)
			}
		}
	}
}

func (w workflow) steps() []step { return slices.Concat(w.Steps.Pre, w.Steps.Test, w.Steps.Post) }

func (r registry) declaredBy(w workflow) (all declarations) {
	for _, s := range w.steps() {
		all.parameters = append(all.parameters, foreignChains[s.Chain].parameters...)
		all.dependencies = append(all.dependencies, foreignChains[s.Chain].dependencies...)
		for _, p := range r.refs[s.Ref].Env {
			all.parameters = append(all.parameters, p.Name)
		}
		for _, d := range r.refs[s.Ref].Dependencies {
			all.dependencies = append(all.dependencies, d.Env)
		}
	}
	return all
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

package ci

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// These types hold the part of a ci-operator configuration that we use. Any other key fails to load.
type (
	configuration struct {
		BaseImages map[string]image `json:"base_images"`
		BuildRoot  struct {
			Image image `json:"image_stream_tag"`
		} `json:"build_root"`
		Images struct{ Items []imageBuild }
		// Releases has the keys initial and latest.
		Releases map[string]struct {
			Candidate struct{ Product, Stream, Version string }
		}
		Resources map[string]resources
		Tests     []periodic
		Metadata  struct{ Org, Repo, Branch, Variant string } `json:"zz_generated_metadata"`
	}
	imageBuild struct {
		From, To   string
		Dockerfile string `json:"dockerfile_path"`
		Inputs     map[string]struct{ As []string }
	}
	periodic struct {
		As, Cron, Timeout string
		Capabilities      []string
		ShardCount        *int `json:"shard_count"`
		// Steps has no post, which would replace the workflow's cleanup and deprovisioning.
		Steps struct {
			Profile  string `json:"cluster_profile"`
			Workflow string
			Env      map[string]string
		}
	}
)

// loadConfigurations returns the job files by name.
func loadConfigurations(t *testing.T) map[string]configuration {
	t.Helper()
	paths, err := filepath.Glob("jobs/*")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no job files: %v", err)
	}
	all := map[string]configuration{}
	for _, path := range paths {
		all[filepath.Base(path)] = readStrict[configuration](t, path)
	}
	return all
}

func (c configuration) builds(name string) bool {
	return slices.ContainsFunc(c.Images.Items, func(b imageBuild) bool { return b.To == name })
}

// prowName is the name that Prowgen gives a job, and all that Sippy knows of it at first.
func (c configuration) prowName(job periodic) string {
	m := c.Metadata
	return strings.Join([]string{"periodic-ci", m.Org, m.Repo, m.Branch, m.Variant, job.As}, "-")
}

func TestConfigurations(t *testing.T) {
	for file, c := range loadConfigurations(t) {
		m := c.Metadata
		if want := fmt.Sprintf("%s-%s-%s__%s.yaml", m.Org, m.Repo, m.Branch, m.Variant); file != want {
			t.Errorf("by its metadata, %s must be named %s", file, want)
		}
		if c.Releases["latest"].Candidate.Stream != "nightly" {
			t.Errorf("%s does not test a nightly payload", file)
		}
		for name, release := range c.Releases {
			if r := release.Candidate; r.Product != "ocp" || r.Stream == "" || !regexp.MustCompile(`^\d\.\d+$`).MatchString(r.Version) {
				t.Errorf("%s: the release %s needs a product, a stream and a minor version: %+v", file, name, r)
			}
		}
		c.Resources["*"].check(t, file)
		c.BuildRoot.Image.check(t, file)
		for _, base := range c.BaseImages {
			base.check(t, file)
		}
		if !c.builds("nodelife") {
			t.Errorf("%s does not build the steps' image", file)
		}
		for _, b := range c.Images.Items {
			for _, input := range append(slices.Collect(maps.Keys(b.Inputs)), b.From) {
				if _, ok := c.BaseImages[input]; !ok {
					t.Errorf("%s builds %s from %q, which is no base image", file, b.To, input)
				}
			}
		}
	}
}

func TestJobs(t *testing.T) {
	valid := regexp.MustCompile(`^[a-z][a-z0-9-]{0,59}[a-z0-9]$`)
	// Sippy hides or excludes -disruptive and -recovery, e2e is kept for openshift-tests suites, and Prowgen names shards -1of2.
	// The rest are targets of ci-operator's own.
	reserved := regexp.MustCompile(`-disruptive|-recovery|e2e|-\d+of\d+$|^images$|^ci-index`)
	// ci-operator refuses a member of a profile set in the set's place.
	inASet := regexp.MustCompile(`^(aws|azure4?|gcp)(-\d)?$`)
	dailyOrWeekly := regexp.MustCompile(`^[1-5]?\d (1?\d|2[0-3]) \* \* [*0-6]$`)
	for _, c := range loadConfigurations(t) {
		names := map[string]bool{}
		for _, job := range c.Tests {
			if !valid.MatchString(job.As) || reserved.MatchString(job.As) || names[job.As] || c.builds(job.As) {
				t.Errorf("%q is not a usable and unique job name", job.As)
			}
			names[job.As] = true
			if job.Steps.Profile == "" || inASet.MatchString(job.Steps.Profile) {
				t.Errorf("%s names the profile %q, and must name one that is in no set, or the set", job.As, job.Steps.Profile)
			}
			if !dailyOrWeekly.MatchString(job.Cron) {
				t.Errorf("%s has the schedule %q, which is not once a day or a week", job.As, job.Cron)
			}
			if parseDuration(t, job.Timeout) > 72*time.Hour {
				t.Errorf("%s has a longer timeout than ci-operator allows", job.As)
			}
			if job.ShardCount != nil && *job.ShardCount < 2 {
				t.Errorf("%s has a shard_count under 2", job.As)
			}
		}
	}
}

func TestJobsResolve(t *testing.T) {
	r := loadRegistry(t)
	unused := maps.Clone(r.workflows)
	for _, c := range loadConfigurations(t) {
		for _, job := range c.Tests {
			w, ok := r.workflows[job.Steps.Workflow]
			if !ok {
				t.Errorf("%s needs one of our workflows", job.As)
			}
			delete(unused, job.Steps.Workflow)
			checkVariables(t, r, w, job)
			checkDependencies(t, r, w, c, job)
		}
	}
	for name := range unused {
		t.Errorf("no job uses %s", name)
	}
}

// checkVariables counts the observers' variables too, as ci-operator does for a job.
func checkVariables(t *testing.T, r registry, w workflow, job periodic) {
	t.Helper()
	declared := r.declaredBy(w).parameters
	for _, observer := range w.Steps.Observers.Enable {
		for _, variable := range foreignObservers[observer] {
			declared = append(declared, variable)
			if job.Steps.Env[variable] != "true" {
				t.Errorf("%s must set %s, without which %s is idle", job.As, variable, observer)
			}
		}
	}
	for variable := range job.Steps.Env {
		if !slices.Contains(declared, variable) {
			t.Errorf("%s sets %s, which no step or observer of its workflow declares", job.As, variable)
		}
	}
}

func checkDependencies(t *testing.T, r registry, w workflow, c configuration, job periodic) {
	t.Helper()
	needed := slices.Collect(maps.Values(w.Steps.Dependencies))
	for _, s := range w.steps() {
		for _, d := range r.refs[s.Ref].Dependencies {
			needed = append(needed, d.Name)
		}
	}
	for _, name := range needed {
		release, isRelease := strings.CutPrefix(name, "release:")
		if _, configured := c.Releases[release]; (!isRelease || !configured) && !c.builds(name) {
			t.Errorf("%s depends on %s, which its file does not provide", job.As, name)
		}
	}
}

func TestSippyCanTellEachJobsVariantsFromItsName(t *testing.T) {
	for _, c := range loadConfigurations(t) {
		from, to := c.Releases["initial"].Candidate.Version, c.Releases["latest"].Candidate.Version
		// Sippy wants at least one dash between the two versions, besides those that set them off.
		bothVersions := regexp.MustCompile("-" + regexp.QuoteMeta(to) + "-.+-.+-" + regexp.QuoteMeta(from) + "-")
		for _, job := range c.Tests {
			name := c.prowName(job)
			kind := strings.TrimSuffix(strings.TrimPrefix(job.Steps.Workflow, "nodelife"), "-ipi")
			if !strings.Contains(job.As, kind) || !strings.Contains(name, "-"+to+"-") {
				t.Errorf("%s does not name its release, and the platform and installer of %s", name, job.Steps.Workflow)
			}
			upgrades := strings.Contains(kind, "-upgrade")
			if strings.Contains(name, "-upgrade") != upgrades {
				t.Errorf("Sippy would take %s for an upgrade", name)
			}
			if upgrades && from != to && !bothVersions.MatchString(name) {
				t.Errorf("Sippy would take %s for a micro upgrade, though it goes from %s to %s", name, from, to)
			}
		}
	}
}

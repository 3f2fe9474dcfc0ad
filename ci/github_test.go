package ci

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

// githubWorkflow holds what actionlint, which make lint runs, has no opinion on.
type githubWorkflow struct {
	Permissions map[string]string
	Jobs        map[string]struct {
		Permissions map[string]string
		Steps       []githubStep
	}
}

type githubStep struct{ Uses string }

func (s githubStep) checksOut() bool { return strings.HasPrefix(s.Uses, "actions/checkout@") }

func TestAGitHubJobThatMayWriteHasNoCheckout(t *testing.T) {
	g := NewWithT(t)
	paths, err := filepath.Glob("../.github/workflows/*")
	g.Expect(paths, err).NotTo(BeEmpty())
	for _, path := range paths {
		var workflow githubWorkflow
		g.Expect(yaml.Unmarshal([]byte(read(t, path)), &workflow)).To(Succeed())
		g.Expect(workflow.Permissions).To(Equal(map[string]string{"contents": "read"}), path)
		for name, job := range workflow.Jobs {
			if slices.ContainsFunc(job.Steps, githubStep.checksOut) && job.Permissions != nil {
				t.Errorf("the job %s of %s runs the repository's code with %v", name, path, job.Permissions)
			}
		}
	}
}

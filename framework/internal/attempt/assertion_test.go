package attempt

import (
	"testing"

	"github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/state"
)

func TestWhichHostsAnAssertionWasAbout(t *testing.T) {
	one := state.Host{Name: "worker-1", MachineName: "machine-1"}
	ten, other := state.Host{Name: "worker-10"}, state.Host{Name: "master.example"}
	workers, everyNode := []state.Host{one, ten}, []state.Host{other, one, ten}
	for name, test := range map[string]struct {
		message, step string
		want          []state.Host
	}{
		"nobody is named":            {"Expected 1", "counting", workers},
		"a name within a longer":     {"on worker-10.", "", []state.Host{ten}},
		"a Machine is named":         {`"machine-1" is wrong`, "", []state.Host{one}},
		"only the step names one":    {"Expected 1", "reading worker-10", []state.Host{ten}},
		"the message beats the step": {"master.example lacks it", "reading worker-10", []state.Host{other}},
	} {
		gomega.NewWithT(t).Expect(subjects(workers, everyNode, test.message, test.step)).To(gomega.Equal(test.want), name)
	}
}

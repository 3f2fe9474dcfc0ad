package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

func TestHTMLPutsTheVerdictAndTheFailureFirst(t *testing.T) {
	rest := written(t, stuckRun(), htmlFile)
	for _, want := range []string{
		"<h1>Failed</h1>", "public-ip failed at serving-csr", "4.20.0", "node stuck at serving-csr",
		"<h3>worker-c</h3>", ">boot<", "5m stuck", "<h3>worker-a</h3>", "csr-7z7f6 is pending",
		"cloning a MachineSet", "worker-c has a public name",
		`<a href="./public-ip/csr%20%231.json">`, `class="mono">../outside</p>`, "<h2>host-network</h2>",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order", want)
		}
	}
}

func TestHTMLOfARunThatCouldNotStart(t *testing.T) {
	page := written(t, &result.Run{Verdict: result.Inconclusive, Message: "the API is unreachable\nconnection refused"}, htmlFile)
	for _, want := range []string{"<h1>Could not test</h1>", "<p>the API is unreachable</p>", "connection refused"} {
		if !strings.Contains(page, want) {
			t.Errorf("%q is missing", want)
		}
	}
}

func TestChartOfALargeClusterShowsTheStuckNodeFirst(t *testing.T) {
	s := scenario("host-network", result.Failed, "")
	s.Stage = stage.ServiceNetwork
	for i := range 100 {
		s.Spans = append(s.Spans, result.Span{Node: fmt.Sprintf("n%02d", i), Stage: s.Stage, From: epoch, To: epoch, Met: i != 77})
	}
	c := newChart(s)
	if first := c.Lanes[0]; first.Node != "n77" || first.Rows[0].Worst.State != stuck || len(c.Lanes) != maxLanes || len(c.Folded) != 100-maxLanes {
		t.Errorf("%d lanes and %d folded, beginning with %+v", len(c.Lanes), len(c.Folded), first)
	}
}

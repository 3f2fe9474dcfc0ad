package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/conclusion"
	"github.com/nodelife/nodelife/framework/internal/program"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
)

// The suite's own test cases. Their tags route a failure to CI, not to a product component.
// CI keeps history under these names: do not change them.
const (
	couldTestCase = `[sig-ci][Jira:"Test Framework"] nodelife is able to test the cluster`
	cleanupCase   = `[sig-ci][Jira:"Test Framework"] nodelife leaves nothing behind`
	// couldWatchCase has a name of its own because a job may hold a watch and a run.
	// Sippy merges cases of one name, and takes a pass beside a failure for a flake.
	couldWatchCase = `[sig-ci][Jira:"Test Framework"] nodelife is able to watch the cluster`
	// uncheckedCase appears only when some claim was not checked, and is then skipped.
	uncheckedCase = `[sig-ci][Jira:"Test Framework"] nodelife checks every claim`
)

type junitSuite struct {
	XMLName    xml.Name        `xml:"testsuite"`
	Name       string          `xml:"name,attr"`
	Tests      int             `xml:"tests,attr"`
	Failures   int             `xml:"failures,attr"`
	Skipped    int             `xml:"skipped,attr"`
	Time       string          `xml:"time,attr"`
	Timestamp  string          `xml:"timestamp,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

// junitCase has no error element, because Sippy counts a case with one as passed.
type junitCase struct {
	Name string `xml:"name,attr"`
	Time string `xml:"time,attr"`
	// Lifecycle is left out for a blocking test, which is what Sippy takes one without it for.
	Lifecycle Lifecycle  `xml:"lifecycle,attr,omitempty"`
	Skipped   *junitNote `xml:"skipped"`
	Failure   *junitNote `xml:"failure"`
	SystemOut *junitText `xml:"system-out"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	junitText
}

// junitText keeps line breaks readable in the file. The encoder splits any "]]>".
type junitText struct {
	Text string `xml:",cdata"`
}

// JUnit writes one test case for each scenario, and two for the suite itself: that it could test,
// and that it cleaned up. Unless the run passed and left nothing, at least one case fails.
// A watch creates nothing, so it has no case for its cleanup.
// A further case lists the unchecked claims, since most viewers hide the output of a case that passed.
func JUnit(w io.Writer, run *result.Run, opts Options) error {
	suite := junitSuite{
		Name:      text.OneLine(cmp.Or(opts.SuiteName, DefaultSuiteName)),
		Time:      junitSeconds(run.Seconds),
		Timestamp: run.Started.UTC().Format("2006-01-02T15:04:05"),
	}
	for _, p := range []junitProperty{
		{"verdict", string(run.Verdict)}, {"nodelife", run.Suite}, {"platform", run.Cluster.Platform},
		{"version", run.Cluster.Version}, {"payload", run.Cluster.Payload}, {"bug", run.Bug},
		{"machinesets", strings.Join(run.MachineSets, ",")}, {"provider-spec-patch", run.ProviderSpecPatch},
	} {
		if p.Value != "" {
			suite.Properties = append(suite.Properties, junitProperty{p.Name, text.OneLine(p.Value)})
		}
	}
	for _, s := range run.Scenarios {
		suite.add(scenarioCase(s))
	}
	if run.Watch != nil {
		suite.add(couldTest(couldWatchCase, run))
	} else {
		suite.add(couldTest(couldTestCase, run))
		suite.add(cleanedUp(run))
	}
	if claims := conclusion.AllUnchecked(run); len(claims) > 0 {
		suite.add(junitCase{Name: uncheckedCase, Time: junitSeconds(0), Skipped: notChecked(claims)})
	}
	for i := range suite.Cases {
		if opts.Lifecycle == Informing {
			suite.Cases[i].Lifecycle = Informing
		}
	}

	out, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err != nil {
		return fmt.Errorf("encoding JUnit: %w", err)
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, out)
	return err
}

func (s *junitSuite) add(c junitCase) {
	s.Cases = append(s.Cases, c)
	s.Tests++
	if c.Failure != nil {
		s.Failures++
	}
	if c.Skipped != nil {
		s.Skipped++
	}
}

func scenarioCase(s result.Scenario) junitCase {
	c := junitCase{Name: text.OneLine(cmp.Or(s.Name, s.ID)), Time: junitSeconds(s.Seconds)}
	if text := Transcript(s); text != "" {
		c.SystemOut = &junitText{text}
	}
	switch s.Result {
	case result.Passed:
	case result.Failed:
		text := cmp.Or(s.Message, "the scenario failed")
		if s.Runs > 1 {
			text += "\n\nrepeats: " + passCount(s)
		}
		c.Failure = note(text)
	case result.Skipped:
		c.Skipped = note(s.Message)
	default:
		// Nothing was learned about the product, so the failure goes to couldTestCase.
		c.Skipped = note("could not test: " + Untested(s))
	}
	return c
}

func couldTest(name string, run *result.Run) junitCase {
	c := junitCase{Name: name, Time: junitSeconds(0)}
	if found := obstacles(run); len(found) > 0 {
		c.Failure = note("could not test: " + strings.Join(found, "\n\n"))
	}
	return c
}

func cleanedUp(run *result.Run) junitCase {
	c := junitCase{Name: cleanupCase, Time: junitSeconds(0)}
	unchecked := uncheckedRemovals(run)
	switch {
	case len(run.Leftovers) > 0:
		c.Failure = note("cleanup is incomplete: run " + program.Name() + " cleanup\n\n" + strings.Join(run.Leftovers, "\n"))
	case run.Verdict == result.Interrupted:
		c.Skipped = note("the run was interrupted, perhaps before its cleanup ended")
	case len(unchecked) > 0:
		c.Skipped = notChecked(unchecked)
	case !slices.ContainsFunc(run.Scenarios, judged):
		c.Skipped = note("no scenario ran to its end")
	}
	return c
}

func notChecked(claims []string) *junitNote {
	return note("not checked: " + strings.Join(claims, "\nnot checked: "))
}

// note puts the whole text in the element, which is what Sippy stores, and its first line in the attribute.
func note(content string) *junitNote {
	first, _ := text.SplitFirstLine(content)
	return &junitNote{Message: first, junitText: junitText{text.Printable(content)}}
}

func junitSeconds(seconds float64) string { return fmt.Sprintf("%.3f", seconds) }

func judged(s result.Scenario) bool { return s.Result == result.Passed || s.Result == result.Failed }

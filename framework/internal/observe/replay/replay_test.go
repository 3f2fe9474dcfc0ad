package replay_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/observe/replay"
	"github.com/nodelife/nodelife/framework/internal/observe/timeline"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/released"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

const secret = "a-secret-that-the-redactor-knows"

// record runs one wait in virtual time, for a Node that is not Ready until a moment.
func record(t *testing.T, readyAfter time.Duration) (data []byte) {
	synctest.Test(t, func(t *testing.T) {
		recorder, line := recording.NewRecorder(text.NewRedactor(nil, secret)), timeline.New(state.New(configv1.AWSPlatformType))
		apply := func(kind state.Kind, object state.Object) {
			line.Update(func(c *state.Cluster) {
				store.Apply(c, store.Event{Object: object})
				recorder.Event(kind, store.Event{Object: object})
			})
		}
		node, machine := st.Node(1), st.Machine(1)
		st.SetReady(node, corev1.ConditionFalse, 0)
		node.Status.Conditions[0].Message = "PLEG is not healthy, " + secret
		node.Annotations["example.test/token"] = "unknown-secret"
		machine.Spec.ProviderSpec.Value = &runtime.RawExtension{Raw: []byte(`{"a":"unknown-secret"}`)}
		apply(state.Nodes, node)
		apply(state.Machines, machine)
		defer time.AfterFunc(readyAfter, func() { apply(state.Nodes, st.Node(1)) }).Stop()

		recorder.During("a-scenario")
		own := check.Check{Stage: stage.Identity, Judge: func(state.Host) check.Verdict { return check.Met() }}
		waiter := wait.Waiter{Timeline: line, Timeouts: wait.DefaultTimeouts(platform.Traits{}), Recorder: recorder}
		request := wait.Request{Target: state.Existing(node), Checks: append(check.Of(stage.Ready), own), Settle: time.Minute}
		_, err := waiter.Await(t.Context(), request)
		run := result.Run{Scenarios: []result.Scenario{{ID: "a-scenario", Result: result.Passed}}}
		if failure, ok := errors.AsType[*wait.Failure](err); ok {
			run.Scenarios[0].Result = result.Failed
			failure.Record.Decide(recording.Decision{Scenario: "a-scenario", Result: result.Failed})
		}
		data, err = recorder.Encode(run)
		NewWithT(t).Expect(err).To(Succeed())
	})
	return data
}

func judge(t *testing.T, data []byte, edit func(*recording.Recording)) *result.Run {
	t.Helper()
	recorded, err := recording.Decode(data)
	NewWithT(t).Expect(err).To(Succeed())
	edit(recorded)
	run, err := replay.Judge(recorded)
	NewWithT(t).Expect(err).To(Succeed())
	return run
}

func TestARunIsJudgedAgainFromItsObjects(t *testing.T) {
	g, passed, failed := NewWithT(t), record(t, 9*time.Minute), record(t, time.Hour)
	asItIs := func(*recording.Recording) {}
	g.Expect(judge(t, passed, asItIs).ExitCode()).To(Equal(0))
	again := judge(t, failed, asItIs)
	g.Expect(again.ExitCode()).To(Equal(10))
	g.Expect(again.Scenarios[0]).To(And(
		HaveField("Cause", "the Node is not Ready"),
		HaveField("LikelyCause", ContainSubstring("container runtime")),
	))
	g.Expect(string(failed)).NotTo(Or(ContainSubstring(secret), ContainSubstring("unknown-secret")))

	// Each edit stands for a release that judges the same objects otherwise.
	g.Expect(judge(t, passed, func(r *recording.Recording) { r.Waits[0].Timeouts[stage.Ready] = time.Minute }).ExitCode()).To(Equal(10))
	g.Expect(judge(t, passed, func(r *recording.Recording) { r.Waits[0].Settle = time.Hour }).ExitCode()).To(Equal(11))
	g.Expect(judge(t, failed, func(r *recording.Recording) { r.Waits[0].Checks[0].Stage = stage.Registered }).ExitCode()).To(Equal(11))
}

func TestWhatIsNoRecordingIsRefused(t *testing.T) {
	whole := string(record(t, time.Hour))
	for content, want := range map[string]string{
		whole[:len(whole)/2]:                                     "not a whole recording",
		`{"schema": 1, "verdict": "passed"}`:                     "not a recording",
		`{"schema": 3, "run": 1}`:                                "upgrade nodelife",
		strings.Replace(whole, `"events":2,`, `"events":99,`, 1): "does not fit",
	} {
		_, err := recording.Decode([]byte(content))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func proofs(t testing.TB) []string {
	paths, err := filepath.Glob("testdata/*.json.gz")
	NewWithT(t).Expect(paths, err).NotTo(BeEmpty())
	return paths
}

func unzipped(t testing.TB, path string) []byte {
	g := NewWithT(t)
	packed, err := os.ReadFile(path)
	g.Expect(err).To(Succeed())
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	g.Expect(err).To(Succeed())
	plain, err := io.ReadAll(reader)
	g.Expect(err).To(Succeed())
	return plain
}

// The recordings are those of the lab's proofs, as nodelife-lab prove --recordings leaves them.
func TestTheProofsFailAsTheyDidOnTheLab(t *testing.T) {
	for _, path := range proofs(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			g := NewWithT(t)
			recorded, err := recording.Decode(unzipped(t, path))
			g.Expect(err).To(Succeed())
			run, err := replay.Judge(recorded)
			g.Expect(err).To(Succeed())
			was := recorded.Run.Scenarios[0]
			g.Expect(run.ExitCode()).To(Equal(10))
			g.Expect(run.Scenarios[0]).To(And(
				HaveField("Stage", was.Stage),
				HaveField("Node", was.Node),
				HaveField("Cause", was.Cause),
				HaveField("LikelyCause", was.LikelyCause),
				// A recording from before there were codes has only the sentences.
				HaveField("Code", And(Not(BeEmpty()), Equal(cmp.Or(was.Code, released.Code(was.Cause))))),
				HaveField("LikelyCode", cmp.Or(was.LikelyCode, released.LikelyCode(was.LikelyCause))),
			))
		})
	}
}

func FuzzReplay(f *testing.F) {
	f.Add(unzipped(f, proofs(f)[0]))
	f.Fuzz(func(t *testing.T, data []byte) {
		recorded, err := recording.Decode(data)
		if err != nil {
			return
		}
		if run, err := replay.Judge(recorded); err == nil && len(run.Scenarios) != len(recorded.Run.Scenarios) {
			t.Errorf("%d scenarios have become %d", len(recorded.Run.Scenarios), len(run.Scenarios))
		}
	})
}

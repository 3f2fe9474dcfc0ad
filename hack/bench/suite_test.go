package main

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/result"
)

func runOf(seconds float64, scenarios map[string]float64) *result.Run {
	run := &result.Run{Seconds: seconds, Scenarios: []result.Scenario{{ID: "elsewhere", Result: result.Skipped}}}
	for id, took := range scenarios {
		run.Scenarios = append(run.Scenarios, result.Scenario{ID: id, Result: result.Passed, Seconds: took})
	}
	return run
}

func TestTheTargetsOfTheWholeSuite(t *testing.T) {
	g := NewWithT(t)
	serial := []*result.Run{runOf(999, map[string]float64{"a": 400}), runOf(999, map[string]float64{"b": 250})}
	for seconds, met := range map[float64]bool{129: true, 131: false} {
		figures, err := compareSuites(runOf(seconds, map[string]float64{"a": 100, "b": 50}), serial)
		g.Expect(figures, err).To(HaveExactElements(HaveField("Met", met), HaveField("Met", met)))
	}

	many := map[string]float64{}
	for _, id := range "abcdefghijklmnop" {
		many[string(id)] = 100
	}
	figures, err := compareSuites(runOf(259, many), []*result.Run{runOf(0, many)})
	g.Expect(figures, err).To(HaveEach(HaveField("Met", true)), "an eighth of their time is more than the longest")

	g.Expect(compareSuites(runOf(1, map[string]float64{"a": 1}), serial)).Error().To(MatchError(ContainSubstring("same scenarios")))
}

func TestAMeasureResumesAtThePieceThatWasNotDone(t *testing.T) {
	g, store := NewWithT(t), pieceStore(t.TempDir())
	pieces := []suitePiece{{name: "a"}, {name: "b"}, {name: "c"}}
	var performed []string
	perform := func(_ context.Context, p suitePiece) (*result.Run, error) {
		performed = append(performed, p.name)
		if len(performed) == 2 {
			return nil, errors.New("interrupted")
		}
		return &result.Run{Seconds: float64(len(performed))}, nil
	}
	g.Expect(store.advance(t.Context(), pieces, 1, perform)).To(HaveLen(1))
	g.Expect(store.advance(t.Context(), pieces, 3, perform)).Error().To(HaveOccurred())
	g.Expect(store.advance(t.Context(), pieces, 3, perform)).
		To(HaveExactElements(HaveField("Seconds", 1.0), HaveField("Seconds", 3.0), HaveField("Seconds", 4.0)))
	g.Expect(performed).To(Equal([]string{"a", "b", "b", "c"}))
}

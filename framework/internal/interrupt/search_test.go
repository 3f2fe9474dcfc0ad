package interrupt

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func passing(points ...Point) (passages []Passage) {
	for _, point := range points {
		passage := Passage{point, 1}
		for slices.Contains(passages, passage) {
			passage.Nth++
		}
		passages = append(passages, passage)
	}
	return passages
}

var (
	joinAndRemoval = passing(Provisioning, Instance, Registered, Ready, Deletion, Terminating)
	twoUpdates     = passing(Ready, Config, Cordon, Drained, Rebooted, Updated, Config, Cordon, Drained, Rebooted, Updated)
)

// play runs a search to its end. It returns each repeat's interruptions, and those of the last witness.
func play(t *testing.T, s *Search, passages []Passage, ends func(Set) Outcome) (repeats []string, witness Set) {
	t.Helper()
	for set, more := s.Next(); more; set, more = s.Next() {
		outcome := ends(set)
		outcome.Passed, outcome.Passages = outcome.Failure == "", passages
		if s.Learn(outcome) {
			witness = set
		}
		repeats = append(repeats, set.String())
	}
	NewWithT(t).Expect(len(repeats)).To(BeNumerically("<=", MostRepeats(Request{Mode: s.mode}, s.repeats)))
	return repeats, witness
}

func search(mode Mode, seed uint64, repeats int, available ...Program) *Search {
	s := NewSearch(Request{Mode: mode}, seed, repeats)
	s.Use(available)
	return s
}

func healthy(Set) Outcome { return Outcome{} }

func TestASweepRestartsEachResponsibleProgramOnce(t *testing.T) {
	g := NewWithT(t)
	repeats, _ := play(t, search(Sweep, 1, 1, Programs...), joinAndRemoval, healthy)
	g.Expect(repeats).To(HaveExactElements("", "machine-api@provisioning", "machine-approver@instance", "cloud-controller@registered",
		"machine-config-daemon@ready", "kubelet@ready", "machine-api@deletion", "cloud-controller@terminating"))
	g.Expect(repeats).To(HaveLen(UsualSweep))

	repeats, _ = play(t, search(Sweep, 1, 1, ConfigController, Power), twoUpdates, healthy)
	g.Expect(repeats).To(HaveExactElements("", "machine-config-controller@cordon,machine-config-controller@cordon:2",
		"power@drained,power@drained:2", "machine-config-controller@rebooted,machine-config-controller@rebooted:2"))

	repeats, _ = play(t, search(Sweep, 1, 1, Approver), passing(Instance, Instance), healthy)
	g.Expect(repeats).To(HaveExactElements("", "machine-approver@instance"))
}

func TestNoResetWhereTheUpdateEndsWithoutAReboot(t *testing.T) {
	repeats, _ := play(t, search(Sweep, 1, 1, Power), passing(Ready, Config, Cordon, Drained, Config, Updated), healthy)
	NewWithT(t).Expect(repeats).To(HaveExactElements(""))
}

func TestAScenarioThatFailsUndisturbedIsNotInterrupted(t *testing.T) {
	repeats, _ := play(t, search(Sweep, 1, 1, Programs...), joinAndRemoval, func(Set) Outcome { return Outcome{Failure: "stuck"} })
	NewWithT(t).Expect(repeats).To(HaveExactElements(""))
}

func TestOnlyAMissIsTriedAgain(t *testing.T) {
	repeats, _ := play(t, search(Sweep, 1, 1, MachineAPI), joinAndRemoval, func(set Set) Outcome {
		if set.String() == "machine-api@deletion" {
			return Outcome{Failure: "stuck", Missed: true}
		}
		return Outcome{Missed: len(set) > 0}
	})
	const missed = "machine-api@provisioning"
	NewWithT(t).Expect(repeats).To(HaveExactElements("", missed, missed, missed, "machine-api@deletion"))
}

func TestASeedDecidesTheDraws(t *testing.T) {
	g := NewWithT(t)
	draws := func(seed uint64) []string {
		repeats, _ := play(t, search(Random, seed, 20, Programs...), twoUpdates, healthy)
		return repeats
	}
	g.Expect(draws(7)).To(And(HaveLen(21), Equal(draws(7)), Not(Equal(draws(8)))))
	for _, drawn := range draws(7)[1:] {
		g.Expect(len(exactly(t, drawn))).To(BeNumerically(">=", fewestDrawn), "each draw can be asked for again")
	}
}

func TestTenRandomRepeatsTryWhatASweepDoes(t *testing.T) {
	swept, _ := play(t, search(Sweep, 1, 1, Programs...), joinAndRemoval, healthy)
	for seed := range uint64(200) {
		repeats, _ := play(t, search(Random, seed, 10, Programs...), joinAndRemoval, healthy)
		NewWithT(t).Expect(strings.Split(strings.Join(repeats, ","), ",")).To(ContainElements(swept), "seed %d", seed)
	}
}

func TestARandomFailureIsReducedToWhatCausesIt(t *testing.T) {
	for _, cause := range []string{"machine-approver@instance", "machine-api@provisioning,kubelet@ready"} {
		needed := exactly(t, cause)
		for seed := range uint64(50) {
			s := search(Random, seed, 500, Programs...)
			_, witness := play(t, s, joinAndRemoval, func(set Set) Outcome {
				if slices.ContainsFunc(needed, func(i Interruption) bool { return !slices.Contains(set, i) }) {
					return Outcome{}
				}
				return Outcome{Failure: "stuck"}
			})
			NewWithT(t).Expect(witness).To(Equal(needed), "seed %d", seed)
			NewWithT(t).Expect(s.Reduced()).To(HaveSuffix("in 3 of 3 repeats"))
		}
	}
}

func TestAnotherFailureDoesNotCountAsTheSame(t *testing.T) {
	s, failures := search(Random, 1, 5, Programs...), []string{"", "first"}
	repeats, witness := play(t, s, joinAndRemoval, func(Set) Outcome {
		next := append(failures, "another")
		failures = next[1:]
		return Outcome{Failure: next[0]}
	})
	NewWithT(t).Expect(witness.String()).To(Equal(repeats[1]))
	NewWithT(t).Expect(s.Reduced()).To(HaveSuffix("in 1 of 3 repeats"))
}

package schedule

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/scenario"
)

var (
	adds   = workers.Demand{AtOnce: 1}
	shares = workers.Demand{AtOnce: 1, Takes: 1, Leaves: 1}
	pair   = workers.Demand{AtOnce: 2, Takes: 2}
)

func job(id string, minutes int, demand workers.Demand) Job {
	s := scenario.Scenario{ID: id, Impact: scenario.DisruptsNode, Takes: time.Duration(minutes) * time.Minute}
	return Job{Scenario: catalogue.Selected{Scenario: s}, Demand: demand}
}

func idOf(next Job, _ bool) string { return next.Scenario.ID }

func TestTheLanesShareTheLimit(t *testing.T) {
	g := NewWithT(t)
	g.Expect(divide(6, 4)).To(Equal([]int{2, 2, 1, 1}))
	g.Expect(divide(2, 2)).To(Equal([]int{1, 1}))
}

func TestTheOrderOfJobs(t *testing.T) {
	g := NewWithT(t)
	q := NewQueue([]Job{job("short", 5, shares), job("pair", 10, pair), job("long", 30, adds), job("middle", 20, adds)}, []int{2, 1})
	g.Expect(idOf(q.Start(0))).To(Equal("pair"), "only this lane has room for it")
	g.Expect(idOf(q.Start(1))).To(Equal("long"))
	g.Expect(idOf(q.Promise(1, shares, false))).To(BeEmpty(), "the lane has no room to boot a worker ahead")
	g.Expect(idOf(q.Promise(1, shares, true))).To(Equal("short"), "it takes the worker that the lane has")
	g.Expect(idOf(q.Start(0))).To(Equal("middle"))
	g.Expect(idOf(q.Start(0))).To(BeEmpty(), "what is promised to one lane goes to no other")
	g.Expect(idOf(q.Start(1))).To(Equal("short"))
}

func TestALaneThatBootsAheadDoesNotHoldBackTheLastJob(t *testing.T) {
	g := NewWithT(t)
	s := New([]Job{job("long", 30, shares), job("b", 10, shares), job("c", 10, shares)}, 2, 4)
	g.Expect(s.Estimate().Total).To(Equal(30 * time.Minute))

	q := NewQueue(s.SideBySide, s.Rooms)
	q.Start(0)
	g.Expect(idOf(q.Promise(0, shares, false))).To(Equal("b"), "there is a job for each lane")
}

func TestFewerLanesAreChosenIfThatIsQuicker(t *testing.T) {
	g := NewWithT(t)
	jobs := []Job{job("pair", 30, pair), job("a", 15, adds), job("b", 15, adds), job("c", 15, adds), job("d", 15, adds)}
	s := New(jobs, 4, 4)
	g.Expect(s.Rooms).To(Equal([]int{2, 1, 1}), "four lanes would leave the pair to run alone")
	g.Expect(s.Estimate().Total).To(Equal(30 * time.Minute))

	s = New(jobs, 2, 2)
	g.Expect(s.Last).To(HaveExactElements(HaveField("Alone", ContainSubstring("--max-extra-workers"))))
	g.Expect(s.Estimate().Total).To(Equal(time.Hour))
}

func TestHarmlessJobsGoFirstAndThoseThatRunAloneLast(t *testing.T) {
	g := NewWithT(t)
	alone, harmless := job("alone", 7, shares), job("harmless", 1, workers.Demand{})
	alone.Alone, harmless.Scenario.Impact = "it needs the worker pool to itself", scenario.Harmless
	jobs := []Job{alone, job("a", 10, adds), job("b", 20, adds), harmless}
	g.Expect(New(jobs, 8, 10).Estimate()).To(Equal(Estimate{
		Starts: map[string]time.Duration{"harmless": 0, "a": time.Minute, "b": time.Minute, "alone": 21 * time.Minute},
		Total:  28 * time.Minute,
	}))
	g.Expect(New(jobs, 1, 10).Estimate().Starts).To(HaveKeyWithValue("harmless", 37*time.Minute), "a serial run keeps the user's order")
	g.Expect(New(jobs, 8, 1).Estimate().Total).To(Equal(38 * time.Minute))
}

func TestEveryScheduleRunsEachJobWithinTheLimits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		parallel, limit := 1+random.IntN(8), 2+random.IntN(10)
		var jobs []Job
		for i := range 1 + random.IntN(30) {
			jobs = append(jobs, job(fmt.Sprint(i), 1+random.IntN(35), []workers.Demand{adds, shares, pair}[random.IntN(3)]))
		}
		starts := New(jobs, parallel, limit).Estimate().Starts
		if len(starts) != len(jobs) {
			t.Fatalf("%d of %d jobs start", len(starts), len(jobs))
		}
		for _, now := range starts {
			var running, extra int
			for _, each := range jobs {
				if from := starts[each.Scenario.ID]; from <= now && now < from+each.Scenario.Takes {
					running++
					extra += each.Demand.AtOnce
				}
			}
			if running > parallel || extra > limit {
				t.Fatalf("%d jobs have %d workers at %s, and the limits are %d and %d", running, extra, now, parallel, limit)
			}
		}
	}
}

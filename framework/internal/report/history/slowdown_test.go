package history

import (
	"math"
	"math/rand/v2"
	"testing"
)

// noises are stage times with no trend.
var noises = map[string]func(*rand.Rand) float64{
	"10% spread": func(r *rand.Rand) float64 { return 120 * math.Exp(0.1*r.NormFloat64()) },
	"30% spread": func(r *rand.Rand) float64 { return 120 * math.Exp(0.3*r.NormFloat64()) },
	"long tail":  func(r *rand.Rand) float64 { return 20 + 60*r.ExpFloat64() },
	"a second":   func(r *rand.Rand) float64 { return r.ExpFloat64() },
	"one run in ten is three times as slow": func(r *rand.Rand) float64 {
		return (120 + 10*r.NormFloat64()) * []float64{3, 1}[min(1, r.IntN(10))]
	},
	"the worker is there already in two runs of three": func(r *rand.Rand) float64 {
		return (200 + 20*r.NormFloat64()) * float64(r.IntN(3)/2)
	},
}

func TestFalseAlarmsOnNoise(t *testing.T) {
	const trials, runs, stated = 4000, 30, 0.005
	for name, noise := range noises {
		chance, alarms := rand.New(rand.NewPCG(1, 1)), 0
		for range trials {
			seconds := make([]float64, runs)
			for i := range seconds {
				seconds[i] = noise(chance)
			}
			if firstSlow(seconds) >= 0 {
				alarms++
			}
		}
		t.Logf("%s: %d false alarms in %d", name, alarms, trials)
		if alarms > stated*trials {
			t.Errorf("%s: the docs state at most %.1f%%", name, 100*stated)
		}
	}
}

func TestADoublingIsFoundWhereItBegan(t *testing.T) {
	const trials, runs = 1000, 30
	for _, began := range []int{10, runs - leastAfter} {
		chance, exact, ended := rand.New(rand.NewPCG(2, 2)), 0, 0
		for range trials {
			seconds := make([]float64, runs)
			for i := range seconds {
				seconds[i] = noises["10% spread"](chance)
				if i >= began {
					seconds[i] *= 2
				}
			}
			if firstSlow(seconds) == began {
				exact++
			}
			if firstSlow(append(seconds, 120, 120)) < 0 {
				ended++
			}
		}
		t.Logf("from run %d on: found %d times in %d", began, exact, trials)
		if exact < 0.95*trials || ended < trials {
			t.Errorf("from run %d on: it was seen to end %d times", began, ended)
		}
	}
}

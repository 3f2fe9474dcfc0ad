package prove

import (
	"testing"

	"github.com/nodelife/nodelife/hack/lab/internal/busy"
)

func TestOnlyARunThatANeighbourMayHaveStoppedIsRepeated(t *testing.T) {
	cordon := []busy.Act{{Kind: busy.ReapScratch}, {Kind: busy.Cordon}}
	for name, c := range map[string]struct {
		outcome Outcome
		want    bool
	}{
		"no verdict during a cordon":      {Outcome{Exit: 11, Acts: cordon}, true},
		"no verdict while all were still": {Outcome{Exit: 11}, false},
		"no verdict during an aside":      {Outcome{Exit: 11, Acts: cordon[:1]}, false},
		"no verdict once too often":       {Outcome{Exit: 11, Acts: cordon, Repeats: maxRepeats}, false},
		"a regression during a cordon":    {Outcome{Exit: 10, Acts: cordon}, false},
		"a pass during a cordon":          {Outcome{Acts: cordon}, false},
	} {
		if got := c.outcome.repeatable(); got != c.want {
			t.Errorf("%s: repeatable = %t", name, got)
		}
	}
}

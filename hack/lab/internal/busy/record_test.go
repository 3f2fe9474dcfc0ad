package busy

import (
	"slices"
	"testing"
	"time"
)

func TestDuring(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	record := Record{Acts: []Act{
		{Target: "before", Started: at(1), Ended: at(9)},
		{Target: "into", Started: at(5), Ended: at(11)},
		{Target: "around", Started: at(5), Ended: at(25)},
		{Target: "unfinished", Started: at(5)},
		{Target: "out of", Started: at(19), Ended: at(25)},
		{Target: "after", Started: at(21)},
	}}
	var got []string
	for _, act := range record.During(at(10), at(20)) {
		got = append(got, act.Target)
	}
	if want := []string{"into", "around", "unfinished", "out of"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

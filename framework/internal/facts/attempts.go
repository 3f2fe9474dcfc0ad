package facts

import (
	"fmt"
	"strings"

	"github.com/nodelife/nodelife/framework/state"
)

// Tally counts attempts by how they ended, as in "4 answered 403, 1 timed out".
func Tally(attempts []state.Attempt) string {
	var ends []string
	counts := map[string]int{}
	for _, attempt := range attempts {
		end := string(attempt.Reach)
		if attempt.Reach == state.Answered {
			end = fmt.Sprintf("%s %d", end, attempt.Status)
		}
		if counts[end]++; counts[end] == 1 {
			ends = append(ends, end)
		}
	}
	for i, end := range ends {
		ends[i] = fmt.Sprintf("%d %s", counts[end], end)
	}
	return strings.Join(ends, ", ")
}

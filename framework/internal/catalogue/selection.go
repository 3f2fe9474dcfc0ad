package catalogue

import (
	"slices"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/nodelife/nodelife/framework/scenario"
)

// Selected is a scenario that the user asked for.
type Selected struct {
	scenario.Scenario
	// Required is true if a skip would not do.
	Required bool
}

// Selects reports whether a label filter selects a scenario that has not been named.
// One that runs only on request must owe the match to its own labels, so that '!needs:power-switch' is no request.
func Selects(matches types.LabelFilter, s scenario.Scenario) bool {
	if !matches(s.Labels()) || !s.OnRequest {
		return matches(s.Labels())
	}
	s.OnRequest = false
	return !matches(slices.DeleteFunc(s.Labels(), func(label string) bool { return label == "id:"+s.ID }))
}

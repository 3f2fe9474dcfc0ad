package ote

import (
	"io"
	"time"

	"github.com/nodelife/nodelife/framework/internal/report"
)

const disruptiveLabel = "Disruptive"

type spec struct {
	Name string `json:"name"`
	// Labels is a set, written as an object.
	Labels              map[string]struct{} `json:"labels"`
	Resources           resources           `json:"resources"`
	Source              string              `json:"source"`
	Lifecycle           string              `json:"lifecycle"`
	EnvironmentSelector selector            `json:"environmentSelector"`
}

type resources struct {
	Isolation isolation `json:"isolation"`
	Duration  string    `json:"duration,omitempty"`
	Timeout   string    `json:"timeout,omitempty"`
}

type isolation struct {
	// Conflict keeps tests that share a value from running at the same time.
	Conflict []string `json:"conflict"`
}

// WriteTests answers "list".
func WriteTests(w io.Writer, format Format, tests []Test, lifecycle report.Lifecycle) error {
	var specs []spec
	for _, t := range tests {
		labels := map[string]struct{}{}
		for _, l := range t.Labels {
			labels[l] = struct{}{}
		}
		if t.Disruptive {
			labels[disruptiveLabel] = struct{}{}
		}
		specs = append(specs, spec{
			Name:   t.Name,
			Labels: labels,
			Resources: resources{
				Isolation: isolation{Conflict: []string{self.Name}},
				Duration:  optionalDuration(t.Duration),
				Timeout:   optionalDuration(t.Timeout),
			},
			Source:              self.String(),
			Lifecycle:           lifecycle.String(),
			EnvironmentSelector: selectorFor(t),
		})
	}
	return writeList(w, format, specs, func(s spec) string { return s.Name })
}

func optionalDuration(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return d.String()
}

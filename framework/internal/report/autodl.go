package report

import (
	"io"
	"strconv"

	"github.com/nodelife/nodelife/framework/result"
)

// autodl writes the stage times as a table that OpenShift CI loads into BigQuery. There, a column can be added and never removed.
func autodl(w io.Writer, run *result.Run) error {
	rows := []map[string]string{} // The loader takes every value as a string.
	for _, s := range run.Scenarios {
		for _, span := range s.Spans {
			if drawable(span) {
				rows = append(rows, map[string]string{
					"Scenario": s.ID,
					"Result":   string(s.Result),
					"Stage":    string(span.Stage),
					"Platform": run.Cluster.Platform,
					"Version":  run.Cluster.Version,
					"Met":      strconv.FormatBool(span.Met),
					"Seconds":  strconv.FormatFloat(span.To.Sub(span.From).Seconds(), 'f', 1, 64),
				})
			}
		}
	}
	return writeJSON(w, map[string]any{"table_name": "nodelife_stage_durations", "rows": rows, "schema": map[string]string{
		"Scenario": "string",
		"Result":   "string",
		"Stage":    "string",
		"Platform": "string",
		"Version":  "string",
		"Met":      "string",
		"Seconds":  "float64",
	}})
}

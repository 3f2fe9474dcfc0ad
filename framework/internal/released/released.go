// Package released knows the sentences of the releases that wrote no codes, so that their results and recordings can be given one.
//
// Its tables are frozen. A sentence that is reworded keeps its old row, and a new fault needs none.
package released

import (
	_ "embed"
	"strings"
)

// Each line of a table is a code, a tab and a sentence.
var (
	//go:embed causes.tsv
	causeTable string
	//go:embed likely.tsv
	likelyTable string

	causes, likelyCauses = bySentence(causeTable), bySentence(likelyTable)
)

func bySentence(table string) map[string]string {
	codes := map[string]string{}
	for line := range strings.Lines(table) {
		code, sentence, _ := strings.Cut(strings.TrimSpace(line), "\t")
		codes[sentence] = code
	}
	return codes
}

// Code returns the code of a cause as those releases worded it, or "" if they had no such cause.
func Code(cause string) string {
	if strings.HasPrefix(cause, "assertion failed at ") { // A stage, a file and a line follow.
		return "assertion-failed"
	}
	if own, found := strings.CutPrefix(cause, "on a bystander, "); found && causes[own] != "" {
		return "on-bystander-" + causes[own]
	}
	return causes[strings.TrimPrefix(cause, "the cluster is not fit to be disturbed: ")]
}

// LikelyCode is [Code] for a likely cause.
func LikelyCode(likelyCause string) string { return likelyCauses[likelyCause] }

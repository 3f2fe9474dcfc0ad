// Package text makes text from a cluster or a user safe to print, store and paste.
package text

import (
	"regexp"
	"strings"
)

// Line folds s into one printable line of bounded length. A long one loses its middle,
// since a wrapped error starts with what was tried and ends with why it failed.
func Line(s string) string {
	const head, tail = 150, 250
	line := []rune(OneLine(s))
	if len(line) > head+tail+len(cut) {
		return string(line[:head]) + cut + string(line[len(line)-tail:])
	}
	return string(line)
}

const cut = " ... "

// LastLines returns up to n lines from the end of s, without blank ones.
func LastLines(s string, n int) []string {
	var lines []string
	for line := range strings.Lines(s) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines[max(0, len(lines)-n):]
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_./:=@,+-]+$`)

// ShellWord quotes s so that a shell reads it as one word.
func ShellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Nearest returns the candidate that s most likely meant: one that contains it, or else
// the one fewest edits away.
func Nearest(s string, candidates []string) string {
	s = strings.ToLower(s)
	best, bestCost := "", 0
	for _, candidate := range candidates {
		cost := editDistance(s, strings.ToLower(candidate))
		if strings.Contains(strings.ToLower(candidate), s) {
			cost -= 1000
		}
		if best == "" || cost < bestCost {
			best, bestCost = candidate, cost
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

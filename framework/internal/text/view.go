package text

import (
	"regexp"
	"sort"
	"strings"
)

// disguise matches what hides syntax from the rules: a terminal's colours, and JSON's escapes of <, > and &.
var disguise = regexp.MustCompile(`\\+(?:u00(?:3c|3e|26)|(?:x1b|u001b)\[[\d;]*m)`)

var disguised = map[string]string{"3c": "<", "3e": ">", "26": "&"}

// view is a text without its disguises.
type view struct {
	text string
	// shifts say, in order, how many bytes were dropped before each offset in text.
	shifts []shift
}

type shift struct{ offset, dropped int }

func newView(s string) view {
	if !strings.Contains(s, `\u00`) && !strings.Contains(s, `\x1b`) {
		return view{text: s}
	}
	var b strings.Builder
	var shifts []shift
	done := 0
	for _, match := range disguise.FindAllStringIndex(s, -1) {
		b.WriteString(s[done:match[0]])
		done = match[1]
		b.WriteString(disguised[s[done-2:done]])
		shifts = append(shifts, shift{b.Len(), done - b.Len()})
	}
	b.WriteString(s[done:])
	return view{b.String(), shifts}
}

// original turns an offset in the view into one in the text that it was made from.
func (v view) original(offset int) int {
	if n := sort.Search(len(v.shifts), func(i int) bool { return v.shifts[i].offset > offset }); n > 0 {
		return offset + v.shifts[n-1].dropped
	}
	return offset
}

// secrets finds the secrets in s.
func secrets(s string) []span {
	v := newView(s)
	found := append(shapedSecrets(v.text), namedSecrets(v.text)...)
	for i, secret := range found {
		found[i] = span{v.original(secret.from), v.original(secret.to)}
	}
	return found
}

// Package plaintext makes text from a cluster safe to show, whatever bytes it holds.
package plaintext

import (
	"strconv"
	"strings"
	"unicode"
)

// Clean keeps newlines and tabs, and spells out as Go escapes the characters that would act on a
// terminal, reorder text or be illegal in XML. Invalid UTF-8 becomes U+FFFD.
func Clean(s string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		if r == '\n' || r == '\t' || !unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control, unicode.Noncharacter_Code_Point) {
			b.WriteRune(r)
			continue
		}
		b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
	}
	return b.String()
}

// OneLine is Clean with each run of white space made one space.
func OneLine(s string) string {
	return strings.Join(strings.Fields(Clean(s)), " ")
}

// Split returns the cleaned first line of s and the lines after it.
func Split(s string) (first, rest string) {
	first, rest, _ = strings.Cut(strings.TrimSpace(Clean(s)), "\n")
	return first, strings.TrimLeft(rest, "\n")
}

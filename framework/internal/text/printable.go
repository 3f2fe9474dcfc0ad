package text

import (
	"strconv"
	"strings"
	"unicode"
)

// Printable keeps newlines and tabs, and spells out as Go escapes the characters that would act on a
// terminal, reorder text or be illegal in XML. Invalid UTF-8 becomes U+FFFD.
func Printable(s string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		unprintable := unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control, unicode.Noncharacter_Code_Point)
		if r == '\n' || r == '\t' || !unprintable {
			b.WriteRune(r)
			continue
		}
		b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
	}
	return b.String()
}

// OneLine is Printable with each run of white space made one space.
func OneLine(s string) string {
	return strings.Join(strings.Fields(Printable(s)), " ")
}

// SplitFirstLine returns the cleaned first line of s and the lines after it.
func SplitFirstLine(s string) (first, rest string) {
	first, rest, _ = strings.Cut(strings.TrimSpace(Printable(s)), "\n")
	return first, strings.TrimLeft(rest, "\n")
}

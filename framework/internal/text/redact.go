package text

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const redacted = "[redacted]"

// maxPasses keeps Clean linear. Ordinary text needs one pass, and one more to see that nothing is left.
const maxPasses = 8

var secretVariable = regexp.MustCompile(
	`(?i)(SECRET|PASSWORD|PASSWD|PASSPHRASE|_PASS|TOKEN|(ACCESS|ACCOUNT|API|SECRET|PRIVATE)_?KEY)(_ID)?$`)

// Redactor removes secrets from free text, such as logs, consoles and error messages. It finds a secret by its
// value, by its shape (shapes.go), or by the name that it is given (names.go). The zero value knows no values.
//
// The rules are our own. Those of repository scanners such as gitleaks look for long, random values, so they pass
// over a short password or one with a space, and cannot tell a Secret's name from a secret.
type Redactor struct {
	known *strings.Replacer
}

// NewRedactor also removes the given values, and those of environment variables named like a secret.
func NewRedactor(environ []string, values ...string) Redactor {
	values = slices.Clone(values)
	for _, variable := range environ {
		if name, value, _ := strings.Cut(variable, "="); secretVariable.MatchString(name) {
			values = append(values, value)
		}
	}
	// A very short value would match ordinary words, and so give itself away.
	return RedactorOf(slices.DeleteFunc(values, func(value string) bool { return len(value) < 6 })...)
}

// RedactorOf also removes the given values, however short. It suits a text that is likely to quote them.
func RedactorOf(values ...string) Redactor {
	var forms []string
	for _, value := range values {
		forms = append(forms, spellings(value)...)
	}
	forms = slices.DeleteFunc(forms, func(form string) bool { return form == "" })
	// The longest goes first, or a secret that starts with another would be left half shown.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	// The mask stands for itself, so that no value is found inside it.
	pairs := []string{redacted, redacted}
	for _, form := range forms {
		pairs = append(pairs, form, redacted)
	}
	return Redactor{known: strings.NewReplacer(pairs...)}
}

// spellings returns value as it appears in printable text, a URL, JSON and a Secret.
func spellings(value string) []string {
	quoted, _ := json.Marshal(value) // A string always marshals.
	return []string{
		Printable(value), url.QueryEscape(value), url.PathEscape(value), string(quoted[1 : len(quoted)-1]),
		base64.StdEncoding.EncodeToString([]byte(value)),
	}
}

// Clean returns s printable and without secrets. Cleaning its result changes nothing.
func (r Redactor) Clean(s string) string {
	s = Printable(s)
	// Removing a secret that holds a quote can change how the text after it reads, so the result is read again.
	for range maxPasses {
		next := s
		if r.known != nil {
			next = r.known.Replace(next)
		}
		next = mask(next, secrets(next))
		if next == s {
			return s
		}
		s = next
	}
	return redacted
}

var urlQuery = regexp.MustCompile(`(://[^\s"?]*)\?[^\s"]*`)

// WithoutQueries masks the query of every URL in s, since a signed URL holds its signature there.
func WithoutQueries(s string) string { return urlQuery.ReplaceAllString(s, "$1?"+redacted) }

// span is the bytes of a text from one offset up to another.
type span struct{ from, to int }

// mask replaces the spans of s. Those that overlap or touch become one.
func mask(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var b strings.Builder
	done := 0
	for i, secret := range spans {
		if i == 0 || secret.from > done {
			b.WriteString(s[done:secret.from])
			b.WriteString(redacted)
		}
		done = max(done, secret.to)
	}
	b.WriteString(s[done:])
	return b.String()
}

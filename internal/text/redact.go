package text

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/internal/plaintext"
)

const redacted = "[redacted]"

// Evidence is chosen by allow-list, but logs, consoles and error messages are free text.
// These are the shapes that secrets take there; the first group of each is kept.
var secretShapes = []*regexp.Regexp{
	regexp.MustCompile(`(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)`),
	regexp.MustCompile(`()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`),
	regexp.MustCompile(`()\bsha256~[\w-]{20,}`),
	regexp.MustCompile(`(?i)(\bdata:[\w/;=+-]*;base64,)[\w+/=%]+`),
	regexp.MustCompile(`(?i)(\b(?:bearer|basic) )[\w.~+/=-]{16,}`),
	regexp.MustCompile(`(?i)((?:password|passwd|token|client_?secret|access_?key|\bsig|signature)\\?"?(?:=|":|: )\s*\\?"?)[^\s"&,\\]{4,}`),
}

var urlCredentials = regexp.MustCompile(`(://)[^/\s@]+@`)

var secretVariable = regexp.MustCompile(`(?i)(SECRET|PASSWORD|PASSWD|TOKEN|ACCESS_KEY)(_ID)?$`)

// Redactor removes secrets from free text. Its zero value knows their shapes only.
type Redactor struct {
	known []string
}

// NewRedactor also removes the given values, and those of environment variables named like a secret.
func NewRedactor(environ []string, values ...string) Redactor {
	for _, variable := range environ {
		if name, value, _ := strings.Cut(variable, "="); secretVariable.MatchString(name) {
			values = append(values, value)
		}
	}
	// A very short value would match ordinary words, and so give itself away.
	values = slices.DeleteFunc(values, func(v string) bool { return len(v) < 6 })
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	return Redactor{known: values}
}

// Clean returns s printable and without secrets.
func (r Redactor) Clean(s string) string {
	for _, value := range r.known {
		s = strings.ReplaceAll(s, value, redacted)
	}
	for _, shape := range secretShapes {
		s = shape.ReplaceAllString(s, "${1}"+redacted)
	}
	return plaintext.Clean(urlCredentials.ReplaceAllString(s, "${1}"+redacted+"@"))
}

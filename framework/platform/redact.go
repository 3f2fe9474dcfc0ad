package platform

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/text"
)

const mask = "[redacted]"

var query = regexp.MustCompile(`(://[^\s"?]*)\?[^\s"]*`)

func redact(message string, secrets ...string) string {
	var forms []string
	for _, secret := range secrets {
		if secret == "" {
			continue
		}
		quoted, _ := json.Marshal(secret) // A string always marshals.
		forms = append(forms, secret, url.QueryEscape(secret), string(quoted[1:len(quoted)-1]))
	}
	// The longest goes first, or a secret that starts with another would be left half shown.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, form := range forms {
		pairs = append(pairs, form, mask)
	}
	message = text.Redactor{}.Clean(strings.NewReplacer(pairs...).Replace(message))
	return query.ReplaceAllString(message, "$1?"+mask)
}

// RedactError keeps secrets out of an error that an SDK or a server composed. It returns nil for nil.
// It masks the given secrets however short, the query of every URL, and whatever the suite's own rules take for a secret.
// Callers print a SettingError that they unwrap, so redact the cause before wrapping it in one.
func RedactError(err error, secrets ...string) error {
	if err == nil {
		return nil
	}
	return &redacted{message: redact(err.Error(), secrets...), cause: err}
}

type redacted struct {
	message string
	cause   error
}

func (e *redacted) Error() string { return e.message }

func (e *redacted) Unwrap() error { return e.cause }

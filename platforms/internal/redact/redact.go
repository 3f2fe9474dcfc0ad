// Package redact keeps secrets out of the errors that SDKs and servers compose.
package redact

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const mask = "[redacted]"

var (
	userinfo = regexp.MustCompile(`://[^/\s"]*@`)
	query    = regexp.MustCompile(`(://[^\s"?]*)\?[^\s"]*`)
)

// Text masks the given secrets, and the userinfo and query of every URL.
func Text(text string, secrets ...string) string {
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
	text = strings.NewReplacer(pairs...).Replace(text)
	text = userinfo.ReplaceAllString(text, "://"+mask+"@")
	return query.ReplaceAllString(text, "$1?"+mask)
}

// Error returns err with its message passed through [Text], and nil for nil.
// Callers print a SettingError that they unwrap, so redact the cause before wrapping it in one.
func Error(err error, secrets ...string) error {
	if err == nil {
		return nil
	}
	return &redacted{message: Text(err.Error(), secrets...), cause: err}
}

type redacted struct {
	message string
	cause   error
}

func (e *redacted) Error() string { return e.message }

func (e *redacted) Unwrap() error { return e.cause }

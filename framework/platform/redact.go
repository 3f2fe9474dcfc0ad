package platform

import (
	"github.com/nodelife/nodelife/framework/internal/text"
)

// RedactError keeps secrets out of an error that an SDK or a server composed. It returns nil for nil.
// It masks the given secrets however short, the query of every URL, and whatever the suite's own rules take for a secret.
// Callers print a SettingError that they unwrap, so redact the cause before wrapping it in one.
func RedactError(err error, secrets ...string) error {
	if err == nil {
		return nil
	}
	message := text.RedactorOf(secrets...).Clean(err.Error())
	return &redacted{message: text.WithoutQueries(message), cause: err}
}

type redacted struct {
	message string
	cause   error
}

func (e *redacted) Error() string { return e.message }

func (e *redacted) Unwrap() error { return e.cause }

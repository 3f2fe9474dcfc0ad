package platform

import (
	"context"
	"errors"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
)

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		`Get "https://blob.test/log?sig=abc&se=1": EOF`: `Get "https://blob.test/log?[redacted]": EOF`,
		"nfs://me:p@ss@host.test/a.iso failed":          "nfs://[redacted]@host.test/a.iso failed",
		`plain a"b c, form a%22b+c, JSON a\"b c`:        "plain [redacted], form [redacted], JSON [redacted]",
		"500: <password>hunter22</password>":            "500: <password>[redacted]</password>",
		"key and keychain":                              "[redacted] and [redacted]",
		"is it https://host.test/path, or not?":         "is it https://host.test/path, or not?",
	} {
		NewWithT(t).Expect(RedactError(errors.New(text), "", `a"b c`, "key", "keychain")).To(MatchError(want))
	}
}

func TestRedactErrorKeepsItsCause(t *testing.T) {
	g := NewWithT(t)
	err := RedactError(fmt.Errorf("hunter2: %w", context.Canceled), "hunter2")
	g.Expect(err).To(MatchError("[redacted]: context canceled"))
	g.Expect(err).To(MatchError(context.Canceled))
	g.Expect(RedactError(nil)).To(Succeed())
}

package scenarios

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/check"
)

func TestARollbackIsJudgedByThePartsThatNeverCameBack(t *testing.T) {
	const before, midAttempt = "file unit keys password", "new new new new"
	for _, c := range []struct {
		looks []string
		code  string
		parts int
	}{
		{[]string{before}, "", 0},
		{[]string{midAttempt, before}, "", 0},
		{[]string{midAttempt}, "file-not-rolled-back", 4},
		{[]string{"file new keys password"}, "unit-not-rolled-back", 1},
		{[]string{"file unit new new", midAttempt}, "ssh-keys-not-rolled-back", 2},
		{[]string{"file unit keys new"}, "password-not-rolled-back", 1},
	} {
		g, seen := NewWithT(t), rollback{before: strings.Fields(before), restored: map[int]bool{}}
		var v check.Verdict
		for _, look := range c.looks {
			var err error
			v, err = seen.judge(strings.Fields(look))
			g.Expect(err).To(Succeed())
		}
		g.Expect(v.Met()).To(Equal(c.code == ""), "%q", c.looks)
		g.Expect(v.Code).To(Equal(c.code), "%q", c.looks)
		g.Expect(v.Details).To(HaveLen(c.parts), "%q", c.looks)
	}
}

func TestAHostThatWasNotDescribedIsNotJudged(t *testing.T) {
	_, err := rollback{restored: map[int]bool{}}.judge(nil)
	NewWithT(t).Expect(err).To(HaveOccurred())
}

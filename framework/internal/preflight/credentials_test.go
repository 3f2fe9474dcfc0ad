package preflight

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/scenario"
)

// limited is a provider whose credentials lack a permission for one use, or cannot be asked about it.
type limited struct {
	*clustertest.Provider
	lacks, hides platform.Use
}

func (l limited) MissingPermissions(_ context.Context, use platform.Use, _ platform.Ref) ([]string, error) {
	switch use {
	case l.lacks:
		return []string{"cloud:Act"}, nil
	case l.hides:
		return nil, errors.New("throttled")
	}
	return nil, nil
}

func TestCredentialsAreJudgedBeforeAnythingIsMade(t *testing.T) {
	terminates := []platform.Use{platform.Terminating}
	for name, test := range map[string]struct {
		lacks, hides     platform.Use
		uses             []platform.Use
		refusal, caution string
	}{
		"all is granted": {uses: terminates},
		"the steps would be denied": {
			lacks: platform.Terminating, uses: terminates, refusal: "lack permissions for removing instances: cloud:Act",
		},
		"only a leak could not be removed": {
			lacks: platform.Terminating, caution: "cleanup could not remove an instance that the Machine API leaks.*cloud:Act",
		},
		"leaks could not be listed":           {lacks: platform.Reading, caution: "will not be asked about instances or leaks.*cloud:Act"},
		"another scenario's permission lacks": {lacks: platform.SwitchingPower, uses: terminates},
		"it cannot be told": {
			hides: platform.Terminating, uses: terminates, caution: "could not tell .* removing instances: throttled",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, server := NewWithT(t), clustertest.New(t, clustertest.Healthy(2)...)
			client := server.Client(limited{server.Provider(), test.lacks, test.hides})
			adds := scenario.Scenario{Workers: scenario.Workers{From: scenario.NewMachine, AtOnce: 1}}
			cautions, err := candidate{client, adds, Request{}}.checkCredentials(t.Context(), test.uses)
			if test.refusal == "" {
				g.Expect(err).To(Succeed())
			} else {
				g.Expect(err).To(And(MatchError(ContainSubstring(test.refusal)), Satisfy(LacksSetting)))
			}
			if test.caution == "" {
				g.Expect(cautions).To(BeEmpty())
			} else {
				g.Expect(cautions).To(ConsistOf(MatchRegexp(test.caution)))
			}
			g.Expect(server.Writes()).To(BeEmpty())
		})
	}
}

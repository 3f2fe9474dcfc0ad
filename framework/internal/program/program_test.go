package program_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nodelife/nodelife/framework/internal/program"
)

func TestTheFileNameGivesTheCommand(t *testing.T) {
	defer func(args []string) { os.Args = args }(os.Args)
	for _, c := range []struct {
		file, name, words string
		completes         bool
	}{
		{file: "/usr/bin/nodelife", name: "nodelife", words: "nodelife"},
		{file: "./outside", name: "nodelife", words: "./outside"},
		{file: "/oc-tools/doc-nodelife", name: "nodelife", words: "doc-nodelife"},
		{file: "/usr/bin/oc-nodelife", name: "oc nodelife", words: "oc nodelife"},
		{file: "oc-nodelife", name: "oc nodelife", words: "oc nodelife"},
		{file: "./oc-nodelife", name: "oc nodelife", words: "./oc-nodelife"},
		{file: "/usr/bin/kubectl-our_team-nodes", name: "kubectl our-team nodes", words: "kubectl our-team nodes"},
		{file: "/usr/bin/oc_complete-nodelife", name: "oc nodelife", words: "oc nodelife", completes: true},
	} {
		os.Args = []string{c.file}
		if program.Name() != c.name || !slices.Equal(program.Words(), strings.Fields(c.words)) || program.Completes() != c.completes {
			t.Errorf("got %q, %q and %t, want %+v", program.Name(), program.Words(), program.Completes(), c)
		}
	}
}

package audit_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/internal/observe/audit"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/internal/store"
)

func TestACordonIsAFindingUnlessItIsTracedToSomebodyElse(t *testing.T) {
	for writer, finding := range map[string]bool{"oc": false, "Mozilla": false, "machine-config-controller": true, "": true} {
		g, c, node := NewWithT(t), st.Healthy(3), st.Node(1)
		st.CordonWith(node, writer, 24*time.Hour)
		store.Add(c, node)
		unsettle(c, 24*time.Hour)
		report := auditOf(c, audit.Options{})
		if finding {
			g.Expect(summarise(report.Findings)).To(ConsistOf("ready "+worker), writer)
			continue
		}
		g.Expect(report.Findings).To(BeEmpty(), writer)
		g.Expect(report.InProgress).To(ConsistOf(HaveField("Message", ContainSubstring("cordoned with "+writer))))
	}
}

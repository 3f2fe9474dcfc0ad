package audit_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/internal/observe/audit"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/stage"
)

func TestAMetalInstanceMayBootForLongerThanAVM(t *testing.T) {
	g, c := NewWithT(t), st.Healthy(3)
	for i, instanceType := range map[int]string{8: "m6i.xlarge", 9: "m5.metal"} {
		machine := st.Joining(i, 45*time.Minute)
		machine.Labels = map[string]string{"machine.openshift.io/instance-type": instanceType}
		store.Add(c, machine)
	}
	g.Expect(summarise(auditOf(c, audit.Options{}).Findings)).To(ConsistOf("boot machine-8"))

	given := audit.Options{Timeouts: wait.Timeouts{stage.Boot: 20 * time.Minute}}
	g.Expect(summarise(auditOf(c, given).Findings)).To(ConsistOf("boot machine-8", "boot machine-9"))
}

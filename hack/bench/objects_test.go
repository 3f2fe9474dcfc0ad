package main

import (
	"bytes"
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/state"
	st "github.com/nodelife/nodelife/framework/state/statetest"
	"github.com/nodelife/nodelife/framework/suite"
	"github.com/nodelife/nodelife/scenarios"
)

// measureFleet fails unless the fleet passes an audit. This test finds that out without a lab, and in seconds.
func TestTheFleetPassesAnAuditBesideTheLabsOwnNodes(t *testing.T) {
	const size = 500
	g, labAddresses := NewWithT(t), []string{"10.0.0.200", "10.0.0.201", "10.0.0.202"}
	workers := st.Pool("worker", size-1)
	f := &fleet{config: state.PoolTarget(workers)}

	objects := []any{st.Pool("master", 1), workers}
	for i, address := range labAddresses {
		node := st.Node(i)
		node.Status.Addresses[0].Address = address
		delete(node.Annotations, state.MachineAnnotation)
		objects = append(objects, node)
	}
	for i := len(labAddresses); i < size; i++ {
		objects = append(objects, f.node(i), paddedMachine(i))
	}
	dump, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
	g.Expect(err).NotTo(HaveOccurred())

	var out bytes.Buffer
	stock := suite.Suite{Scenarios: scenarios.All()}
	exit := stock.Main(t.Context(), []string{"audit", "--from", "-", "-o", "json"}, bytes.NewReader(dump), &out, t.Output())
	var report struct {
		Nodes                int
		Findings, InProgress []struct{ Node, Message string }
	}
	g.Expect(json.Unmarshal(out.Bytes(), &report)).To(Succeed())
	g.Expect(report.Findings).To(BeEmpty())
	g.Expect(report.InProgress).To(BeEmpty(), "it would be a finding once the fleet is older")
	g.Expect(report.Nodes).To(Equal(size))
	g.Expect(exit).To(Equal(0))
}

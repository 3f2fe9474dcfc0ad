package audit_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/observe/audit"
	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/state"
)

func fromYAML(text string) map[string]any {
	var fields map[string]any
	if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
		panic(err)
	}
	return fields
}

// said is a condition in YAML.
func said(kind, status, reason string, ago time.Duration) string {
	return fmt.Sprintf("{type: %s, status: %q, reason: %q, lastTransitionTime: %q}", kind, status, reason, st.Ago(ago).Format(time.RFC3339))
}

// guest adds a hosted cluster's Machine, whose status is given in YAML.
func guest(age time.Duration, status string, changes ...func(*unstructured.Unstructured)) edit {
	return func(s *snapshot.Snapshot) {
		machine := clustertest.Untyped("cluster.x-k8s.io/v1beta1", "Machine", "clusters-shop", "shop-1")
		machine.SetCreationTimestamp(st.Ago(age))
		machine.SetAnnotations(map[string]string{"hypershift.openshift.io/nodePool": "clusters/shop"})
		machine.Object["status"] = fromYAML("{" + status + "}")
		for _, change := range changes {
			change(machine)
		}
		s.Add(machine)
	}
}

func nodePool(condition string) edit {
	return func(s *snapshot.Snapshot) {
		pool := clustertest.Untyped("hypershift.openshift.io/v1beta1", "NodePool", "clusters", "shop")
		pool.Object["status"] = fromYAML("conditions: [" + condition + "]")
		s.Add(pool)
	}
}

func deletedAgo(ago time.Duration) func(*unstructured.Unstructured) {
	return func(machine *unstructured.Unstructured) { machine.SetDeletionTimestamp(new(st.Ago(ago))) }
}

const provisioned, running = "phase: Provisioned", "phase: Running, nodeRef: {name: shop-node}"

func with(status, condition string) string { return status + ", conditions: [" + condition + "]" }

func TestAStuckMachineOfAnotherCluster(t *testing.T) {
	draining := with("phase: Deleting", said("Deleting", "True", "DrainingNode", long))
	for _, test := range []struct {
		where, says      string
		fault, lookAlike edit
	}{
		{"instance", "no instance yet", guest(long, "phase: Provisioning"), guest(short, "phase: Provisioning")},
		{
			"instance", "out of quota",
			guest(long, with("phase: Provisioning", "{type: InfrastructureReady, status: 'False', message: VcpuLimitExceeded}")),
			guest(long, "phase: Provisioning", func(m *unstructured.Unstructured) {
				m.SetAnnotations(map[string]string{"cluster.x-k8s.io/paused": ""})
			}),
		},
		{
			"instance", "has failed",
			guest(short, "phase: Failed, failureMessage: no such image"), guest(long, "phase: Failed", deletedAgo(short)),
		},
		{
			"boot", "has not joined",
			guest(long, provisioned), guest(time.Hour, with(provisioned, said("InfrastructureReady", "True", "", short))),
		},
		{
			"boot", "has not joined",
			guest(time.Hour, provisioned), guest(time.Hour, provisioned, func(m *unstructured.Unstructured) {
				m.Object["spec"] = fromYAML("infrastructureRef: {kind: AgentMachine}")
			}),
		},
		{
			"boot", "no payload for the host's NodePool: NodePool clusters/shop: ValidGeneratedPayload is False: InvalidConfiguration",
			all(guest(long, provisioned), nodePool(said("ValidGeneratedPayload", "False", "InvalidConfiguration", long))),
			all(guest(long, running), nodePool(said("ValidGeneratedPayload", "False", "InvalidConfiguration", long))),
		},
		{
			"boot", "has reached the Ignition server",
			all(guest(long, provisioned), nodePool(said("ReachedIgnitionEndpoint", "False", "ignitionNotReached", long))),
			guest(long, provisioned+", v1beta2: {conditions: ["+said("Paused", "True", "Paused", long)+"]}"),
		},
		{
			"ready", "Node shop-node: NodeHealthy is False",
			guest(st.Installed, with(running, said("NodeHealthy", "False", "NodeConditionsFailed", long))),
			guest(st.Installed, with(running, said("NodeHealthy", "False", "NodeConditionsFailed", 15*time.Minute))),
		},
		{
			"ready", "unhealthy",
			guest(st.Installed, with(running, said("NodeHealthy", "Unknown", "NodeHealthyUnknown", long))),
			guest(st.Installed, with(running, said("NodeHealthy", "Unknown", "ConnectionDown", long))),
		},
		{
			"drain", "has not finished",
			guest(st.Installed, draining, deletedAgo(4*time.Hour)), guest(st.Installed, draining, deletedAgo(65*time.Minute)),
		},
		{
			"removed", "still there",
			guest(st.Installed, with("phase: Deleting", said("DrainingSucceeded", "True", "", long)), deletedAgo(time.Hour+long)),
			guest(st.Installed, with("phase: Deleting", said("DrainingSucceeded", "True", "", short)), deletedAgo(time.Hour+short)),
		},
		{
			"instance", "no instance yet",
			guest(long, with("phase: Provisioning", said("BootstrapReady", "True", "", long))),
			guest(long, with("phase: Provisioning", said("BootstrapReady", "True", "", short))),
		},
		{
			"instance", "no instance yet",
			guest(long, "phase: Pending"),
			guest(long, with("phase: Pending", said("BootstrapReady", "False", "WaitingForControlPlaneAvailable", long))),
		},
		{
			"boot", "has not joined",
			all(guest(long, provisioned), nodePool(said("ReconciliationActive", "True", "", long))),
			all(guest(long, provisioned), nodePool(said("ReconciliationActive", "False", "ReconciliationPaused", long))),
		},
		{"removed", "still there", guest(long, "phase: Deleting", deletedAgo(long)), guest(long, "phase: Deleting", deletedAgo(short))},
	} {
		t.Run(test.where+" "+test.says, func(t *testing.T) {
			g, findings := NewWithT(t), audited(test.fault).Findings
			g.Expect(summarise(findings)).To(ConsistOf(test.where + " shop-1"))
			g.Expect(findings[0].Message).To(ContainSubstring(test.says))
			g.Expect(findings[0].Inspect).To(Equal("oc -n clusters-shop describe machines.cluster.x-k8s.io shop-1"))
			g.Expect(audited(test.lookAlike).Findings).To(BeEmpty())
		})
	}
}

func TestAGuestIsNotTakenForANamesake(t *testing.T) {
	named := func(namespace string) func(*unstructured.Unstructured) {
		return func(m *unstructured.Unstructured) {
			m.SetNamespace(namespace)
			m.SetName(st.MachineName(1))
		}
	}
	report := audited(all(guest(long, provisioned, named("a")), guest(long, provisioned, named("b")), guest(long, running, named("c"))))
	NewWithT(t).Expect(summarise(report.Findings)).To(Equal([]string{"boot machine-1", "boot machine-1"}))
}

func TestLiveReadsClusterAPIInEveryNamespaceOrElseInItsOwn(t *testing.T) {
	g, server := NewWithT(t), liveCluster(t)
	server.Serve(snapshot.ClusterAPIMachines.GroupVersionKind)
	for namespace, name := range map[string]string{"clusters-shop": "guest", state.ClusterAPINamespace: "own"} {
		machine := clustertest.Untyped("cluster.x-k8s.io/v1beta1", "Machine", namespace, name)
		machine.Object["status"] = fromYAML("phase: Failed")
		server.Add(machine)
	}
	g.Expect(summarise(auditLive(t, server, audit.Options{}).Findings)).To(ConsistOf("instance own", "instance guest"))

	server.On("list machines", func(r clustertest.Request, serve func() error) error {
		if r.Namespace == "" {
			return apierrors.NewForbidden(schema.GroupResource{Resource: r.Resource}, "", errors.New(clustertest.Refused))
		}
		return serve()
	})
	report := auditLive(t, server, audit.Options{})
	g.Expect(summarise(report.Findings)).To(ConsistOf("instance own"))
	g.Expect(report.Unknowns).To(ConsistOf(HaveField("Message", ContainSubstring("outside openshift-cluster-api could not be listed"))))
}

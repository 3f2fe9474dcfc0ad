package audit_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
)

func cordonedWith(program string, ago time.Duration) edit {
	return func(s *snapshot.Snapshot) {
		node := st.Node(1)
		st.CordonWith(node, program, ago)
		s.Add(node)
	}
}

func pausedWith(program string, ago time.Duration) edit {
	return all(func(s *snapshot.Snapshot) {
		pool := st.Pool("worker", 3)
		pool.Spec.Paused = true
		if program != "" {
			st.Wrote(pool, program, "f:spec", "f:paused")
		}
		s.Add(pool)
	}, rollingOut(ago))
}

func instanceLost(labels map[string]string, ago time.Duration) edit {
	return func(s *snapshot.Snapshot) {
		delete(s.Cluster.Nodes, worker)
		machine := s.Cluster.Machines[st.MachineName(1)]
		machine.Labels, machine.Status.Phase, machine.Status.LastUpdated = labels, new(machinev1.PhaseFailed), new(st.Ago(ago))
	}
}

func TestHowLongAnActIsExcusedDependsOnWhoActed(t *testing.T) {
	// This is past a stage's own timeout, and within that of a reboot or a removal.
	const awhile = 25 * time.Minute
	const never, forAwhile, forGood = "never", "for a while", "for good"
	by := func(act func(string, time.Duration) edit, program string) func(time.Duration) edit {
		return func(ago time.Duration) edit { return act(program, ago) }
	}
	for name, test := range map[string]struct {
		act     func(ago time.Duration) edit
		excused string
	}{
		"a person's cordon":              {by(cordonedWith, "oc"), forGood},
		"the autoscaler's cordon":        {by(cordonedWith, "cluster-autoscaler"), forAwhile},
		"the Machine API's cordon":       {by(cordonedWith, "machineset-controller"), never},
		"a health check's own cordon":    {by(cordonedWith, "machine-healthcheck"), never},
		"a cordon that names no program": {by(cordonedWith, ""), never},
		"a remediation's cordon": {func(ago time.Duration) edit {
			return all(cordonedWith("manager", ago), taint(corev1.TaintNodeOutOfService, ago))
		}, forAwhile},
		"a cordon for maintenance": {func(ago time.Duration) edit {
			return all(cordonedWith("manager", ago), taint("medik8s.io/drain", ago))
		}, forGood},
		"the autoscaler's taint": {func(ago time.Duration) edit { return taint(facts.AutoscalerRemovalTaint, ago) }, forAwhile},
		"a person's pause":       {by(pausedWith, "kubectl-patch"), forGood},
		"the product's pause":    {by(pausedWith, "machine-config-controller"), never},
		"a lost spot instance": {func(ago time.Duration) edit {
			return instanceLost(map[string]string{"machine.openshift.io/interruptible-instance": ""}, ago)
		}, forAwhile},
		"any other lost instance": {func(ago time.Duration) edit { return instanceLost(nil, ago) }, never},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(len(audited(test.act(awhile)).Findings) > 0).To(Equal(test.excused == never), "after %s", awhile)
			g.Expect(len(audited(test.act(days)).Findings) > 0).To(Equal(test.excused != forGood), "after %s", days)
		})
	}
}

func TestAPauseThatNamesNobodyIsNotKnownToBeExcused(t *testing.T) {
	g, report := NewWithT(t), audited(pausedWith("", days))
	g.Expect(report.Findings).To(BeEmpty())
	g.Expect(report.InProgress).NotTo(ContainElement(HaveField("Pool", "worker")))
	g.Expect(report.Unknowns).To(ConsistOf(And(HaveField("Pool", "worker"), HaveField("Message", ContainSubstring("do not say by whom")))))
}

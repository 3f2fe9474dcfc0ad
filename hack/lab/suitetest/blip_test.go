package suitetest

import (
	"testing"
	"time"
)

func TestABurstOnlyNotesAnUnrelatedBlip(t *testing.T) {
	onLongLab(t, "aws", func(l lab) {
		l.apply("{apiVersion: config.openshift.io/v1, kind: ClusterOperator, metadata: {name: network}, spec: {}}")
		degraded := func(status, message string) {
			const patch = `{"status": {"conditions": [{"type": "Degraded", "status": %q, "message": %q, "lastTransitionTime": %q}]}}`
			const asOperator = "oc patch clusteroperator network --subresource=status --field-manager=cluster-network-operator"
			l.sh(asOperator+" --type=merge -p '"+patch+"'", status, message, time.Now().UTC().Format(time.RFC3339))
		}
		degraded("False", "")
		run := l.disrupt("machineset-burst").reach("scaling it to zero")
		degraded("True", "a conflict in its own config")
		time.Sleep(3 * time.Second)
		degraded("False", "")
		run.wait().is(0, "network was Degraded", "a conflict in its own config")
	})
}

package suitetest

import (
	"encoding/json"
	"slices"
)

// smallestDump returns the directory of the dump that docs/audit.md says how to take.
func (l lab) smallestDump() string {
	dump := l.TempDir()
	l.sh(`oc adm inspect --dest-dir %[1]s nodes,csr,machineconfigpools,infrastructures,clusterversions
		oc adm inspect --dest-dir %[1]s -n openshift-machine-api machines.machine.openshift.io`, dump)
	return dump
}

// auditsAgree is given a node whose serving CSR is stuck, and adds an administrator's cordon, which is shown and is no finding.
func auditsAgree(l lab, uncertified string) {
	cordoned := l.workers()[0]
	l.sh("oc adm cordon %s; sleep 3", cordoned)
	defer l.sh("oc adm uncordon %s", cordoned)
	dump := l.smallestDump()
	l.sh(`mkdir -p %[1]s/namespaces/default/{core,coordination.k8s.io}
		oc -n default get configmaps -o yaml >%[1]s/namespaces/default/core/configmaps.yaml
		oc -n default get leases -o yaml >%[1]s/namespaces/default/coordination.k8s.io/leases.yaml`, dump)

	type finding struct{ Stage, Node string }
	// The second finding is what the run has kept.
	want, shown := []finding{{"serving-csr", uncertified}, {"ready", ""}}, finding{"ready", cordoned}
	for _, command := range [][]string{{"audit"}, {"audit", "--from", dump}} {
		var audit struct{ Findings, InProgress []finding }
		end := l.nodelife(append(command, "--timeout=ready=1s,serving-csr=1s", "-o", "json")...).wait().is(10)
		l.check(json.Unmarshal([]byte(end.output), &audit))
		if !slices.Equal(audit.Findings, want) {
			l.Errorf("%s found %v, want %v", command, audit.Findings, want)
		}
		if !slices.Contains(audit.InProgress, shown) {
			l.Errorf("%s has %v in progress, want %v", command, audit.InProgress, shown)
		}
	}
}

package suitetest

import (
	"regexp"
	"strings"
	"testing"
)

// gpuPool is a custom pool for the role of the MachineSet that gpuSet makes.
const gpuPool = `
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata: {name: gpu}
spec:
  machineConfigSelector: {matchExpressions: [{key: machineconfiguration.openshift.io/role, operator: In, values: [worker, gpu]}]}
  nodeSelector: {matchLabels: {node-role.kubernetes.io/gpu: ""}}
`

// gpuSet creates an empty copy of the first MachineSet, whose Nodes have a role, a label and a taint of their own.
func (l lab) gpuSet() (name string) {
	source := l.sh(machineAPI + "get machinesets -o jsonpath={.items[0].metadata.name}")
	name = source + "-gpu"
	const patch = `{"spec": {"replicas": 0, "template": {"spec": {
		"metadata": {"labels": {"node-role.kubernetes.io/gpu": "", "example.com/model": "large"}},
		"taints": [{"key": "example.com/gpu", "effect": "NoSchedule"}]}}}}`
	patched := l.sh(machineAPI+"patch machineset %s --dry-run=server --type=merge -p '%s' -o yaml", source, patch)
	l.apply(renamedCopy(patched, source, name))
	return name
}

// renamedCopy makes an object's YAML fit to be created under another name.
func renamedCopy(manifest, name, newName string) string {
	identity := regexp.MustCompile(`(?m)^ *(resourceVersion|uid): .*\n`)
	return strings.ReplaceAll(identity.ReplaceAllString(manifest, ""), name, newName)
}

func TestChosenWorkers(t *testing.T) {
	onLongLab(t, "aws", func(l lab) {
		l.step("a wrong choice is refused before any write", func(l lab) {
			l.awaitFit("machineset-scale")
			writes := l.writes()
			set := l.sh(machineAPI + "get machinesets -o jsonpath={.items[0].metadata.name}")
			l.disrupt("machineset-scale", "--machineset", set+"x").wait().is(11, "did you mean "+set)
			misspelt := l.write("patch.yaml", "publicIP: true")
			l.disrupt("machineset-scale", "--provider-spec-patch", misspelt).wait().is(11, `did you mean "publicIp"`)
			for _, write := range l.writes()[len(writes):] {
				if !strings.Contains(write, "/leases") {
					l.Errorf("it made a change: %s", write)
				}
			}
		})
		l.step("a patch brings out a bug", func(l lab) {
			l.awaitFit("machineset-scale")
			l.fault("machine-omits-public-dns")
			l.disrupt("machineset-scale", "--provider-spec-patch", l.write("patch.yaml", "publicIp: true")).wait().failedAt("serving-csr")
		})
		l.step("a set with its own role and pool", func(l lab) {
			l.apply(gpuPool)
			set := l.gpuSet()
			l.awaitFit("machineset-scale")
			l.nodelife("plan", "machineset-scale", "--machineset", set).wait().is(0, "MachineSet "+set)
			l.disrupt("machineset-scale", "node-reboot", "--machineset", set).wait().is(0)
			l.disrupt("config-drift", "--machineset", set).wait().is(11, "cannot be in two custom pools")
		})
	})
}

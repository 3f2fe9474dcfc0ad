// Package scenarios holds the suite's scenarios, one to a file. They are run through the
// nodelife command or the tests in e2e; other suites use framework/node.
package scenarios

import "github.com/nodelife/nodelife/internal/spec"

// All returns the scenarios in the order in which they run. The harmless ones are first, so that
// they see the cluster as it was, and last are those that may leave a pool unsettled if they fail.
// In between, one that spends a worker follows one that is long enough for the next to boot.
func All() []spec.Scenario {
	return []spec.Scenario{
		hostNetworkAPI,
		serviceNetworkMatrix,
		clusterAudit,
		vsphereUPIWorker,
		baremetalWorker,
		upiSameNameReplacement,
		machineSetScale,
		drainRespectsBudget,
		invalidProviderSpec,
		machineSetPublicIP,
		nodePowerCycle,
		instanceTerminated,
		servingCertRenewal,
		kubeletRestart,
		nodeReboot,
		scaleDownVictim,
		machineReplace,
		healthCheckRemediation,
		machineDeleteLostNode,
		nodeReregister,
		machineConfigRollout,
	}
}

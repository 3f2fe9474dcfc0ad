// Package scenarios holds the suite's scenarios, one to a file. They are run through the
// nodelife command or the tests in e2e; other suites use framework/node.
package scenarios

import "github.com/nodelife/nodelife/internal/spec"

// All returns the scenarios in the order in which they run: the harmless ones first, so that
// they see the cluster as it was, and last those that may leave a pool unsettled if they fail.
func All() []spec.Scenario {
	return []spec.Scenario{
		hostNetworkAPI,
		serviceNetworkMatrix,
		clusterAudit,
		machineSetScale,
		machineSetPublicIP,
		invalidProviderSpec,
		machineReplace,
		drainRespectsBudget,
		instanceTerminated,
		scaleDownVictim,
		healthCheckRemediation,
		machineDeleteLostNode,
		vsphereUPIWorker,
		baremetalWorker,
		upiSameNameReplacement,
		nodePowerCycle,
		servingCertRenewal,
		kubeletRestart,
		nodeReboot,
		machineConfigRollout,
		nodeReregister,
	}
}

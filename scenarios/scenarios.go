// Package scenarios holds the suite's scenarios, one to a file. They use only the framework's exported
// packages, so each is an example of what can be written in another module.
package scenarios

import "github.com/nodelife/nodelife/framework/scenario"

// All returns the scenarios in the order in which they run. The harmless ones are first, so that
// they see the cluster as it was, and last are those that may leave a pool unsettled if they fail.
// In between, one that spends a worker follows one that is long enough for the next to boot.
func All() []scenario.Scenario {
	return []scenario.Scenario{
		hostNetworkAPI,
		serviceNetworkMatrix,
		clusterAudit,
		vsphereUPIWorker,
		baremetalWorker,
		upiSameNameReplacement,
		machineSetScale,
		everyMachineSetJoins,
		machineSetBurst,
		autoscaleFromZero,
		drainRespectsBudget,
		invalidProviderSpec,
		machineSetPublicIP,
		minimalProviderSpec,
		oldBootImage,
		spotInterruption,
		nodePowerCycle,
		instanceTerminated,
		servingCertRenewal,
		machineMetadata,
		preTerminateHook,
		clientCertRecovery,
		kubeletRestart,
		nodeReboot,
		scaleDownVictim,
		machineReplace,
		healthCheckRemediation,
		healthCheckBrake,
		volumeFollowsPod,
		machineDeleteLostNode,
		authorityMoves,
		nodeReregister,
		machineConfigRollout,
		configWithoutReboot,
		configHostContent,
		kubeletConfig,
		osImage,
		poolRolloutOrder,
		uncordonDuringDrain,
		osChanges,
		configDrift,
		badConfigRecovery,
		updateFailsMidway,
		configFromFile,
	}
}

package variant

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/result"
)

func TestAMachineSetIsKnownByItsPool(t *testing.T) {
	for _, infrastructure := range []string{"ci-op-7hw3k0ty-b4c5d-x7k2p", "qe-bcdfg", "us-east-1-qe-2qz9n", "lab-a1b30"} {
		for ending, want := range map[string]string{
			"worker-us-east-1a": "worker", "worker-ap-southeast-2c": "worker", "worker-us-gov-west-1b": "worker",
			"worker-eastus21": "worker", "worker-southcentralus3": "worker", "worker-uksouth1": "worker", "worker-westus": "worker",
			"worker-germanywestcentral2": "worker", "worker-usgovvirginia1": "worker",
			"worker-a": "worker", "worker-0": "worker", "worker": "worker",
			"edge-us-east-1-nyc-1a": "edge", "gpu-us-west-2b": "gpu", "gpu-worker-us-west-2b": "gpu-worker",
			"worker-arm64-big-us-east-2a": "worker-arm64-big", "infra-worker-0": "infra-worker",
		} {
			name := infrastructure + "-" + ending
			older := &result.Run{MachineSets: []string{name, "another"}}
			current := &result.Run{Variant: &result.Variant{MachineSet: name, InfrastructureName: infrastructure}}
			for _, run := range []*result.Run{older, current} {
				NewWithT(t).Expect(Of(run).MachineSet).To(Equal(want), "%s, with %+v", name, run.Variant)
			}
		}
	}
	for _, byHand := range []string{"gpu", "gpu-worker", "worker-arm64-big"} {
		NewWithT(t).Expect(Of(&result.Run{MachineSets: []string{byHand}}).MachineSet).To(Equal(byHand))
	}
}

func TestAPatchIsTheSameOnEveryCluster(t *testing.T) {
	run := &result.Run{MachineSets: []string{"qe-x7k2p-worker-us-east-1a"}, ProviderSpecPatch: `{"subnet":"qe-x7k2p-public-us-east-1a"}`}
	NewWithT(t).Expect(Of(run).Patch).To(Equal(`{"subnet":"INFRA_ID-public-ZONE"}`))
}

func TestAWatchTellsOfItsUpgrade(t *testing.T) {
	for from, want := range map[string]string{"4.19.7": "4.19", "4.20.0": ""} {
		run := &result.Run{Cluster: result.Cluster{Version: "4.20.1"}, Watch: &result.Watch{FromVersion: from}}
		NewWithT(t).Expect(Of(run).UpgradeFrom).To(Equal(want))
	}
}

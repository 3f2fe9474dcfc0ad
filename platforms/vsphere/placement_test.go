package vsphere

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
)

func TestAPortGroupIsLookedUpInTheComputeCluster(t *testing.T) {
	s, ctx := newSim(t), t.Context()
	const name = "DC0_DVPG0"
	own, err := s.finder.Network(ctx, "/DC0/network/"+name)
	s.Expect(err).To(Succeed())
	// A switch that no host of the cluster is on has a port group of the same name.
	elsewhere, err := s.folder("/DC0/network").CreateFolder(ctx, "elsewhere")
	s.Expect(err).To(Succeed())
	twin := &simulator.DistributedVirtualPortgroup{}
	twin.Name, twin.Self = name, types.ManagedObjectReference{Type: "DistributedVirtualPortgroup", Value: "twin"}
	folder := s.model.Map().Get(elsewhere.Reference()).(*simulator.Folder)
	s.model.Map().PutEntity(folder, twin)
	folder.ChildEntity = append(folder.ChildEntity, twin.Self)

	s.env[envNetwork] = name
	placed, err := s.adapter().place(ctx)
	s.Expect(err).To(Succeed())
	s.Expect(placed.network).To(HaveField("Port.PortgroupKey", own.Reference().Value))
}

func TestCIsSettingsNameACAFileThatIsNotThere(t *testing.T) {
	s := newSim(t)
	s.env[envInsecure], s.env[envCACerts] = "1", "/var/run/vault/absent/vcenter-certificate"
	s.Expect(s.adapter().place(t.Context())).Error().To(Succeed())
}

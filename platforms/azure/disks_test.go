package azure

import (
	"testing"

	compute "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/clustertest"
)

var setWithDataDisk = clustertest.MachineSet("workers", map[string]any{"dataDisks": []any{map[string]any{"nameSuffix": "scratch_1"}}})

func TestDeletingAVMDeletesOnlyItsOwnDisks(t *testing.T) {
	const (
		created, attached = compute.DiskCreateOptionTypesEmpty, compute.DiskCreateOptionTypesAttach
		deleted, kept     = compute.DiskDeleteOptionTypesDelete, compute.DiskDeleteOptionTypesDetach
	)
	for name, test := range map[string]struct {
		disk    string
		create  compute.DiskCreateOptionTypes
		option  *compute.DiskDeleteOptionTypes
		refused bool
	}{
		"a CSI volume":                  {"pvc-1", attached, new(kept), false},
		"a volume with no option":       {"pvc-1", attached, nil, false},
		"the Machine's own":             {machine + "_scratch_1", created, new(deleted), false},
		"attached later":                {"pvc-1", attached, new(deleted), true},
		"created later":                 {machine + "_DataDisk_0", created, new(deleted), true},
		"in the place of the Machine's": {machine + "_scratch_1", attached, new(deleted), true},
		"named after another Machine":   {"worker-0_scratch_1", created, new(deleted), true},
	} {
		t.Run(name, func(t *testing.T) {
			g, r := NewWithT(t), newGroup()
			r.dataDisks = []*compute.DataDisk{{Name: &test.disk, CreateOption: &test.create, DeleteOption: test.option}}
			err := r.adapter(t, setWithDataDisk).Terminate(t.Context(), prefix, platform.Resource{Kind: "instance", ID: vmID})
			if test.refused {
				g.Expect(r.owners).To(HaveKey(vmID))
				g.Expect(err).To(And(MatchError(platform.ErrForeignDisk), MatchError(ContainSubstring(test.disk))))
			} else {
				g.Expect(err).To(Succeed())
				g.Expect(r.owners).NotTo(HaveKey(vmID))
			}
		})
	}
}

func TestSweepSparesDisksThatAreOnlyNamedAfterTheVM(t *testing.T) {
	const own, added, copied = disks + machine + "_scratch_1", disks + machine + "_DataDisk_0", diskID + "-copy"
	g, r := NewWithT(t), newGroup()
	r.owners = map[string]string{diskID: "", own: "", added: "", copied: ""}
	a := r.adapter(t, setWithDataDisk)

	g.Expect(a.Marked(t.Context(), prefix)).To(ConsistOf(HaveField("ID", diskID), HaveField("ID", own)))
	for _, id := range []string{added, copied} {
		g.Expect(a.Terminate(t.Context(), prefix, platform.Resource{Kind: "disk", ID: id})).To(MatchError(platform.ErrNotOurs))
	}
	g.Expect(a.Terminate(t.Context(), prefix, platform.Resource{Kind: "disk", ID: own})).To(Succeed())
	g.Expect(r.owners).To(Equal(map[string]string{diskID: "", added: "", copied: ""}))
}

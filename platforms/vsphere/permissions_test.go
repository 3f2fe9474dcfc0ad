package vsphere

import (
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/clustertest"
)

// privilegeOfTask is what the vSphere API's reference requires of each task that the adapter starts.
var privilegeOfTask = map[string]string{
	"CloneVM_Task":    "VirtualMachine.Provisioning.DeployTemplate",
	"PowerOnVM_Task":  "VirtualMachine.Interact.PowerOn",
	"PowerOffVM_Task": "VirtualMachine.Interact.PowerOff",
	"Destroy_Task":    "VirtualMachine.Inventory.Delete",
	// Its only change to a VM that exists is to detach a disk.
	"ReconfigVM_Task": "VirtualMachine.Config.RemoveDisk",
}

// strictAuthority stands in for the simulator's, which grants everything. It also notes the tasks that are started.
type strictAuthority struct {
	mo.AuthorizationManager
	denied string

	mu           sync.Mutex
	asked, tasks []string
}

func (s *sim) authority(denied string) *strictAuthority {
	m := &strictAuthority{denied: denied}
	m.Self = *s.admin.ServiceContent.AuthorizationManager
	s.model.Map().Put(m)
	s.model.Map().Handler = func(_ *simulator.Context, method *simulator.Method) (mo.Reference, types.BaseMethodFault) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if strings.HasSuffix(method.Name, "_Task") {
			m.tasks = append(m.tasks, method.Name)
		}
		return nil, nil
	}
	return m
}

func (a *strictAuthority) HasPrivilegeOnEntity(request *types.HasPrivilegeOnEntity) soap.HasFault {
	a.mu.Lock()
	defer a.mu.Unlock()
	answer := &types.HasPrivilegeOnEntityResponse{}
	for _, privilege := range request.PrivId {
		a.asked, answer.Returnval = append(a.asked, privilege), append(answer.Returnval, privilege != a.denied)
	}
	return &methods.HasPrivilegeOnEntityBody{Res: answer}
}

func TestThePrivilegesAreWhatIsCheckedAndCalled(t *testing.T) {
	s, ctx, sample := newSim(t), t.Context(), platform.Ref{Name: workerName}
	a := s.adapter()
	all := []string{
		"VirtualMachine.Provisioning.Clone", // for a plain VM
		"Datastore.Browse",                  // optional
	}
	s.clone(clusterFolder, prefix+"leak")
	for use, act := range map[platform.Use]func(){
		platform.SwitchingPower: func() {
			s.Expect(a.Stop(ctx, sample)).To(Succeed())
			s.Expect(a.Start(ctx, sample)).To(Succeed())
		},
		platform.Terminating: func() {
			marked, err := a.Marked(ctx, prefix)
			s.Expect(marked, err).To(HaveLen(1))
			s.Expect(a.Terminate(ctx, prefix, marked[0])).To(Succeed())
		},
		platform.Provisioning: func() {
			plan := s.plan(a)
			s.Expect(a.Provision(ctx, plan, ignition)).To(Succeed())
			s.Expect(a.Destroy(ctx, plan)).To(Succeed())
		},
	} {
		m := s.authority("")
		s.Expect(a.MissingPermissions(ctx, use, sample)).To(BeEmpty())
		s.Expect(m.tasks).To(BeEmpty(), "the check for %s starts no task", use)
		act()
		s.Expect(m.tasks).NotTo(BeEmpty())
		for _, task := range slices.DeleteFunc(m.tasks, func(task string) bool { return strings.HasPrefix(task, "SearchDatastore") }) {
			s.Expect(m.asked).To(ContainElement(privilegeOfTask[task]), "%s, for %s", task, use)
		}
		all = append(all, m.asked...)
	}
	s.Expect(clustertest.Documented(t, "vsphere", `(VirtualMachine\.\w+|Resource|Datastore|Network)\.\w+`)).To(Equal(clustertest.Set(all)))
}

func TestAMissingPrivilegeIsNamedWithItsEntity(t *testing.T) {
	s, sample := newSim(t), platform.Ref{Name: workerName}
	a := s.adapter()
	s.authority("Network.Assign")
	s.Expect(a.MissingPermissions(t.Context(), platform.Provisioning, sample)).To(ConsistOf("Network.Assign on the network"))
	s.authority("VirtualMachine.Inventory.Delete")
	s.Expect(a.MissingPermissions(t.Context(), platform.Terminating, sample)).
		To(ConsistOf("VirtualMachine.Inventory.Delete on VM " + workerName))
	s.Expect(a.MissingPermissions(t.Context(), platform.Provisioning, sample)).
		To(ConsistOf("VirtualMachine.Inventory.Delete on the folder"))
	s.Expect(a.MissingPermissions(t.Context(), platform.SwitchingPower, sample)).To(BeEmpty())
}

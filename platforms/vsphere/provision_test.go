package vsphere

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/clustertest"
)

const (
	prefix        = "nodelife-r1-"
	hostName      = prefix + "a"
	clusterFolder = "/DC0/vm/" + clustertest.InfraID
)

var ignition = []byte(`{"ignition":{"version":"3.2.0"}}`)

func (s *sim) plan(a *adapter) platform.Plan {
	plan, err := a.PlanHost(s.t.Context(), hostName, "r1")
	s.ExpectWithOffset(1, err).To(Succeed())
	return plan
}

func TestLifeOfAWorker(t *testing.T) {
	s, ctx := newSim(t), t.Context()
	maps.Copy(s.env, map[string]string{envAddress: "192.0.2.20/23", envGateway: "192.0.2.1", envNameservers: "192.0.2.2, 192.0.2.3"})
	a, before := s.adapter(), s.count()
	plan := s.plan(a)
	ref := platform.Ref{ID: plan.ID}
	s.Expect(fmt.Sprint(plan.Addresses)).To(Equal("[192.0.2.20]"))
	s.Expect(s.count()).To(Equal(before))
	s.Expect(a.Destroy(ctx, plan)).To(Succeed(), "never provisioned")

	for range 2 {
		s.Expect(a.Provision(ctx, plan, ignition)).To(Succeed())
	}
	handle, made := s.vm(clusterFolder + "/" + hostName)
	extra := object.OptionValueList(made.Config.ExtraConfig).StringMap()
	kargs := "ip=192.0.2.20::192.0.2.1:255.255.254.0:" + hostName + "::none nameserver=192.0.2.2 nameserver=192.0.2.3"
	for key, want := range map[string]string{
		"guestinfo.ignition.config.data":           base64.StdEncoding.EncodeToString(ignition),
		"guestinfo.ignition.config.data.encoding":  "base64",
		"guestinfo.hostname":                       hostName,
		"disk.EnableUUID":                          "TRUE",
		"guestinfo.afterburn.initrd.network-kargs": kargs,
	} {
		s.Expect(extra).To(HaveKeyWithValue(key, want))
	}
	devices := object.VirtualDeviceList(made.Config.Hardware.Device)
	s.Expect(made.Config.Hardware.MemoryMB).To(BeEquivalentTo(8192))
	s.Expect(devices.SelectByType((*types.VirtualDisk)(nil))).To(ConsistOf(HaveField("CapacityInKB", int64(120<<20))))
	s.Expect(devices.SelectByType((*types.VirtualEthernetCard)(nil))).To(ConsistOf(HaveField("Backing.DeviceName", "VM Network")))

	reported := types.VirtualMachineConfigSpec{
		ExtraConfig: object.OptionValueListFromMap(map[string]string{"SET.guest.ipAddress": "192.0.2.20"}),
	}
	s.Expect(runTask(ctx, func(ctx context.Context) (*object.Task, error) { return handle.Reconfigure(ctx, reported) })).To(Succeed())
	for _, ref := range []platform.Ref{ref, {ProviderID: providerScheme + made.Config.Uuid}, {Name: hostName}} {
		s.Expect(a.Instance(ctx, ref)).To(And(
			HaveField("Name", hostName),
			HaveField("State", platform.Running),
			HaveField("PrivateIPs", plan.Addresses),
		))
	}
	s.Expect(a.Stop(ctx, ref)).To(Succeed())
	s.Expect(a.Instance(ctx, ref)).To(HaveField("State", platform.Stopped))
	s.Expect(a.Start(ctx, ref)).To(Succeed())
	s.Expect(a.Instance(ctx, ref)).To(HaveField("State", platform.Running))

	delete(s.env, envTemplate)
	for range 2 {
		s.Expect(s.adapter().Destroy(ctx, plan)).To(Succeed(), "cleanup needs only credentials")
	}
	s.Expect(s.count()).To(Equal(before))
	s.Expect(a.Instance(ctx, ref)).To(HaveField("State", platform.Gone))
}

func TestDestroySparesWhatIsNotMarked(t *testing.T) {
	s, ctx := newSim(t), t.Context()
	a := s.adapter()
	plan := s.plan(a)
	s.clone(clusterFolder, hostName)
	before := s.count()

	s.Expect(a.PlanHost(ctx, hostName, "r1")).Error().To(MatchError(ContainSubstring("exists already")))
	s.Expect(a.Provision(ctx, plan, ignition)).To(MatchError(ContainSubstring("cloning")))
	s.Expect(a.Destroy(ctx, plan)).To(Succeed())
	_, stranger := s.vm(clusterFolder + "/" + hostName)
	for _, mark := range []string{"r1", ""} {
		s.Expect(a.Destroy(ctx, platform.Plan{ID: stranger.Config.InstanceUuid, Mark: mark})).To(MatchError(platform.ErrNotOurs))
	}
	s.Expect(s.count()).To(Equal(before))
}

func TestDestroyCatchesACloneThatOutlivedItsRun(t *testing.T) {
	s := newSim(t)
	a, before := s.adapter(), s.count()
	plan := s.plan(a)
	simulator.TaskDelay.MethodDelay = map[string]int{"CloneVm": 700, "LockHandoff": 0}
	defer func() { simulator.TaskDelay.MethodDelay = nil }()

	ctx, kill := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- a.Provision(ctx, plan, ignition) }()
	clones := func() (states []types.TaskInfoState) {
		template, err := a.find(t.Context(), platform.Ref{Name: templateName})
		s.Expect(err).To(Succeed())
		for _, ref := range template.RecentTask {
			var task mo.Task
			s.Expect(template.handle.Properties(t.Context(), ref, []string{"info"}, &task)).To(Succeed())
			if task.Info.DescriptionId == "VirtualMachine.cloneVm" {
				states = append(states, task.Info.State)
			}
		}
		return states
	}
	s.Eventually(clones).WithTimeout(time.Minute).ShouldNot(BeEmpty())
	kill()
	<-ended

	s.Expect(s.adapter().Destroy(t.Context(), plan)).To(Succeed())
	s.Expect(clones()).To(ConsistOf(types.TaskInfoStateSuccess))
	s.Expect(s.count()).To(Equal(before))
}

func TestWrongSettingsCreateNothing(t *testing.T) {
	s := newSim(t)
	good, before := s.env, s.count()
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "worker-0"},
		Status:     corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Address: "192.0.2.9"}}},
	}
	for _, test := range [][2]string{
		{envTemplate, "nothing"}, {envTemplate, workerName}, {envDatacenter, "nothing"}, {envDatastore, "nothing"},
		{envFolder, "nothing"}, {envResourcePool, "nothing"}, {envNetwork, "nothing"}, {envFailureDomain, "west"},
		{envCPUs, "0"}, {envMemory, "8G"}, {envAddress, "192.0.2.20"}, {envAddress, "192.0.2.9/24"},
		{envGateway, "2001:db8::1"}, {envNameservers, ""}, {envInsecure, "maybe"}, {envCACerts, ""},
		{envPassword, clustertest.Secret + "-old"}, {envUsername, ""}, {envURL, "https://admin:" + clustertest.Secret + "/x@127.0.0.1"},
	} {
		t.Run(test[0], func(t *testing.T) {
			s.env = map[string]string{envAddress: "192.0.2.20/24", envGateway: "192.0.2.1", envNameservers: "192.0.2.2"}
			maps.Copy(s.env, good)
			s.env[test[0]] = test[1]
			_, err := s.adapter(node).PlanHost(t.Context(), hostName, "r1")
			clustertest.WantWrong(t, err, test[0])
		})
	}
	s.env = good
	delete(s.env, envTemplate)
	_, err := s.adapter().PlanHost(t.Context(), hostName, "r1")
	clustertest.WantMissing(t, err, envTemplate)
	s.Expect(s.count()).To(Equal(before))
}

func TestIPv6KernelArguments(t *testing.T) {
	g := NewWithT(t)
	env := map[string]string{envAddress: "2001:db8::20/64", envGateway: "2001:db8::1", envNameservers: "2001:db8::2"}
	shape, err := readShape(func(name string) string { return env[name] })
	g.Expect(err).To(Succeed())
	g.Expect(shape.kernelArguments("a")).To(Equal("ip=[2001:db8::20]::[2001:db8::1]:64:a::none nameserver=[2001:db8::2]"))
}

func TestSweepGoesByFolderOrTag(t *testing.T) {
	s, ctx := newSim(t), t.Context()
	s.clone(clusterFolder, prefix+"in-folder")
	tagged := s.clone("/DC0/vm", prefix+"tagged")
	s.clone("/DC0/vm", prefix+"elsewhere")
	s.clone(clusterFolder, "nodelife-r2-a")
	client := rest.NewClient(s.admin.Client)
	s.Expect(client.Login(ctx, s.url.User)).To(Succeed())
	manager := tags.NewManager(client)
	category, err := manager.CreateCategory(ctx, &tags.Category{Name: "openshift-" + clustertest.InfraID})
	s.Expect(err).To(Succeed())
	tag, err := manager.CreateTag(ctx, &tags.Tag{Name: clustertest.InfraID, CategoryID: category})
	s.Expect(err).To(Succeed())
	s.Expect(manager.AttachTag(ctx, tag, tagged)).To(Succeed())

	a, before := s.adapter(), s.count()
	marked, err := a.Marked(ctx, prefix)
	s.Expect(err).To(Succeed())
	s.Expect(marked).To(ConsistOf(HaveField("Name", prefix+"in-folder"), HaveField("Name", prefix+"tagged")))
	for _, name := range []string{prefix + "elsewhere", "nodelife-r2-a"} {
		s.Expect(a.Terminate(ctx, prefix, platform.Resource{Kind: "instance", Name: name})).To(MatchError(platform.ErrNotOurs))
	}
	for _, resource := range append(marked, marked...) {
		s.Expect(a.Terminate(ctx, prefix, resource)).To(Succeed())
	}
	s.Expect(s.count()).To(Equal(before - 2))
}

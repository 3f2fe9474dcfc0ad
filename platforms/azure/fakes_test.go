package azure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	azfake "github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	compute "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	computefake "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9/fake"
	network "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	networkfake "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8/fake"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/clustertest"
)

const (
	group   = clustertest.InfraID + "-rg"
	prefix  = "nodelife-r1-"
	machine = prefix + "abcde"

	groupID   = "/subscriptions/sub/resourceGroups/" + group + "/providers/"
	vms       = groupID + "Microsoft.Compute/virtualMachines/"
	disks     = groupID + "Microsoft.Compute/disks/"
	nics      = groupID + "Microsoft.Network/networkInterfaces/"
	addresses = groupID + "Microsoft.Network/publicIPAddresses/"

	vmID, diskID     = vms + machine, disks + machine + "_OSDisk"
	nicID, addressID = nics + machine + "-nic", addresses + clustertest.InfraID + "-" + machine
)

// resourceGroup is the state behind the SDK's own fake servers.
type resourceGroup struct {
	// owners maps each resource's ID to the cluster that it is tagged for, if any.
	owners map[string]string
	// power is what the instance view will show, one read after the other.
	power []string
	// refusal turns down the next operation, and failure ends it once begun.
	refusal, failure string
	// dataDisks are attached to every VM.
	dataDisks []*compute.DataDisk
	// asked holds the role action of each request.
	asked []string
}

func newGroup() *resourceGroup {
	return &resourceGroup{
		owners: map[string]string{vmID: clustertest.InfraID, nicID: "", diskID: "", addressID: clustertest.InfraID},
		power:  []string{"running"},
	}
}

// pages puts each resource of a kind on a page of its own.
func pages[Page any](r *resourceGroup, kind string, page func(item) Page) (responder azfake.PagerResponder[Page]) {
	for _, id := range slices.Sorted(maps.Keys(r.owners)) {
		if name, ok := strings.CutPrefix(id, kind); ok {
			it := item{id: &id, name: &name}
			if owner := r.owners[id]; owner != "" {
				it.tags = map[string]*string{clusterTagPrefix + owner: new("owned")}
			}
			responder.AddPage(http.StatusOK, page(it), nil)
		}
	}
	responder.AddPage(http.StatusOK, *new(Page), nil)
	return responder
}

// operation is a long-running one that has its effect unless it is meant to fail.
func operation[T any](r *resourceGroup, effect func()) (responder azfake.PollerResponder[T], refusal azfake.ErrorResponder) {
	responder.AddNonTerminalResponse(http.StatusAccepted, nil)
	switch {
	case r.refusal != "":
		refusal.SetResponseError(http.StatusBadRequest, r.refusal)
	case r.failure != "":
		responder.SetTerminalError(http.StatusConflict, r.failure)
	default:
		effect()
		responder.SetTerminalResponse(http.StatusOK, *new(T), nil)
	}
	r.refusal, r.failure = "", ""
	return responder, refusal
}

func get[T any](r *resourceGroup, id string, value T) (responder azfake.Responder[T], failure azfake.ErrorResponder) {
	if _, ok := r.owners[id]; ok {
		responder.SetResponse(http.StatusOK, value, nil)
	} else {
		failure.SetResponseError(http.StatusNotFound, "ResourceNotFound")
	}
	return responder, failure
}

func (r *resourceGroup) vmServer() *computefake.VirtualMachinesServer {
	return &computefake.VirtualMachinesServer{
		Get: func(
			_ context.Context, _, name string, _ *compute.VirtualMachinesClientGetOptions,
		) (azfake.Responder[compute.VirtualMachinesClientGetResponse], azfake.ErrorResponder) {
			power := r.power[0]
			r.power = r.power[min(1, len(r.power)-1):]
			return get(r, vms+name, compute.VirtualMachinesClientGetResponse{VirtualMachine: compute.VirtualMachine{
				ID: new(vms + name), Name: &name, Properties: &compute.VirtualMachineProperties{
					OSProfile: &compute.OSProfile{ComputerName: &name},
					InstanceView: &compute.VirtualMachineInstanceView{
						Statuses: []*compute.InstanceViewStatus{{Code: new("PowerState/" + power)}},
					},
					NetworkProfile: &compute.NetworkProfile{NetworkInterfaces: []*compute.NetworkInterfaceReference{{ID: new(nicID)}}},
				},
			}})
		},
		NewListPager: func(
			string, *compute.VirtualMachinesClientListOptions,
		) azfake.PagerResponder[compute.VirtualMachinesClientListResponse] {
			return pages(r, vms, func(it item) (page compute.VirtualMachinesClientListResponse) {
				properties := &compute.VirtualMachineProperties{StorageProfile: &compute.StorageProfile{DataDisks: r.dataDisks}}
				page.Value = []*compute.VirtualMachine{{ID: it.id, Name: it.name, Tags: it.tags, Properties: properties}}
				return page
			})
		},
		BeginDelete: func(
			_ context.Context, _, name string, _ *compute.VirtualMachinesClientBeginDeleteOptions,
		) (azfake.PollerResponder[compute.VirtualMachinesClientDeleteResponse], azfake.ErrorResponder) {
			return operation[compute.VirtualMachinesClientDeleteResponse](r, func() { delete(r.owners, vms+name) })
		},
		BeginPowerOff: func(
			context.Context, string, string, *compute.VirtualMachinesClientBeginPowerOffOptions,
		) (azfake.PollerResponder[compute.VirtualMachinesClientPowerOffResponse], azfake.ErrorResponder) {
			powerOff := func() { r.power = []string{"running", "stopping", "stopped"} }
			return operation[compute.VirtualMachinesClientPowerOffResponse](r, powerOff)
		},
		BeginStart: func(
			context.Context, string, string, *compute.VirtualMachinesClientBeginStartOptions,
		) (azfake.PollerResponder[compute.VirtualMachinesClientStartResponse], azfake.ErrorResponder) {
			start := func() { r.power = []string{"stopped", "starting", "running"} }
			return operation[compute.VirtualMachinesClientStartResponse](r, start)
		},
	}
}

func (r *resourceGroup) diskServer() *computefake.DisksServer {
	return &computefake.DisksServer{
		NewListByResourceGroupPager: func(
			string, *compute.DisksClientListByResourceGroupOptions,
		) azfake.PagerResponder[compute.DisksClientListByResourceGroupResponse] {
			return pages(r, disks, func(it item) (page compute.DisksClientListByResourceGroupResponse) {
				page.Value = []*compute.Disk{{ID: it.id, Name: it.name, Tags: it.tags}}
				return page
			})
		},
		BeginDelete: func(
			_ context.Context, _, name string, _ *compute.DisksClientBeginDeleteOptions,
		) (azfake.PollerResponder[compute.DisksClientDeleteResponse], azfake.ErrorResponder) {
			return operation[compute.DisksClientDeleteResponse](r, func() { delete(r.owners, disks+name) })
		},
	}
}

func (r *resourceGroup) nicServer() *networkfake.InterfacesServer {
	return &networkfake.InterfacesServer{
		Get: func(
			_ context.Context, _, name string, _ *network.InterfacesClientGetOptions,
		) (azfake.Responder[network.InterfacesClientGetResponse], azfake.ErrorResponder) {
			var nic network.InterfacesClientGetResponse
			nic.Properties = &network.InterfacePropertiesFormat{IPConfigurations: []*network.InterfaceIPConfiguration{{
				Properties: &network.InterfaceIPConfigurationPropertiesFormat{
					PrivateIPAddress: new("10.0.128.7"),
					PublicIPAddress:  &network.PublicIPAddress{ID: new(addressID)},
				},
			}}}
			return get(r, nics+name, nic)
		},
		NewListPager: func(string, *network.InterfacesClientListOptions) azfake.PagerResponder[network.InterfacesClientListResponse] {
			return pages(r, nics, func(it item) (page network.InterfacesClientListResponse) {
				page.Value = []*network.Interface{{ID: it.id, Name: it.name, Tags: it.tags}}
				return page
			})
		},
		BeginDelete: func(
			_ context.Context, _, name string, _ *network.InterfacesClientBeginDeleteOptions,
		) (azfake.PollerResponder[network.InterfacesClientDeleteResponse], azfake.ErrorResponder) {
			return operation[network.InterfacesClientDeleteResponse](r, func() { delete(r.owners, nics+name) })
		},
	}
}

func (r *resourceGroup) addressServer() *networkfake.PublicIPAddressesServer {
	return &networkfake.PublicIPAddressesServer{
		Get: func(
			_ context.Context, _, name string, _ *network.PublicIPAddressesClientGetOptions,
		) (azfake.Responder[network.PublicIPAddressesClientGetResponse], azfake.ErrorResponder) {
			var address network.PublicIPAddressesClientGetResponse
			address.Properties = &network.PublicIPAddressPropertiesFormat{
				IPAddress:   new("203.0.113.7"),
				DNSSettings: &network.PublicIPAddressDNSSettings{Fqdn: new("public.test")},
			}
			return get(r, addresses+name, address)
		},
		NewListPager: func(
			string, *network.PublicIPAddressesClientListOptions,
		) azfake.PagerResponder[network.PublicIPAddressesClientListResponse] {
			return pages(r, addresses, func(it item) (page network.PublicIPAddressesClientListResponse) {
				page.Value = []*network.PublicIPAddress{{ID: it.id, Name: it.name, Tags: it.tags}}
				return page
			})
		},
		BeginDelete: func(
			_ context.Context, _, name string, _ *network.PublicIPAddressesClientBeginDeleteOptions,
		) (azfake.PollerResponder[network.PublicIPAddressesClientDeleteResponse], azfake.ErrorResponder) {
			return operation[network.PublicIPAddressesClientDeleteResponse](r, func() { delete(r.owners, addresses+name) })
		},
	}
}

// adapter builds its own client, since the fakes work only in-process. Nothing is dialed.
func (r *resourceGroup) adapter(t *testing.T, objects ...runtime.Object) *adapter {
	via := func(transport policy.Transporter) *arm.ClientOptions {
		return &arm.ClientOptions{ClientOptions: policy.ClientOptions{Transport: transport, PerCallPolicies: []policy.Policy{r}}}
	}
	a, token := New(clustertest.New(nil, objects...)).(*adapter), &azfake.TokenCredential{}
	_, err := a.client.Get(t.Context(), func(context.Context) (*client, error) {
		c := &client{group: group}
		var errs [4]error
		c.vms, errs[0] = compute.NewVirtualMachinesClient("sub", token, via(computefake.NewVirtualMachinesServerTransport(r.vmServer())))
		c.disks, errs[1] = compute.NewDisksClient("sub", token, via(computefake.NewDisksServerTransport(r.diskServer())))
		c.nics, errs[2] = network.NewInterfacesClient("sub", token, via(networkfake.NewInterfacesServerTransport(r.nicServer())))
		addressTransport := networkfake.NewPublicIPAddressesServerTransport(r.addressServer())
		c.addresses, errs[3] = network.NewPublicIPAddressesClient("sub", token, via(addressTransport))
		return c, errors.Join(errs[:]...)
	})
	NewWithT(t).Expect(err).To(Succeed())
	return a
}

func TestInstance(t *testing.T) {
	g, r := NewWithT(t), newGroup()
	a := r.adapter(t)
	for _, ref := range []platform.Ref{{ID: vmID}, {ProviderID: "azure://" + vmID}, {Name: machine}} {
		got, err := a.Instance(t.Context(), ref)
		g.Expect(err).To(Succeed())
		g.Expect(got).To(And(HaveField("ID", vmID), HaveField("State", platform.Running)))
		reachedAt := fmt.Sprint(got.PrivateIPs, got.PublicIPs, got.DNSNames)
		g.Expect(reachedAt).To(Equal("[10.0.128.7] [203.0.113.7] [" + machine + " public.test]"))
	}
	g.Expect(a.Instance(t.Context(), platform.Ref{Name: "nobody"})).To(HaveField("State", platform.Gone))
	g.Expect(a.Instance(t.Context(), platform.Ref{ID: nicID})).Error().To(MatchError(ContainSubstring("does not name an Azure VM")))

	delete(r.owners, nicID)
	g.Expect(a.Instance(t.Context(), platform.Ref{ID: vmID})).To(HaveField("PrivateIPs", BeEmpty()))
}

func TestPowerWaitsForTheInstanceView(t *testing.T) {
	g, r, ref := NewWithT(t), newGroup(), platform.Ref{Name: machine}
	a := r.adapter(t)
	g.Expect(a.Stop(t.Context(), ref)).To(Succeed())
	g.Expect(a.Instance(t.Context(), ref)).To(HaveField("State", platform.Stopped))
	r.failure = "AllocationFailed"
	// A fake cannot repeat an operation that failed, so this one gets fakes of its own.
	g.Expect(r.adapter(t).Start(t.Context(), ref)).To(MatchError(ContainSubstring("AllocationFailed")))
	g.Expect(a.Start(t.Context(), ref)).To(Succeed())
	g.Expect(a.Instance(t.Context(), ref)).To(HaveField("State", platform.Running))
}

func TestSweepRemovesOursAndSparesLookAlikes(t *testing.T) {
	g, r := NewWithT(t), newGroup()
	lookAlikes := map[string]string{
		vms + prefix + "other":    "other-cluster",
		vms + "nodelife-r2-abcde": clustertest.InfraID,
		vms + "x-" + machine:      "",
	}
	maps.Copy(r.owners, lookAlikes)
	a := r.adapter(t)

	marked, err := a.Marked(t.Context(), prefix)
	g.Expect(err).To(Succeed())
	g.Expect(marked).To(HaveExactElements(
		HaveField("ID", vmID),
		HaveField("ID", nicID),
		HaveField("ID", diskID),
		HaveField("ID", addressID),
	))
	for _, id := range append(slices.Collect(maps.Keys(lookAlikes)), strings.Replace(vmID, group, "other-rg", 1)) {
		notOurs := platform.Resource{Kind: "instance", ID: id, Name: machine}
		g.Expect(a.Terminate(t.Context(), prefix, notOurs)).To(MatchError(platform.ErrNotOurs), path.Base(id))
	}
	for _, resource := range append(marked, marked...) {
		if resource.Kind == "nic" {
			r.refusal = "NicReservedForAnotherVm"
		}
		g.Expect(a.Terminate(t.Context(), prefix, resource)).To(Succeed())
	}
	g.Expect(r.owners).To(Equal(lookAlikes))
}

func TestLongestMachineSetNameFillsTheAddressName(t *testing.T) {
	set := strings.Repeat("s", New(clustertest.New(nil)).(platform.PublicIP).MaxMachineSetName())
	NewWithT(t).Expect(clustertest.InfraID + "-" + set + "-abcde").To(HaveLen(63))
}

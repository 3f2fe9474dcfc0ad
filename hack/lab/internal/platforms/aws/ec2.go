package aws

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/power"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

const (
	region  = "us-west-2"
	imageID = "ami-0c0ffee0c0ffee001"
	vpcID   = "vpc-0c0ffee0c0ffee001"
)

var zones = []string{region + "a", region + "b"}

// publicRange is reserved for documentation, and nothing in the lab routes to it.
var publicRange = netip.MustParsePrefix("203.0.113.0/24")

// apiError is a refusal in EC2's own terms.
type apiError struct {
	status        int
	code, message string
}

func (e *apiError) Error() string { return e.code + ": " + e.message }

func badRequest(code, format string, args ...any) *apiError {
	return &apiError{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

type subnet struct{ id, name, zone string }

// ec2 is the account's state in one region.
type ec2 struct {
	// life bounds the state changes that outlast a call.
	life    context.Context
	site    provider.Site
	subnets []subnet

	mu sync.Mutex
	// instances keeps terminated ones too, as EC2 does for about an hour.
	instances []*instance
	publicIPs int

	// nodeCopies and machineCopies are the addresses that the cloud controller and the actuator last read.
	nodeCopies, machineCopies copies
}

func newEC2(life context.Context, s provider.Site) *ec2 {
	e := &ec2{life: life, site: s}
	for _, zone := range zones {
		for _, reach := range []string{"private", "public"} {
			e.subnets = append(e.subnets, subnet{
				id:   fmt.Sprintf("subnet-0c0ffee0c0ffee%03d", len(e.subnets)+1),
				name: fmt.Sprintf("%s-subnet-%s-%s", s.InfraID, reach, zone),
				zone: zone,
			})
		}
	}
	return e
}

type launchRequest struct {
	image, instanceType, subnetID string
	wantsPublicIP, spot           bool
	userData                      []byte
	tags                          map[string]string
}

// instance values are snapshots; only the ones in ec2.instances change, under ec2.mu.
type instance struct {
	launchRequest
	id, zone string
	launched time.Time
	host     *power.Host
	state    power.State
	publicIP netip.Addr
	egress   egress
}

var states = map[power.State]stateXML{
	power.Starting: {0, "pending"},
	power.Running:  {16, "running"},
	power.Deleting: {32, "shutting-down"},
	power.Deleted:  {48, "terminated"},
	power.Stopping: {64, "stopping"},
	power.Stopped:  {80, "stopped"},
}

func (i instance) stateName() string  { return states[i.state].Name }
func (i instance) providerID() string { return "aws:///" + i.zone + "/" + i.id }

func (i instance) publicDNS() string {
	if !i.publicIP.IsValid() {
		return ""
	}
	return "ec2-" + dashed(i.publicIP) + "." + region + ".compute.amazonaws.com"
}

func privateDNS(ip netip.Addr) string { return "ip-" + dashed(ip) + "." + region + ".compute.internal" }

func dashed(ip netip.Addr) string { return strings.ReplaceAll(ip.String(), ".", "-") }

// addresses is the list that both the cloud controller and the actuator derive from an instance.
func (i instance) addresses() []corev1.NodeAddress {
	list := []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: i.host.Spec.Address.String()}}
	if i.egress.ip.IsValid() {
		list = append(list, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: i.egress.ip.String()})
	}
	if i.publicIP.IsValid() {
		list = append(list, corev1.NodeAddress{Type: corev1.NodeExternalIP, Address: i.publicIP.String()})
	}
	list = append(list,
		corev1.NodeAddress{Type: corev1.NodeInternalDNS, Address: i.host.Spec.Hostname},
		corev1.NodeAddress{Type: corev1.NodeHostName, Address: i.host.Spec.Hostname})
	if i.publicIP.IsValid() {
		list = append(list, corev1.NodeAddress{Type: corev1.NodeExternalDNS, Address: i.publicDNS()})
	}
	return list
}

func (e *ec2) launch(ctx context.Context, request launchRequest) (instance, error) {
	if err := checkImage(request.image); err != nil {
		return instance{}, err
	}
	if !strings.Contains(request.instanceType, ".") {
		return instance{}, badRequest("InvalidParameterValue", "Invalid value '%s' for InstanceType.", request.instanceType)
	}
	at := slices.IndexFunc(e.subnets, func(s subnet) bool { return s.id == request.subnetID })
	if at < 0 {
		return instance{}, badRequest("InvalidSubnetID.NotFound", "The subnet ID '%s' does not exist", request.subnetID)
	}
	if e.site.Faults.Active(faultOutOfQuota) {
		return instance{}, badRequest("VcpuLimitExceeded", "You have requested more vCPU capacity than your current vCPU limit of 32 "+
			"allows for the instance bucket that the specified instance type belongs to. "+
			"Please visit http://aws.amazon.com/contact-us/ec2-request to request an adjustment to this limit.")
	}
	address, err := e.site.Hosts.Lease(provider.MainSubnet)
	if err != nil {
		return instance{}, badRequest("InsufficientFreeAddressesInSubnet", "%v", err)
	}
	random := string(uuid.NewUUID())
	created := &instance{
		launchRequest: request,
		id:            "i-0" + strings.ReplaceAll(random, "-", "")[:16],
		zone:          e.subnets[at].zone,
		launched:      time.Now(),
	}
	spec := provider.HostSpec{
		ID:         created.id,
		Hostname:   privateDNS(address),
		Address:    address,
		UUID:       "ec2" + random[3:],
		ProviderID: created.providerID(),
		UserData:   request.userData,
		OldImage:   request.image == oldImageID,
	}
	if e.site.Faults.Active(fault.EmptyDHCPDomain) {
		spec.Hostname, spec.ProviderID = "ip-"+dashed(address), ""
	}
	if created.host, err = power.New(ctx, e.site.Hosts, spec); err != nil {
		return instance{}, err
	}
	created.host.Start(e.life)

	e.mu.Lock()
	defer e.mu.Unlock()
	e.instances = append(e.instances, created)
	return e.snapshot(created), nil
}

// snapshot also settles the public address: it comes only once the instance runs, and
// a stopped instance gives it up and gets another.
func (e *ec2) snapshot(i *instance) instance {
	i.state = i.host.State()
	switch {
	case i.state == power.Running && i.wantsPublicIP && !i.publicIP.IsValid():
		octets := publicRange.Addr().As4()
		octets[3] = byte(e.publicIPs%250 + 1)
		i.publicIP = netip.AddrFrom4(octets)
		e.publicIPs++
	case i.state == power.Stopped, i.state == power.Starting, i.state == power.Deleted:
		i.publicIP = netip.Addr{}
	}
	snapshot := *i
	snapshot.tags = maps.Clone(i.tags)
	return snapshot
}

// find returns the instances that match, oldest first.
func (e *ec2) find(match func(instance) bool) []instance {
	e.mu.Lock()
	defer e.mu.Unlock()
	var found []instance
	for _, i := range e.instances {
		if snapshot := e.snapshot(i); match(snapshot) {
			found = append(found, snapshot)
		}
	}
	return found
}

// live is find without the terminated instances.
func (e *ec2) live(match func(instance) bool) []instance {
	return e.find(func(i instance) bool { return i.state != power.Deleted && match(i) })
}

func (e *ec2) tag(id string, tags map[string]string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, i := range e.instances {
		if i.id == id {
			maps.Copy(i.tags, tags)
		}
	}
}

// Package providertest gives the platforms' unit tests a site whose hosts are only records.
package providertest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/controller/machine"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// What every test site has.
const (
	InfraID = "lab-test0"
	Stub    = `{"ignition":{"version":"3.2.0"}}`
)

// Hardware implements [provider.Hosts] and [provider.Faults].
type Hardware struct {
	mu     sync.Mutex
	leases byte
	hosts  map[string]provider.HostSpec
	on     map[string]bool
	faults map[string]bool
	boots  int
}

// New returns a site and the hardware behind it.
func New(t *testing.T) (provider.Site, *Hardware) {
	h := &Hardware{hosts: map[string]provider.HostSpec{}, on: map[string]bool{}, faults: map[string]bool{}}
	return provider.Site{Dir: t.TempDir(), InfraID: InfraID, Hosts: h, Faults: h}, h
}

func (h *Hardware) lock() (unlock func()) {
	h.mu.Lock()
	return h.mu.Unlock
}

// Lease hands out addresses from the tenth on.
func (h *Hardware) Lease(subnet netip.Prefix) (netip.Addr, error) {
	defer h.lock()()
	octets := subnet.Addr().As4()
	octets[3] = 10 + h.leases
	h.leases++
	return netip.AddrFrom4(octets), nil
}

// Create records a host.
func (h *Hardware) Create(_ context.Context, spec provider.HostSpec) error {
	defer h.lock()()
	h.hosts[spec.ID] = spec
	return nil
}

// PowerOn counts a boot.
func (h *Hardware) PowerOn(_ context.Context, id string) error {
	defer h.lock()()
	if _, ok := h.hosts[id]; !ok {
		return fmt.Errorf("no host %s", id)
	}
	h.on[id] = true
	h.boots++
	return nil
}

// PowerOff records that a host is off.
func (h *Hardware) PowerOff(_ context.Context, id string) error {
	defer h.lock()()
	delete(h.on, id)
	return nil
}

// Destroy forgets a host.
func (h *Hardware) Destroy(_ context.Context, id string) error {
	defer h.lock()()
	delete(h.on, id)
	delete(h.hosts, id)
	return nil
}

// Console is a login prompt.
func (h *Hardware) Console(id string) (string, error) {
	defer h.lock()()
	return h.hosts[id].Hostname + " login:", nil
}

// Active reports what SetFault last said.
func (h *Hardware) Active(name string) bool {
	defer h.lock()()
	return h.faults[name]
}

// SetFault sets or clears a fault.
func (h *Hardware) SetFault(name string, active bool) {
	defer h.lock()()
	h.faults[name] = active
}

// Running returns the hosts that are on, by address.
func (h *Hardware) Running() []provider.HostSpec {
	defer h.lock()()
	var running []provider.HostSpec
	for id := range h.on {
		running = append(running, h.hosts[id])
	}
	slices.SortFunc(running, func(a, b provider.HostSpec) int { return a.Address.Compare(b.Address) })
	return running
}

// Counts returns how many hosts exist and how many times any was powered on.
func (h *Hardware) Counts() (hosts, boots int) {
	defer h.lock()()
	return len(h.hosts), h.boots
}

// Client returns an in-memory API that holds the objects and the worker's user data.
func Client(t *testing.T, objects ...client.Object) client.Client {
	t.Helper()
	return ClientBuilder(t).WithObjects(objects...).Build()
}

// ClientBuilder is [Client] for a test that has kinds of its own to add.
func ClientBuilder(t *testing.T) *fake.ClientBuilder {
	t.Helper()
	return fake.NewClientBuilder().WithScheme(kube.Scheme()).WithStatusSubresource(&machinev1.Machine{}).
		WithObjects(install.Secret(install.MachineNamespace, install.WorkerUserData, map[string]string{"userData": Stub}))
}

// Machine creates a Machine of the test cluster.
func Machine(t *testing.T, c client.Client, name string, providerSpec any) *machinev1.Machine {
	t.Helper()
	raw, err := json.Marshal(providerSpec)
	Must(t, err)
	m := &machinev1.Machine{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: install.MachineNamespace,
			Name:      name,
			Labels:    map[string]string{machinev1.MachineClusterIDLabel: InfraID},
		},
		Spec: machinev1.MachineSpec{ProviderSpec: machinev1.ProviderSpec{Value: &runtime.RawExtension{Raw: raw}}},
	}
	Must(t, c.Create(t.Context(), m))
	return m
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal compares two values as fmt prints them.
func Equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

// Contains checks that text has the fragment.
func Contains(t *testing.T, text, fragment string) {
	t.Helper()
	if !strings.Contains(text, fragment) {
		t.Errorf("%q is missing from:\n%s", fragment, text)
	}
}

// Terminal checks that err is one on which the machine controller fails a Machine.
func Terminal(t *testing.T, err error, fragment string) {
	t.Helper()
	failure, ok := errors.AsType[*machine.MachineError](err)
	if !ok || failure.Reason != machinev1.InvalidConfigurationMachineError {
		t.Fatalf("got %v, want an invalid-configuration error", err)
	}
	Contains(t, failure.Message, fragment)
}

// Addresses renders a list as Type=address pairs.
func Addresses(list []corev1.NodeAddress) string {
	var pairs []string
	for _, address := range list {
		pairs = append(pairs, string(address.Type)+"="+address.Address)
	}
	return strings.Join(pairs, " ")
}

// Settle lets every interim state pass, on the clock of a synctest bubble.
func Settle() {
	time.Sleep(10 * time.Second)
	synctest.Wait()
}

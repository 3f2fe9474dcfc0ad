package baremetal

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/machineapi"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/providertest"
)

type ipiFixture struct {
	actuator
	t        *testing.T
	operator *operator
	server   *server
	hardware *providertest.Hardware
}

func hostObject() *unstructured.Unstructured {
	var u unstructured.Unstructured
	u.SetGroupVersionKind(hostKind)
	u.SetNamespace(install.MachineNamespace)
	u.SetName("s")
	return &u
}

// newIPI enrols one server, with the password given.
func newIPI(t *testing.T, password string) ipiFixture {
	_, hardware := providertest.New(t)
	c, r := providertest.ClientBuilder(t).WithStatusSubresource(hostObject()).Build(), &rack{hardware: hardware}
	s, err := r.add("s")
	providertest.Must(t, err)
	secret, h := s.manifests()
	secret.Data["password"] = []byte(password)
	providertest.Must(t, (&ipi{room{client: c}, hosts{c}}).enrol(t.Context(), secret, h))
	return ipiFixture{actuator{c, hosts{c}}, t, newOperator(c, r), s, hardware}
}

func (f ipiFixture) all() []host {
	all, err := f.hosts.list(f.t.Context())
	providertest.Must(f.t, err)
	return all
}

// run steps the operator until nothing is left to do, and returns the states that it went through.
func (f ipiFixture) run() []hostState {
	var states []hostState
	for range 8 {
		providertest.Must(f.t, f.operator.step(f.t.Context()))
		time.Sleep(stepPeriod)
		if all := f.all(); len(all) > 0 && all[0].state() != stateNone {
			states = append(states, all[0].state())
		}
	}
	return slices.Compact(states)
}

func (f ipiFixture) machine(name string) *machinev1.Machine {
	return providertest.Machine(f.t, f.client, name, newProviderSpec(install.WorkerUserData))
}

func TestAHostFromEnrolmentToRemoval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, ctx := newIPI(t, bmcPassword), t.Context()
		providertest.Equal(t, "enrolment", f.run(), "[registering inspecting preparing available]")

		m := f.machine("m")
		providertest.Must(t, f.Create(ctx, m))
		exists, _ := f.Exists(ctx, m)
		providertest.Equal(t, "exists before provisioning", exists, false)
		providertest.Equal(t, "provisioning", f.run(), "[provisioning provisioned]")
		providertest.Equal(t, "user data", string(f.hardware.Running()[0].UserData), providertest.Stub)

		node := &corev1.Node{}
		node.Name, m.Status.NodeRef = "s", &corev1.ObjectReference{Name: "s"}
		providertest.Must(t, errors.Join(f.client.Create(ctx, node), f.client.Status().Update(ctx, m), f.Update(ctx, m)))
		providertest.Equal(t, "addresses", providertest.Addresses(m.Status.Addresses),
			"InternalIP=10.0.0.200 InternalIP= Hostname=s InternalDNS=s")
		providertest.Must(t, f.client.Get(ctx, client.ObjectKeyFromObject(node), node))
		providertest.Contains(t, node.Spec.ProviderID, "baremetalhost:///openshift-machine-api/s/")

		providertest.Equal(t, "first delete", f.Delete(ctx, m), machineapi.ErrNotYet)
		providertest.Equal(t, "deprovisioning", f.run(), "[deprovisioning available]")
		providertest.Must(t, f.Delete(ctx, m))
		disks, _ := f.hardware.Counts()
		providertest.Equal(t, "consumer, power and disks", []any{f.all()[0].Spec.ConsumerRef, f.server.state().power, disks}, "[nil Off 0]")

		providertest.Must(t, f.client.Delete(ctx, hostObject()))
		providertest.Equal(t, "removal", f.run(), "[powering off before delete deleting]")
		providertest.Equal(t, "hosts", len(f.all()), 0)
	})
}

func TestAMachineWaitsForAHostThatMatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, ctx := newIPI(t, bmcPassword), t.Context()
		f.run()
		spec := newProviderSpec(install.WorkerUserData)
		spec.HostSelector.MatchLabels = map[string]string{"rack": "2"}
		m := providertest.Machine(t, f.client, "m", spec)
		providertest.Equal(t, "create", f.Create(ctx, m), machineapi.ErrNotYet)
		providertest.Equal(t, "message", *m.Status.ErrorMessage, "No available BareMetalHost found")

		providertest.Must(t, f.hosts.patch(ctx, &f.all()[0], object{"metadata": object{"labels": spec.HostSelector.MatchLabels}}))
		providertest.Must(t, f.Create(ctx, m))
		providertest.Equal(t, "message once a host is found", m.Status.ErrorMessage, nil)
		providertest.Equal(t, "create of a second Machine", f.Create(ctx, f.machine("second")), machineapi.ErrNotYet)
	})
}

func TestAWrongBMCPasswordIsARegistrationError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newIPI(t, "wrong")
		providertest.Equal(t, "states", f.run(), "[registering]")
		providertest.Equal(t, "error type", f.all()[0].Status.ErrorType, "registration error")
	})
}

func TestTheOperatorUndoesAPowerOffButNotAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newIPI(t, bmcPassword)
		f.run()
		f.server.powerOff(t.Context())
		f.run()
		providertest.Equal(t, "powered on soon after", f.all()[0].Status.PoweredOn, false)
		time.Sleep(powerCheckPeriod)
		f.run()
		providertest.Equal(t, "powered on a minute later", f.all()[0].Status.PoweredOn, true)
	})
}

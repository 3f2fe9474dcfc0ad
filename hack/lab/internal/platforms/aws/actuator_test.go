package aws

import (
	"errors"
	"testing"
	"testing/synctest"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/controller/machine"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/hack/lab/internal/components/cloudcontroller"
	"github.com/nodelife/nodelife/hack/lab/internal/components/machineapi"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/providertest"
)

func newActuator(t *testing.T, edit func(*machinev1.AWSMachineProviderConfig)) (actuator, *machinev1.Machine, *providertest.Hardware) {
	s, hardware := providertest.New(t)
	c := providertest.Client(t, credentials()...)
	spec := providerSpec(s.InfraID, "worker", zones[1], install.WorkerUserData)
	edit(spec)
	return actuator{c, newEC2(t.Context(), s)}, providertest.Machine(t, c, "worker-x", spec), hardware
}

func TestAPublicMachineFromLaunchToTermination(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		a, m, hardware := newActuator(t, func(spec *machinev1.AWSMachineProviderConfig) { spec.PublicIP = ptr.To(true) })
		const name = "ip-10-0-0-10.us-west-2.compute.internal"
		const withoutPublicName = "InternalIP=10.0.0.10 ExternalIP=203.0.113.1 InternalDNS=" + name + " Hostname=" + name
		const all = withoutPublicName + " ExternalDNS=ec2-203-0-113-1.us-west-2.compute.amazonaws.com"

		providertest.Must(t, a.Create(ctx, m))
		providertest.Equal(t, "update while pending", a.Update(ctx, m), machineapi.ErrNotYet)
		providertest.Equal(t, "state", m.Annotations[machine.MachineInstanceStateAnnotationName], "pending")
		providertest.Settle()
		providertest.Must(t, a.Update(ctx, m))
		providertest.Equal(t, "addresses", providertest.Addresses(m.Status.Addresses), all)
		host := hardware.Running()[0]
		providertest.Equal(t, "provider ID", *m.Spec.ProviderID, "aws:///us-west-2b/"+host.ID)
		providertest.Equal(t, "user data", string(host.UserData), providertest.Stub)

		hardware.SetFault(faultOmitsPublicDNS, true)
		providertest.Must(t, a.Update(ctx, m))
		providertest.Equal(t, "the Machine's addresses with the fault", providertest.Addresses(m.Status.Addresses), withoutPublicName)
		node := &corev1.Node{Spec: corev1.NodeSpec{ProviderID: host.ProviderID}}
		view, err := a.ec2.lookup(ctx, node)
		providertest.Must(t, err)
		providertest.Equal(t, "the Node's addresses with the fault", providertest.Addresses(view.Addresses), all)
		hardware.SetFault(faultOmitsPublicDNS, false)
		providertest.Must(t, a.Update(ctx, m))
		providertest.Equal(t, "addresses once cleared", providertest.Addresses(m.Status.Addresses), all)

		providertest.Must(t, a.Delete(ctx, m))
		exists, _ := a.Exists(ctx, m)
		providertest.Equal(t, "exists while shutting down", exists, true)
		providertest.Settle()
		exists, _ = a.Exists(ctx, m)
		providertest.Equal(t, "exists once terminated", exists, false)
		if _, err := a.ec2.lookup(ctx, node); !errors.Is(err, cloudcontroller.ErrNotFound) {
			t.Errorf("looking up a terminated instance: %v", err)
		}
	})
}

func TestRefusedLaunchesFailTheMachine(t *testing.T) {
	for want, edit := range map[string]func(*machinev1.AWSMachineProviderConfig){
		"no subnet IDs were found":     func(spec *machinev1.AWSMachineProviderConfig) { spec.Placement.AvailabilityZone = zones[0] },
		"'subnet-1' does not exist":    func(spec *machinev1.AWSMachineProviderConfig) { spec.Subnet.ID = ptr.To("subnet-1") },
		"'[ami-1]' does not exist":     func(spec *machinev1.AWSMachineProviderConfig) { spec.AMI.ID = ptr.To("ami-1") },
		"more vCPU capacity than your": func(*machinev1.AWSMachineProviderConfig) {},
	} {
		t.Run(want, func(t *testing.T) {
			a, m, hardware := newActuator(t, edit)
			hardware.SetFault(faultOutOfQuota, true)
			providertest.Terminal(t, a.Create(t.Context(), m), want)
			hosts, _ := hardware.Counts()
			providertest.Equal(t, "hosts", hosts, 0)
		})
	}
}

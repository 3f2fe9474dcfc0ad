package aws

import (
	"errors"
	"testing"
	"testing/synctest"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/controller/machine"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/cloudcontroller"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/machineapi"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/sitetest"
)

func newActuator(t *testing.T, edit func(*machinev1.AWSMachineProviderConfig)) (actuator, *machinev1.Machine, *sitetest.Hardware) {
	s, hardware := sitetest.New(t)
	c := sitetest.Client(t, credentials()...)
	spec := providerSpec(s.InfraID, "worker", zones[1], install.WorkerUserData)
	edit(spec)
	return actuator{c, newEC2(t.Context(), s)}, sitetest.Machine(t, c, "worker-x", spec), hardware
}

func TestAPublicMachineFromLaunchToTermination(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		a, m, hardware := newActuator(t, func(spec *machinev1.AWSMachineProviderConfig) { spec.PublicIP = ptr.To(true) })
		const name = "ip-10-0-0-10.us-west-2.compute.internal"
		const withoutPublicName = "InternalIP=10.0.0.10 ExternalIP=203.0.113.1 InternalDNS=" + name + " Hostname=" + name
		const all = withoutPublicName + " ExternalDNS=ec2-203-0-113-1.us-west-2.compute.amazonaws.com"

		sitetest.Must(t, a.Create(ctx, m))
		sitetest.Equal(t, "update while pending", a.Update(ctx, m), machineapi.ErrNotYet)
		sitetest.Equal(t, "state", m.Annotations[machine.MachineInstanceStateAnnotationName], "pending")
		sitetest.Settle()
		sitetest.Must(t, a.Update(ctx, m))
		sitetest.Equal(t, "addresses", sitetest.Addresses(m.Status.Addresses), all)
		host := hardware.Running()[0]
		sitetest.Equal(t, "provider ID", *m.Spec.ProviderID, "aws:///us-west-2b/"+host.ID)
		sitetest.Equal(t, "user data", string(host.UserData), sitetest.Stub)

		hardware.SetFault(faultOmitsPublicDNS, true)
		sitetest.Must(t, a.Update(ctx, m))
		sitetest.Equal(t, "the Machine's addresses with the fault", sitetest.Addresses(m.Status.Addresses), withoutPublicName)
		node := &corev1.Node{Spec: corev1.NodeSpec{ProviderID: host.ProviderID}}
		view, err := a.ec2.lookup(ctx, node)
		sitetest.Must(t, err)
		sitetest.Equal(t, "the Node's addresses with the fault", sitetest.Addresses(view.Addresses), all)
		hardware.SetFault(faultOmitsPublicDNS, false)
		sitetest.Must(t, a.Update(ctx, m))
		sitetest.Equal(t, "addresses once cleared", sitetest.Addresses(m.Status.Addresses), all)

		sitetest.Must(t, a.Delete(ctx, m))
		exists, _ := a.Exists(ctx, m)
		sitetest.Equal(t, "exists while shutting down", exists, true)
		sitetest.Settle()
		exists, _ = a.Exists(ctx, m)
		sitetest.Equal(t, "exists once terminated", exists, false)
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
			sitetest.Terminal(t, a.Create(t.Context(), m), want)
			hosts, _ := hardware.Counts()
			sitetest.Equal(t, "hosts", hosts, 0)
		})
	}
}

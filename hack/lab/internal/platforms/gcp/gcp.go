// Package gcp presents the lab as an installer-provisioned cluster on Google Cloud.
// The suite has no adapter for that platform, so nothing serves its API: only the actuator and the cloud controller see the instances.
package gcp

import (
	"context"
	"maps"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/cloudcontroller"
	"github.com/nodelife/nodelife/hack/lab/internal/components/machineapi"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

const (
	project           = "lab-project"
	region            = "us-central1"
	machineType       = "n2-standard-4"
	credentialsSecret = "gcp-cloud-credentials"
)

var zones = []string{"a", "b"}

type platform struct {
	client  client.Client
	compute *compute
}

// New returns the platform.
func New() provider.Platform { return &platform{} }

func (p *platform) Start(ctx context.Context, s provider.Site, infra *configv1.Infrastructure) (err error) {
	p.compute = &compute{life: ctx, site: s, instances: map[string]instance{}}
	if p.client, err = install.NewClient(s.Admin); err != nil {
		return err
	}
	infra.Spec.PlatformSpec = configv1.PlatformSpec{Type: configv1.GCPPlatformType}
	infra.Status.PlatformStatus = &configv1.PlatformStatus{
		Type: configv1.GCPPlatformType, GCP: &configv1.GCPPlatformStatus{ProjectID: project, Region: region},
	}
	return install.PublishZones(ctx, p.client, configv1.DNSZone{ID: "lab-public-zone"}, configv1.DNSZone{ID: s.InfraID + "-private-zone"})
}

func (p *platform) Actuator() machineapi.NewActuator {
	return machineapi.StandIn(actuator{kube.WritingAs(p.client, kube.MachineController), p.compute})
}

func (p *platform) Lookup() cloudcontroller.Lookup { return p.compute.lookup }

func (p *platform) Install(ctx context.Context, workers int) error {
	key := map[string]string{"service_account.json": `{"private_key": "lab-dummy-secret-gcp"}`}
	credentials := install.Credentials("gcp-credentials", credentialsSecret, key)
	if err := install.Create(ctx, p.client, append(credentials, install.IPI.Records()...)...); err != nil {
		return err
	}
	id := p.compute.site.InfraID
	layout := machineapi.Layout{InfraID: id, MasterSpec: providerSpec(id, "master", zones[0], install.MasterUserData)}
	layout.Workers = machineapi.SetsInZones(workers, "", zones, func(zone string) any {
		return providerSpec(id, "worker", zone, install.WorkerUserData)
	})
	return machineapi.Install(ctx, p.client, layout)
}

func providerSpec(infraID, role, zone, userData string) *machinev1.GCPMachineProviderSpec {
	return &machinev1.GCPMachineProviderSpec{
		TypeMeta:  metav1.TypeMeta{APIVersion: machinev1.GroupVersion.String(), Kind: "GCPMachineProviderSpec"},
		ProjectID: project, Region: region, Zone: region + "-" + zone, MachineType: machineType, Tags: []string{infraID + "-" + role},
		Disks: []*machinev1.GCPDisk{{
			AutoDelete: true, Boot: true, SizeGB: 128, Type: "pd-ssd", Image: "projects/rhcos-cloud/global/images/rhcos-lab",
		}},
		NetworkInterfaces: []*machinev1.GCPNetworkInterface{{Network: infraID + "-network", Subnetwork: infraID + "-" + role + "-subnet"}},
		ServiceAccounts: []machinev1.GCPServiceAccount{{
			Email: infraID + "-" + role[:1] + "@" + project + ".iam.gserviceaccount.com", Scopes: []string{"cloud-platform"},
		}},
		CredentialsSecret: &corev1.LocalObjectReference{Name: credentialsSecret},
		UserDataSecret:    &corev1.LocalObjectReference{Name: userData},
	}
}

func (*platform) ExternalCloud() bool { return true }

func (*platform) Env() []string { return nil }

func (p *platform) Inventory(context.Context) (lines []string, _ error) {
	for _, name := range slices.Sorted(maps.Keys(p.compute.live())) {
		lines = append(lines, "instance "+name)
	}
	return lines, nil
}

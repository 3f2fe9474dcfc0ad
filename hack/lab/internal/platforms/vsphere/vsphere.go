// Package vsphere presents the lab as a cluster on vSphere, installer-provisioned or not.
package vsphere

import (
	"context"
	_ "embed"
	"fmt"
	"net"
	"path"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/cloudcontroller"
	"github.com/nodelife/nodelife/hack/lab/internal/components/machineapi"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

const (
	faultCannotFindVM = "cloud-cannot-find-vm"

	credentialsSecret = "vsphere-cloud-credentials"
	cpus, memoryMiB   = 4, 16384
)

//go:embed ipaddressclaim.crd.yaml
var ipAddressClaimCRD []byte

var server = provider.Gateway.String()

type platform struct {
	method  install.Method
	site    provider.Site
	client  client.Client
	vcenter *vcenter
}

// NewIPI returns the platform with MachineSets, failure domains and a YAML cloud config.
func NewIPI() provider.Platform { return &platform{method: install.IPI} }

// NewUPI returns the platform with no Machines and an INI cloud config.
func NewUPI() provider.Platform { return &platform{method: install.UPI} }

func (p *platform) Start(ctx context.Context, s provider.Site, infra *configv1.Infrastructure) (err error) {
	p.site = s
	if p.client, err = install.NewClient(s.Admin); err != nil {
		return err
	}
	if err := install.CreateYAML(ctx, p.client, ipAddressClaimCRD); err != nil {
		return err
	}
	if p.vcenter, err = startVCenter(ctx, s, net.JoinHostPort(server, "443")); err != nil {
		return err
	}
	infra.Spec.CloudConfig = install.CloudConfigRef
	infra.Spec.PlatformSpec = configv1.PlatformSpec{Type: configv1.VSpherePlatformType}
	infra.Status.PlatformStatus = &configv1.PlatformStatus{Type: configv1.VSpherePlatformType}
	if p.method == install.IPI {
		infra.Spec.PlatformSpec.VSphere = p.vcenter.platformSpec()
		infra.Status.PlatformStatus.VSphere = &configv1.VSpherePlatformStatus{
			APIServerInternalIPs: []string{server},
			IngressIPs:           []string{install.IngressVIP},
		}
		return machineapi.ManageBootImages(ctx, s.Admin, p.vcenter.repairTemplate)
	}
	return nil
}

var _ cloudcontroller.RealCloud = (*platform)(nil)

func (p *platform) Lookup() cloudcontroller.Lookup {
	return cachedByName(p.site.Faults, p.vcenter.hypervisor.lookup)
}

func (*platform) ControllerProgram() upstream.Program { return upstream.VSphereCloudController }

func (p *platform) ControllerSettings() cloudcontroller.Settings {
	return cloudcontroller.Settings{Provider: "vsphere", Config: p.vcenter.cloudConfig(p.method)}
}

// Storage implements storage.Platform.
func (*platform) Storage() (driver, class string) { return "csi.vsphere.vmware.com", "thin-csi" }

func (p *platform) Install(ctx context.Context, workers int) error {
	credentials := install.Credentials("vsphere-creds", credentialsSecret, map[string]string{
		server + ".username": username,
		server + ".password": password,
	})
	config := install.CloudConfig(p.vcenter.cloudConfig(p.method))
	if err := install.Create(ctx, p.client, slices.Concat(credentials, config, p.method.Records())...); err != nil {
		return err
	}
	if p.method == install.UPI {
		return p.installByHand(ctx, workers)
	}
	if err := p.vcenter.createClusterTag(ctx); err != nil {
		return err
	}
	return machineapi.Install(ctx, p.client, machineapi.Layout{
		InfraID:    p.site.InfraID,
		MasterSpec: p.vcenter.providerSpec(install.MasterUserData),
		Workers: []machineapi.WorkerSet{{
			Suffix:      "worker-0",
			Replicas:    workers,
			Annotations: machineapi.Capacity(cpus, memoryMiB),
			Spec:        p.vcenter.providerSpec(install.WorkerUserData),
		}},
	})
}

func (p *platform) installByHand(ctx context.Context, workers int) error {
	for n := range workers + 1 {
		name, userData := "control-plane-0", install.MasterUserData
		if n > 0 {
			name, userData = fmt.Sprintf("compute-%d", n-1), install.WorkerUserData
		}
		stub, err := install.UserData(ctx, p.client, userData)
		if err != nil {
			return err
		}
		if _, err := p.vcenter.addVM(ctx, name, guestinfo(name, stub)); err != nil {
			return fmt.Errorf("adding VM %s: %w", name, err)
		}
	}
	return nil
}

func (v *vcenter) platformSpec() *configv1.VSpherePlatformSpec {
	return &configv1.VSpherePlatformSpec{
		VCenters: []configv1.VSpherePlatformVCenterSpec{{Server: server, Port: 443, Datacenters: []string{datacenter}}},
		FailureDomains: []configv1.VSpherePlatformFailureDomainSpec{{
			Name:   "generated-failure-domain",
			Region: "generated-region",
			Zone:   "generated-zone",
			Server: server,
			Topology: configv1.VSpherePlatformTopology{
				Datacenter:     datacenter,
				ComputeCluster: cluster,
				ResourcePool:   resourcePool,
				Datastore:      datastore,
				Networks:       []string{network},
				Template:       v.template(),
			},
		}},
	}
}

func (v *vcenter) providerSpec(userData string) *machinev1.VSphereMachineProviderSpec {
	return &machinev1.VSphereMachineProviderSpec{
		TypeMeta:          metav1.TypeMeta{APIVersion: machinev1.GroupVersion.String(), Kind: "VSphereMachineProviderSpec"},
		CredentialsSecret: &corev1.LocalObjectReference{Name: credentialsSecret},
		UserDataSecret:    &corev1.LocalObjectReference{Name: userData},
		Template:          v.templateName(),
		Workspace: &machinev1.Workspace{
			Server: server, Datacenter: datacenter, Datastore: datastore, Folder: v.folder(), ResourcePool: resourcePool,
		},
		Network:           machinev1.NetworkSpec{Devices: []machinev1.NetworkDeviceSpec{{NetworkName: network}}},
		NumCPUs:           cpus,
		NumCoresPerSocket: cpus,
		MemoryMiB:         memoryMiB,
		DiskGiB:           120,
	}
}

// Both forms of the cloud config are met in the field, so each install method shows one.
const (
	cloudConfigYAML = `global:
  insecureFlag: true
  secretName: vsphere-creds
  secretNamespace: kube-system
vcenter:
  %[1]s:
    server: %[1]s
    port: 443
    datacenters:
    - %[2]s
`
	cloudConfigINI = `[Global]
secret-name = "vsphere-creds"
secret-namespace = "kube-system"
insecure-flag = "1"

[Workspace]
server = "%[1]s"
datacenter = "%[2]s"
default-datastore = "%[3]s"
folder = "%[4]s"
resourcepool-path = "%[5]s"

[VirtualCenter "%[1]s"]
datacenters = "%[2]s"
`
)

func (v *vcenter) cloudConfig(method install.Method) string {
	if method == install.IPI {
		return fmt.Sprintf(cloudConfigYAML, server, datacenter)
	}
	return fmt.Sprintf(cloudConfigINI, server, datacenter, path.Base(datastore), v.folder(), resourcePool)
}

func (*platform) ExternalCloud() bool { return true }

func (p *platform) Env() []string {
	env := []string{
		"GOVC_URL=" + server,
		"GOVC_USERNAME=" + username,
		"GOVC_PASSWORD=" + password,
		"GOVC_TLS_CA_CERTS=" + p.site.CAFile,
		"GOVC_DATACENTER=" + datacenter,
		"GOVC_NETWORK=" + network,
	}
	if p.method == install.UPI {
		// Nothing in a UPI cluster remembers its template.
		env = append(env, "NODELIFE_VSPHERE_TEMPLATE="+p.vcenter.templateName())
	}
	return env
}

func (p *platform) Inventory(ctx context.Context) ([]string, error) {
	return p.vcenter.hypervisor.inventory(ctx), nil
}

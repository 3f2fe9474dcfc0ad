// Package azure presents the lab as an installer-provisioned cluster on Azure.
package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/cloudcontroller"
	"github.com/nodelife/nodelife/hack/lab/internal/components/machineapi"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/endpoint"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/power"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

const (
	faultOmitsPublicIP = "machine-omits-public-ip"
	faultOutOfQuota    = "cloud-out-of-quota"

	credentialsSecret = "azure-cloud-credentials"
	// cloudName is the only one for which a cluster names its own Resource Manager.
	cloudName = configv1.AzureStackCloud
)

var zones = []string{"1", "2"}

type platform struct {
	site   provider.Site
	client client.Client
	group  *group
}

// New returns the platform.
func New() provider.Platform { return &platform{} }

func (p *platform) Start(ctx context.Context, s provider.Site, infra *configv1.Infrastructure) (err error) {
	p.site, p.group = s, newGroup(ctx, s)
	if p.client, err = install.NewClient(s.Admin); err != nil {
		return err
	}
	infra.Spec.CloudConfig = install.CloudConfigRef
	infra.Spec.PlatformSpec = configv1.PlatformSpec{Type: configv1.AzurePlatformType}
	infra.Status.PlatformStatus = &configv1.PlatformStatus{
		Type: configv1.AzurePlatformType,
		Azure: &configv1.AzurePlatformStatus{
			CloudName:                cloudName,
			ARMEndpoint:              endpoint.URL,
			ResourceGroupName:        p.group.name,
			NetworkResourceGroupName: p.group.name,
		},
	}
	principal, err := json.Marshal(object{
		"subscriptionId": subscriptionID,
		"tenantId":       tenantID,
		"clientId":       clientID,
		"clientSecret":   clientSecret,
	})
	if err != nil {
		return fmt.Errorf("encoding the service principal: %w", err)
	}
	if err := os.WriteFile(p.principalFile(), principal, 0o600); err != nil {
		return fmt.Errorf("saving the service principal: %w", err)
	}
	public := configv1.DNSZone{ID: p.group.id() + "/providers/Microsoft.Network/dnszones/lab.invalid"}
	private := configv1.DNSZone{ID: p.group.id() + "/providers/Microsoft.Network/privateDnsZones/" + s.InfraID + ".lab.invalid"}
	if err := install.PublishZones(ctx, p.client, public, private); err != nil {
		return err
	}
	return endpoint.ServeTLS(ctx, s.ServingCert, newARM(p.group))
}

func (p *platform) Lookup() cloudcontroller.Lookup { return p.group.lookup }

func (p *platform) Actuator() machineapi.NewActuator {
	return machineapi.StandIn(actuator{kube.WritingAs(p.client, kube.MachineController), p.group})
}

func (p *platform) principalFile() string {
	return filepath.Join(p.site.Dir, "osServicePrincipal.json")
}

func (p *platform) Install(ctx context.Context, workers int) error {
	id := p.site.InfraID
	config, err := json.MarshalIndent(object{
		"cloud": cloudName, "resourceManagerEndpoint": endpoint.URL, "tenantId": tenantID, "subscriptionId": subscriptionID,
		"resourceGroup": p.group.name, "location": location, "vnetName": id + "-vnet", "subnetName": subnetName(id, "worker"),
	}, "", "\t")
	if err != nil {
		return fmt.Errorf("encoding the cloud config: %w", err)
	}
	objects := slices.Concat(p.group.credentials(), install.CloudConfig(string(config)), install.IPI.Records())
	if err := install.Create(ctx, p.client, objects...); err != nil {
		return err
	}
	layout := machineapi.Layout{InfraID: id, MasterSpec: p.group.providerSpec("master", zones[0], install.MasterUserData)}
	layout.Workers = machineapi.SetsInZones(workers, location, zones, func(zone string) any {
		return p.group.providerSpec("worker", zone, install.WorkerUserData)
	})
	return machineapi.Install(ctx, p.client, layout)
}

func (g *group) credentials() []client.Object {
	return install.Credentials("azure-credentials", credentialsSecret, map[string]string{
		"azure_subscription_id": subscriptionID,
		"azure_tenant_id":       tenantID,
		"azure_client_id":       clientID,
		"azure_client_secret":   clientSecret,
		"azure_region":          location,
		"azure_resourcegroup":   g.name,
		"azure_resource_prefix": g.site.InfraID,
	})
}

func subnetName(infraID, role string) string { return infraID + "-" + role + "-subnet" }

func (g *group) providerSpec(role, zone, userData string) *machinev1.AzureMachineProviderSpec {
	id := g.site.InfraID
	return &machinev1.AzureMachineProviderSpec{
		TypeMeta:          metav1.TypeMeta{APIVersion: machinev1.GroupVersion.String(), Kind: "AzureMachineProviderSpec"},
		CredentialsSecret: &corev1.SecretReference{Namespace: install.MachineNamespace, Name: credentialsSecret},
		UserDataSecret:    &corev1.SecretReference{Name: userData},
		Location:          location,
		Zone:              zone,
		VMSize:            "Standard_D4s_v3",
		Image:             machinev1.Image{ResourceID: "/resourceGroups/" + g.name + "/providers/Microsoft.Compute/images/" + id + "-gen2"},
		OSDisk: machinev1.OSDisk{
			OSType: "Linux", DiskSizeGB: 128, ManagedDisk: machinev1.OSDiskManagedDiskParameters{StorageAccountType: "Premium_LRS"},
		},
		Diagnostics: machinev1.AzureDiagnostics{
			Boot: &machinev1.AzureBootDiagnostics{StorageAccountType: machinev1.AzureManagedAzureDiagnosticsStorage},
		},
		ResourceGroup:        g.name,
		NetworkResourceGroup: g.name,
		Vnet:                 id + "-vnet",
		Subnet:               subnetName(id, role),
		PublicLoadBalancer:   id,
		ManagedIdentity:      id + "-identity",
	}
}

func (*platform) ExternalCloud() bool { return true }

func (p *platform) Env() []string {
	return []string{"AZURE_AUTH_LOCATION=" + p.principalFile(), "SSL_CERT_FILE=" + p.site.CAFile}
}

func (p *platform) Inventory(context.Context) ([]string, error) {
	names := map[kind]string{kindVM: "instance", kindDisk: "disk", kindNIC: "nic", kindPublicIP: "address"}
	var lines []string
	for _, r := range p.group.list(func(*resource) bool { return true }) {
		lines = append(lines, names[r.kind]+" "+r.name)
	}
	slices.Sort(lines)
	return lines, nil
}

// lookup is the cloud controller's view. It lists no DNS names, so a Node has fewer addresses than its Machine.
func (g *group) lookup(_ context.Context, node *corev1.Node) (cloudcontroller.Instance, error) {
	found := g.get(kindVM, node.Name)
	if found == nil || node.Spec.ProviderID != "" && !strings.EqualFold(node.Spec.ProviderID, providerID(found)) {
		return cloudcontroller.Instance{}, cloudcontroller.ErrNotFound
	}
	instance := cloudcontroller.Instance{
		ProviderID: providerID(found),
		Type:       found.vm.size,
		Region:     location,
		Off:        found.vm.host.State() == power.Stopped,
		Addresses: []corev1.NodeAddress{
			{Type: corev1.NodeInternalIP, Address: found.held(kindNIC).address.String()},
			{Type: corev1.NodeHostName, Address: found.name},
		},
	}
	if found.vm.zone != "" {
		instance.Zone = location + "-" + found.vm.zone
	}
	if public := found.held(kindPublicIP); public != nil {
		instance.Addresses = append(instance.Addresses, corev1.NodeAddress{Type: corev1.NodeExternalIP, Address: public.address.String()})
	}
	return instance, nil
}

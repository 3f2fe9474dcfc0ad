// Package aws presents the lab as an installer-provisioned cluster on AWS.
package aws

import (
	"context"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/machineapi"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/endpoint"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

const (
	faultOmitsPublicDNS = "machine-omits-public-dns"
	faultOutOfQuota     = "cloud-out-of-quota"

	credentialsSecret = "aws-cloud-credentials"
)

type platform struct {
	site   provider.Site
	client client.Client
	ec2    *ec2
}

// New returns the platform.
func New() provider.Platform { return &platform{} }

func (p *platform) Start(ctx context.Context, s provider.Site, infra *configv1.Infrastructure) (err error) {
	p.site, p.ec2 = s, newEC2(ctx, s)
	if p.client, err = install.NewClient(s.Admin); err != nil {
		return err
	}
	endpoints := []configv1.AWSServiceEndpoint{{Name: "ec2", URL: endpoint.URL}}
	infra.Spec.PlatformSpec = configv1.PlatformSpec{
		Type: configv1.AWSPlatformType,
		AWS:  &configv1.AWSPlatformSpec{ServiceEndpoints: endpoints},
	}
	infra.Status.PlatformStatus = &configv1.PlatformStatus{
		Type: configv1.AWSPlatformType,
		AWS:  &configv1.AWSPlatformStatus{Region: region, ServiceEndpoints: endpoints},
	}
	private := configv1.DNSZone{Tags: map[string]string{"Name": s.InfraID + "-int", "kubernetes.io/cluster/" + s.InfraID: "owned"}}
	if err := install.PublishZones(ctx, p.client, configv1.DNSZone{ID: "Z0LABPUBLICZONE"}, private); err != nil {
		return err
	}
	if err := machineapi.ManageBootImages(ctx, s.Admin, updateAMI); err != nil {
		return err
	}
	return endpoint.ServeTLS(ctx, s.ServingCert, p.ec2)
}

func (p *platform) Actuator() machineapi.NewActuator {
	return machineapi.StandIn(actuator{kube.WritingAs(p.client, kube.MachineController), p.ec2})
}

func (p *platform) Install(ctx context.Context, workers int) error {
	id := p.site.InfraID
	if err := install.Create(ctx, p.client, append(credentials(), install.IPI.Records()...)...); err != nil {
		return err
	}
	layout := machineapi.Layout{InfraID: id, MasterSpec: providerSpec(id, "master", zones[0], install.MasterUserData)}
	layout.ClusterAPI = p.site.ClusterAPI
	layout.Workers = machineapi.SetsInZones(workers, "", zones, func(zone string) any {
		return providerSpec(id, "worker", zone, install.WorkerUserData)
	})
	return machineapi.Install(ctx, p.client, layout)
}

func credentials() []client.Object {
	return install.Credentials("aws-creds", credentialsSecret, map[string]string{
		"aws_access_key_id":     accessKeyID,
		"aws_secret_access_key": secretAccessKey,
	})
}

func providerSpec(infraID, role, zone, userData string) *machinev1.AWSMachineProviderConfig {
	named := func(suffix string) machinev1.AWSResourceReference {
		return machinev1.AWSResourceReference{Filters: []machinev1.Filter{{Name: "tag:Name", Values: []string{infraID + suffix}}}}
	}
	return &machinev1.AWSMachineProviderConfig{
		TypeMeta:     metav1.TypeMeta{APIVersion: machinev1.GroupVersion.String(), Kind: "AWSMachineProviderConfig"},
		AMI:          machinev1.AWSResourceReference{ID: ptr.To(imageID)},
		InstanceType: "m6i.xlarge",
		BlockDevices: []machinev1.BlockDeviceMappingSpec{{EBS: &machinev1.EBSBlockDeviceSpec{
			Encrypted: ptr.To(true), VolumeSize: ptr.To[int64](120), VolumeType: ptr.To("gp3"),
		}}},
		CredentialsSecret:  &corev1.LocalObjectReference{Name: credentialsSecret},
		UserDataSecret:     &corev1.LocalObjectReference{Name: userData},
		IAMInstanceProfile: &machinev1.AWSResourceReference{ID: ptr.To(infraID + "-" + role + "-profile")},
		Placement:          machinev1.Placement{Region: region, AvailabilityZone: zone},
		SecurityGroups:     []machinev1.AWSResourceReference{named("-node"), named("-lb")},
		Subnet:             named("-subnet-private-" + zone),
		Tags:               []machinev1.TagSpecification{{Name: "kubernetes.io/cluster/" + infraID, Value: "owned"}},
	}
}

func (*platform) ExternalCloud() bool { return true }

func (p *platform) Env() []string {
	return append(p.envOf(accessKeyID), "NODELIFE_BOOT_IMAGE="+oldImageID)
}

func (p *platform) envOf(keyID string) []string {
	return []string{
		"AWS_ACCESS_KEY_ID=" + keyID,
		"AWS_SECRET_ACCESS_KEY=" + secretAccessKey,
		"AWS_CA_BUNDLE=" + p.site.CAFile,
		"AWS_EC2_METADATA_DISABLED=true",
		// The SDKs would otherwise read the caller's own files in ~/.aws.
		"AWS_CONFIG_FILE=/dev/null",
		"AWS_SHARED_CREDENTIALS_FILE=/dev/null",
	}
}

func (p *platform) Inventory(context.Context) ([]string, error) {
	var lines []string
	for _, i := range p.ec2.live(func(instance) bool { return true }) {
		lines = append(lines, fmt.Sprintf("instance %s %s", i.tags["Name"], i.id))
	}
	slices.Sort(lines)
	return lines, nil
}

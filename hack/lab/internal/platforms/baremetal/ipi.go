package baremetal

import (
	"context"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodelife/nodelife/hack/lab/internal/components/machineapi"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

type ipi struct {
	room
	hosts hosts
}

// NewIPI returns the platform with BareMetalHosts and a MachineSet. One spare host is
// available, and another is described in extraworkers-secret.
func NewIPI() provider.Platform { return &ipi{} }

func (p *ipi) Start(ctx context.Context, s provider.Site, infra *configv1.Infrastructure) error {
	infra.Spec.PlatformSpec = configv1.PlatformSpec{Type: configv1.BareMetalPlatformType}
	infra.Status.PlatformStatus = &configv1.PlatformStatus{
		Type: configv1.BareMetalPlatformType,
		BareMetal: &configv1.BareMetalPlatformStatus{
			APIServerInternalIPs: []string{provider.Gateway.String()},
			IngressIPs:           []string{install.IngressVIP},
		},
	}
	if err := p.open(ctx, s); err != nil {
		return err
	}
	p.hosts = hosts{p.client}
	if err := p.hosts.installCRD(ctx); err != nil {
		return err
	}
	go newOperator(kube.WritingAs(p.client, kube.BareMetalOperator), p.rack).run(ctx)
	return nil
}

func (p *ipi) Actuator() machineapi.NewActuator {
	controller := kube.WritingAs(p.client, kube.MachineController)
	return machineapi.StandIn(actuator{controller, hosts{controller}})
}

func (p *ipi) Install(ctx context.Context, workers int) error {
	if err := install.Create(ctx, p.client, install.IPI.Records()...); err != nil {
		return err
	}
	master, err := p.addInstalled(ctx, "master-0", install.MasterUserData)
	if err != nil {
		return err
	}
	secret, h := master.manifests()
	h.Spec.ExternallyProvisioned = true
	h.Spec.ConsumerRef = consumerRef(install.MachineNamespace, machineapi.MasterName(p.site.InfraID))
	if err := p.enrol(ctx, secret, h); err != nil {
		return err
	}
	for n := range workers {
		if err := p.addBlank(ctx, workerName(n)); err != nil {
			return err
		}
	}
	if err := machineapi.Install(ctx, p.client, machineapi.Layout{
		InfraID:    p.site.InfraID,
		MasterSpec: newProviderSpec(install.MasterUserData),
		Workers:    []machineapi.WorkerSet{{Suffix: "worker-0", Replicas: workers, Spec: newProviderSpec("worker-user-data-managed")}},
	}); err != nil {
		return err
	}
	// Machines claim hosts at random, so the spare is enrolled only after every Machine has its host.
	if err := p.hosts.await(ctx, "the workers' hosts to be claimed", func(all []host) bool {
		return !slices.ContainsFunc(all, func(h host) bool { return h.Spec.ConsumerRef == nil })
	}); err != nil {
		return err
	}
	return p.addSpares(ctx)
}

func (p *ipi) addSpares(ctx context.Context) error {
	const spare = "spare-0"
	if err := p.addBlank(ctx, spare); err != nil {
		return err
	}
	extra, err := p.rack.add("extraworker-0")
	if err != nil {
		return err
	}
	secret, h := extra.manifests()
	data := map[string]string{}
	for key, manifest := range map[string]any{extra.name + "-secret": secret, extra.name + "-bmh": h} {
		text, err := yaml.Marshal(manifest)
		if err != nil {
			return fmt.Errorf("encoding %s: %w", key, err)
		}
		data[key] = string(text)
	}
	if err := install.Create(ctx, p.client, install.Secret(install.MachineNamespace, "extraworkers-secret", data)); err != nil {
		return err
	}
	return p.hosts.await(ctx, "the spare host to be available", func(all []host) bool {
		return slices.ContainsFunc(all, func(h host) bool { return h.Name == spare && h.state() == stateAvailable })
	})
}

// addBlank racks and enrols a server that stays off until a Machine claims it. It comes
// already inspected, as the hosts that an installer hands over do.
func (p *ipi) addBlank(ctx context.Context, name string) error {
	s, err := p.rack.add(name)
	if err != nil {
		return err
	}
	secret, h := s.manifests()
	h.Spec.Online = false
	if err := p.enrol(ctx, secret, h); err != nil {
		return err
	}
	status := hostStatus{OperationalStatus: "OK", Hardware: inspect(s)}
	status.Provisioning.State = stateAvailable
	return p.hosts.patch(ctx, &h, object{"status": status})
}

func (p *ipi) enrol(ctx context.Context, secret *corev1.Secret, h host) error {
	if err := install.Create(ctx, p.client, secret); err != nil {
		return err
	}
	return p.hosts.create(ctx, h)
}

func (s *server) bmcAddress() string {
	return "redfish-virtualmedia://" + provider.Gateway.String() + s.systemPath()
}

// manifests are what an administrator creates to enrol the server.
func (s *server) manifests() (*corev1.Secret, host) {
	login := map[string]string{"username": bmcUser, "password": bmcPassword}
	secret := install.Secret(install.MachineNamespace, s.name+"-bmc-secret", login)
	secret.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}
	return secret, host{
		TypeMeta:   metav1.TypeMeta{APIVersion: hostKind.GroupVersion().String(), Kind: hostKind.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: install.MachineNamespace, Name: s.name},
		Spec: hostSpec{
			Online:         true,
			BootMACAddress: s.mac,
			BMC:            bmc{Address: s.bmcAddress(), CredentialsName: secret.Name, DisableCertificateVerification: true},
		},
	}
}

func newProviderSpec(userData string) *providerSpec {
	return &providerSpec{
		TypeMeta:     metav1.TypeMeta{APIVersion: "baremetal.cluster.k8s.io/v1alpha1", Kind: "BareMetalMachineProviderSpec"},
		CustomDeploy: customDeploy{Method: "install_coreos"},
		UserData:     &corev1.SecretReference{Namespace: install.MachineNamespace, Name: userData},
	}
}

package vsphere

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/task"
	"github.com/vmware/govmomi/vim25/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/clustertest"
)

const (
	iniConfig = `# a comment
[Global]
secret-name = "creds" # inline
secret-namespace = "kube-system"
insecure-flag = "1"
[VirtualCenter "b.test"]
port = "8443"
datacenters = "DC1,DC2"
[VirtualCenter "a.test"]
[Labels]
zone = "openshift-zone"
`
	yamlConfig = `global:
  secretName: creds
  secretNamespace: kube-system
  insecureFlag: true
  port: 0
vcenter:
  b.test:
    server: b.test
    port: 8443
    datacenters: [DC1, DC2]
  a.test:
`
)

func TestBothFormsOfCloudConfigReadAlike(t *testing.T) {
	g := NewWithT(t)
	for _, text := range []string{iniConfig, yamlConfig} {
		for _, variant := range []string{text, strings.ReplaceAll(text, "\n", "\r\n"), "\n\n" + text} {
			config, err := parseCloudConfig(variant)
			g.Expect(err).To(Succeed())
			g.Expect(config.vCenters).To(Equal([]access{
				{Server: "a.test", SecretName: "creds", SecretNamespace: "kube-system"},
				{Server: "b.test", Port: "8443", SecretName: "creds", SecretNamespace: "kube-system"},
			}))
		}
	}
}

func TestBrokenCloudConfigIsNotQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"[Global]\npassword = \"" + clustertest.Secret:       "not valid INI at line 2",
		"global:\n  password: *" + clustertest.Secret + "\n": "not valid YAML",
		"vcenter:\n  a.test: {port: https}":                  "no port number",
	} {
		err := New(clustertest.New(nil, clustertest.CloudConfig(text))).(*adapter).CheckAccess(t.Context())
		clustertest.WantWrong(t, err, "cloud provider config")
		NewWithT(t).Expect(err.Error()).To(ContainSubstring(want))
	}
}

func TestNothingConfigured(t *testing.T) {
	clustertest.WantMissing(t, New(clustertest.New(nil)).(*adapter).CheckAccess(t.Context()), envURL)
	noSecret := clustertest.New(nil, clustertest.CloudConfig(`[VirtualCenter "127.0.0.1"]`))
	clustertest.WantMissing(t, New(noSecret).(*adapter).CheckAccess(t.Context()), envUsername)
}

func TestClustersOwnSettings(t *testing.T) {
	s := newSim(t)
	config := clustertest.CloudConfig(fmt.Sprintf(`[Global]
insecure-flag = "1"
[VirtualCenter "127.0.0.1"]
port = %s
[Workspace]
server = "127.0.0.1"
datacenter = "DC0"
default-datastore = "LocalDS_0"
folder = "/DC0/vm"
resourcepool-path = "/DC0/host/DC0_C0//Resources"`, s.url.Port()))
	env := map[string]string{envTemplate: templateName}

	untrusted := New(clustertest.New(env, config, credentials("127.0.0.1"))).(*adapter).CheckAccess(t.Context())
	clustertest.WantMissing(t, untrusted, envCACerts)
	s.Expect(untrusted).To(MatchError(ContainSubstring("certificate")))

	a := New(clustertest.New(env, config, credentials("127.0.0.1"), clustertest.Trusting(s.ca))).(*adapter)
	s.Expect(a.Provision(t.Context(), s.plan(a), ignition)).To(Succeed())
	_, made := s.vm("/DC0/vm/" + hostName)
	s.Expect(made.Runtime.PowerState).To(Equal(types.VirtualMachinePowerStatePoweredOn))
}

func TestURLWithLoginAndInsecure(t *testing.T) {
	s := newSim(t)
	s.env = map[string]string{envURL: s.url.String(), envInsecure: "1"}
	s.Expect(s.adapter().CheckAccess(t.Context())).To(Succeed())
}

func TestExpiredSessionIsRenewed(t *testing.T) {
	s := newSim(t)
	a := s.adapter()
	worker, err := a.find(t.Context(), platform.Ref{Name: workerName})
	s.Expect(err).To(Succeed())
	current, err := session.NewManager(worker.handle.Client()).UserSession(t.Context())
	s.Expect(err).To(Succeed())
	s.Expect(s.admin.SessionManager.TerminateSession(t.Context(), []string{current.Key})).To(Succeed())
	s.Expect(a.Instance(t.Context(), platform.Ref{Name: workerName})).To(HaveField("State", platform.Running))
}

func TestDestroyToleratesLosingARace(t *testing.T) {
	s := newSim(t)
	stale, err := s.adapter().find(t.Context(), platform.Ref{Name: workerName})
	s.Expect(err).To(Succeed())
	s.Expect(s.adapter().Stop(t.Context(), platform.Ref{Name: workerName})).To(Succeed())
	s.Expect(stale.destroy(t.Context())).To(Succeed(), "somebody else stopped it")
	s.Expect(stale.destroy(t.Context())).To(Succeed(), "somebody else destroyed it")
	s.Expect(s.count()).To(Equal(1))
}

func TestSeveralVCenters(t *testing.T) {
	first, second := newSim(t), newSim(t)
	second.clone(clusterFolder, hostName)
	adapterWith := func(other string) *adapter {
		a := first.adapter(credentials(first.url.Host, other))
		spec := a.spec()
		spec.VCenters = append(spec.VCenters, configv1.VSpherePlatformVCenterSpec{Server: other})
		return a
	}
	first.Expect(adapterWith(second.url.Host).Instance(t.Context(), platform.Ref{Name: hostName})).To(HaveField("State", platform.Running))

	closed, _ := clustertest.Serve(t, nil)
	closed.Close()
	a := adapterWith(closed.Listener.Addr().String())
	first.Expect(a.Instance(t.Context(), platform.Ref{Name: workerName})).To(HaveField("State", platform.Running))
	first.Expect(a.Instance(t.Context(), platform.Ref{Name: hostName})).Error().To(HaveOccurred(), "a silent vCenter may have it")
}

func TestAnotherNameForTheVCenterMustShowTheClustersVMs(t *testing.T) {
	s := newSim(t)
	check := func(uuid string) error {
		a := s.adapter(&corev1.Node{Spec: corev1.NodeSpec{ProviderID: providerScheme + uuid}})
		a.spec().VCenters[0].Server = "vcenter.test"
		return a.CheckAccess(t.Context())
	}
	_, worker := s.vm("/DC0/vm/" + workerName)
	s.Expect(check(worker.Config.Uuid)).To(Succeed())
	clustertest.WantWrong(t, check("42000000-0000-0000-0000-000000000000"), envURL)
}

func TestFaultsAreSorted(t *testing.T) {
	center := &vCenter{user: url.UserPassword("admin", clustertest.Secret), source: loginSettings}
	explain := func(cause types.BaseMethodFault) error {
		localized := &types.LocalizedMethodFault{Fault: cause, LocalizedMessage: clustertest.Secret}
		return center.explain("cloning", task.Error{LocalizedMethodFault: localized})
	}
	g := NewWithT(t)
	var wrongSetting *platform.SettingError
	g.Expect(errors.As(explain(&types.NoDiskSpace{}), &wrongSetting)).To(BeFalse(), "no setting is to blame for a full datastore")
	denied := explain(&types.NoPermission{PrivilegeId: "Network.Assign"})
	clustertest.WantWrong(t, denied, envUsername)
	g.Expect(denied).To(MatchError(ContainSubstring("Network.Assign")))
}

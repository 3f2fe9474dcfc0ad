package scenarios

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/state"
)

func TestOSChangesAskOnlyForWhatTheOSSupports(t *testing.T) {
	onAWS, onGCP := state.New(configv1.AWSPlatformType), state.New(configv1.GCPPlatformType)
	arm := func(f *osFacts) { f.system.Architecture = "arm64" }
	for name, test := range map[string]struct {
		edit              func(*osFacts)
		extension, kernel string
	}{
		"RHCOS":         {func(*osFacts) {}, "usbguard", "realtime"},
		"FIPS":          {func(f *osFacts) { f.config.Spec.FIPS = true }, "usbguard", "realtime"},
		"arm64":         {arm, "usbguard", "64k-pages"},
		"arm64 on 4.14": {func(f *osFacts) { arm(f); f.release = version.MustParseSemantic("4.14.9") }, "usbguard", ""},
		"arm64 on GCP":  {func(f *osFacts) { arm(f); f.supports64kPages = onGCP.Supports64kPages() }, "usbguard", ""},
		"s390x":         {func(f *osFacts) { f.system.Architecture = "s390x" }, "usbguard", ""},
		"FCOS":          {func(f *osFacts) { f.system.OSImage = "Fedora CoreOS 39.20240210.3.0" }, "", ""},
		"SCOS":          {func(f *osFacts) { f.system.OSImage = "CentOS Stream CoreOS 9.0.20250827-0" }, "usbguard", ""},
		"realtime":      {func(f *osFacts) { f.config.Spec.KernelType = "realtime" }, "usbguard", ""},
		"extensions":    {func(f *osFacts) { f.config.Spec.Extensions = []string{"usbguard", "kernel-devel"} }, "kerberos", ""},
		"custom image": {func(f *osFacts) {
			f.config.Annotations = map[string]string{"machineconfiguration.openshift.io/os-image-url-overridden": "true"}
		}, "", ""},
	} {
		facts := osFacts{
			system: corev1.NodeSystemInfo{OSImage: "Red Hat Enterprise Linux CoreOS 415.92.202402201450-0 (Plow)", Architecture: "amd64"},
			config: &mcfgv1.MachineConfig{}, release: version.MustParseSemantic("4.15.0-0.nightly"),
			supports64kPages: onAWS.Supports64kPages(),
		}
		test.edit(&facts)
		extension, whyNoExtension := facts.extension()
		kernel, whyNoKernel := facts.otherKernel()
		if extension != test.extension || kernel != test.kernel || (extension == "") == (whyNoExtension == "") ||
			(kernel == "") == (whyNoKernel == "") {
			t.Errorf("%s: got extension %q (%s) and kernel %q (%s)", name, extension, whyNoExtension, kernel, whyNoKernel)
		}
	}
}

func TestWhatADegradedDaemonSaysDecidesTheVerdict(t *testing.T) {
	const (
		lost     = "unexpected on-disk state validating against rendered-own-1: missing expected kernel arguments: [nodelife.lost=1]"
		noKey    = "error running rpm-ostree kargs --delete=nodelife.lost=1: error: No key 'nodelife.lost' found"
		noImage  = "failed to update OS to a.invalid/b: error: Creating importer: failed to invoke method OpenImage: manifest unknown"
		diskFull = "failed to update OS to a.invalid/b: error: Importing: No space left on device"
	)
	users, stream := osTarget{OSImage: "a.invalid/b"}, osTarget{Name: "rhel-10"}
	for i, test := range []struct {
		check  check.Check
		reason string
		want   check.Status
	}{
		{noticesLostArgument(), lost, check.NotApplicable},
		{noticesLostArgument(), diskFull, check.Waiting},
		{toleratesLostArgument(), lost, check.NotApplicable},
		{toleratesLostArgument(), noKey, check.Terminal},
		{users.pullable(), noImage, check.Terminal},
		{users.pullable(), diskFull, check.NotApplicable},
		{stream.pullable(), noImage, check.NotApplicable},
	} {
		host := inPool(func(a, _ *corev1.Node, _ *mcfgv1.MachineConfigPool) {
			a.Annotations[state.ConfigState], a.Annotations[state.ConfigReason] = "Degraded", test.reason
		})
		NewWithT(t).Expect(test.check.Judge(host).Status).To(Equal(test.want), "case %d", i)
	}
}

func TestOnlyTheWorkersOwnKubeletConfigSkipsTheScenario(t *testing.T) {
	for source, skips := range map[string]bool{"98-worker-generated-kubelet": false, "99-worker-generated-kubelet-1": true} {
		pool := &mcfgv1.MachineConfigPool{}
		pool.Spec.Configuration.Source = []corev1.ObjectReference{{Name: source}}
		NewWithT(t).Expect(hasNoKubeletConfig(pool) != nil).To(Equal(skips), source)
	}
}

func TestTheLoginIsNewEachTimeAndHasNoRealHash(t *testing.T) {
	g := NewWithT(t)
	var config struct {
		Passwd struct {
			Users []struct {
				PasswordHash      string
				SSHAuthorizedKeys []string
			}
		}
	}
	content := scenario.MachineConfigOf(systemdWith(hostUnits+", "+emptyUnitEntry), scenario.LoginOfNobody(scenario.HashOfNoPassword))
	g.Expect(json.Unmarshal(content.Spec.Config.Raw, &config)).To(Succeed())
	user := config.Passwd.Users[0]
	g.Expect(user.PasswordHash).To(HavePrefix("*"))
	g.Expect(user.SSHAuthorizedKeys).To(ConsistOf(MatchRegexp(`^ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI\S{43} nodelife$`)))
	g.Expect(scenario.LoginOfNobody("")).NotTo(ContainSubstring(user.SSHAuthorizedKeys[0]))
}

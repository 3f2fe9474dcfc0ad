package baremetal

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/clustertest"
)

const iso = "https://images.test/worker.iso?token=signed"

func newAdapter(env map[string]string, objects ...runtime.Object) *adapter {
	return New(clustertest.New(env, objects...)).(*adapter)
}

// settings lists one spare behind this BMC, and one live member.
func (b *fakeBMC) settings(t *testing.T) map[string]string {
	return map[string]string{envISO: iso, envCAFile: clustertest.File(t, b.ca), envHosts: clustertest.File(t, b.hosts())}
}

func (b *fakeBMC) hosts() string {
	return fmt.Sprintf(`
- {name: master-0, ip: 192.0.2.10}
- {name: spare-0, spare: true, ip: 192.0.2.20, mac: "52:54:00:AA:00:20", bmc_address: %q, bmc_user: root, bmc_pass: %s}
`, b.address, clustertest.Secret)
}

func node(name string, change func(*corev1.Node)) *corev1.Node {
	n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if change != nil {
		change(n)
	}
	return n
}

func withSpareAddress(n *corev1.Node) {
	n.Status.Addresses = []corev1.NodeAddress{{Address: "192.0.2.20"}}
}

var sparePlan = platform.Plan{ID: "spare-0", NodeName: "spare-0", Mark: "r1"}

func TestBootsTheISOOnEachVendor(t *testing.T) {
	for name, v := range vendors {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, ctx, b := NewWithT(t), t.Context(), newBMC(t, v)
			a := newAdapter(b.settings(t), node("master-0", nil))
			g.Expect(a.CheckAccess(ctx)).To(Succeed())
			plan, err := a.PlanHost(ctx, "ignored", "r1")
			g.Expect(err).To(Succeed())
			g.Expect(json.Marshal(plan)).To(MatchJSON(`{"id":"spare-0","nodeName":"spare-0","mark":"r1","addresses":["192.0.2.20"]}`))
			g.Expect(b.state(func(m *machine) { m.busy = 2 }).changes).To(BeZero())

			g.Expect(a.Provision(ctx, plan, []byte("{}"))).To(Succeed())
			g.Expect(b.state().booted).To(Equal(iso))
			g.Expect(b.state().override).NotTo(HavePrefix(b.target), "the installer's reboot would start the image again")
			g.Expect(a.Instance(ctx, platform.Ref{ID: plan.ID})).To(HaveField("State", platform.Running))

			joined := newAdapter(b.settings(t), node("spare-0", withSpareAddress))
			for range 2 {
				g.Expect(joined.Destroy(ctx, plan)).To(Succeed())
			}
			g.Expect(b.state().image).To(BeEmpty())
			g.Expect(a.Instance(ctx, platform.Ref{Name: "SPARE-0.example.test"})).To(HaveField("State", platform.Stopped))
		})
	}
}

func TestABootDeviceThatWasNotStoredIsAnError(t *testing.T) {
	deaf := vendors["Supermicro"]
	deaf.deaf = true
	b := newBMC(t, deaf)
	err := newAdapter(b.settings(t)).Provision(t.Context(), sparePlan, nil)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("has kept None")))
	NewWithT(t).Expect(b.state().power).To(Equal("Off"), "the host must not boot whatever is on its disk")
}

func TestARealBMCThatKeepsTheDiskIsNotTakenForSushyTools(t *testing.T) {
	deaf := vendors["Supermicro"]
	deaf.deaf = true
	g, b := NewWithT(t), newBMC(t, deaf)
	b.state(func(m *machine) { m.override = "Hdd/Continuous" })
	g.Expect(newAdapter(b.settings(t)).Provision(t.Context(), sparePlan, nil)).To(MatchError(ContainSubstring("has kept Hdd")))
	g.Expect(b.state().power).To(Equal("Off"))
}

// A running libvirt domain keeps the boot order that it was started with, so the installer's reboot would start the image again.
func TestSushyToolsInItsDefaultModeIsRefusedBeforeTheHostBoots(t *testing.T) {
	byDefault := vendors["sushy"]
	byDefault.firmwareChooses, byDefault.neverOnce = false, true
	g, b := NewWithT(t), newBMC(t, byDefault)
	a := newAdapter(b.settings(t))
	err := a.Provision(t.Context(), sparePlan, nil)
	clustertest.WantWrong(t, err, envISO)
	g.Expect(err).To(MatchError(ContainSubstring("SUSHY_EMULATOR_IGNORE_BOOT_DEVICE")))
	g.Expect(b.state().booted).To(BeEmpty())
	g.Expect(b.state().power).To(Equal("Off"))
	g.Expect(b.state().override).To(Equal("Hdd/Continuous"))
	g.Expect(a.Destroy(t.Context(), sparePlan)).To(Succeed())
	g.Expect(b.state().image).To(BeEmpty())
}

func TestASpareIsUsedAgainOnlyIfItWouldBootTheImageAgain(t *testing.T) {
	planAgain := func(v vendor) error {
		a := newAdapter(newBMC(t, v).settings(t))
		NewWithT(t).Expect(a.Provision(t.Context(), sparePlan, nil)).To(Succeed())
		NewWithT(t).Expect(a.Destroy(t.Context(), sparePlan)).To(Succeed())
		_, err := a.PlanHost(t.Context(), "", "r1")
		return err
	}
	NewWithT(t).Expect(planAgain(vendors["Supermicro"])).To(Succeed())
	err := planAgain(vendors["sushy"])
	clustertest.WantWrong(t, err, envSpares)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("ignores the boot device")))
}

func TestABMCWithOnlyRSAKeyExchangeIsReachedWithoutVerification(t *testing.T) {
	for _, suite := range []uint16{tls.TLS_RSA_WITH_AES_256_GCM_SHA384, tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384} {
		b := newBMC(t, vendors["Supermicro"])
		server := httptest.NewUnstartedServer(b)
		server.TLS = &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{suite}}
		server.StartTLS()
		t.Cleanup(server.Close)
		b.address = server.Listener.Addr().String()
		env := b.settings(t)
		env[envInsecure] = "true"
		NewWithT(t).Expect(newAdapter(env).CheckAccess(t.Context())).To(Succeed(), tls.CipherSuiteName(suite))
	}
}

func TestTheClustersOwnCAForBMCsIsTrusted(t *testing.T) {
	b := newBMC(t, vendors["sushy"])
	env := b.settings(t)
	delete(env, envCAFile)
	ca := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: machineNamespace, Name: "bmc-verify-ca"},
		Data:       map[string]string{"verify_ca.crt": b.ca},
	}
	NewWithT(t).Expect(newAdapter(env, ca).CheckAccess(t.Context())).To(Succeed())
}

func TestMemberOfferedAsASpareIsNeverTouched(t *testing.T) {
	b := newBMC(t, vendors["sushy"])
	b.state(func(m *machine) { m.uuid = domainID })
	for reason, member := range map[string]runtime.Object{
		"name is that of Node": node("Spare-0.example.test", func(n *corev1.Node) {
			n.Labels = map[string]string{"node-role.kubernetes.io/master": ""}
		}),
		"its address is that of Node": node("worker-0", withSpareAddress),
		"MAC address is that of Node": node("worker-0", func(n *corev1.Node) {
			n.Annotations = map[string]string{"k8s.ovn.org/l3-gateway-config": `{"default":{"mac-address":"52:54:00:aa:00:20"}}`}
		}),
		"BMC manages Node": node("worker-0", func(n *corev1.Node) {
			n.Status.NodeInfo.SystemUUID = "9e5a1f1c-f052-0c4b-9a3e-0f6f1c2d3e4f"
		}),
		"name is that of BareMetalHost":        bmh(t, "spare-0", "spec: {externallyProvisioned: true}"),
		"MAC address is that of BareMetalHost": bmh(t, "h", `spec: {consumerRef: {name: m}, bootMACAddress: "52:54:00:aa:00:20"}`),
		"BMC is that of BareMetalHost": bmh(t, "h",
			"spec: {consumerRef: {name: m}, bmc: {address: 'redfish://"+b.address+b.system+"'}}"),
	} {
		t.Run(reason, func(t *testing.T) {
			g, a := NewWithT(t), newAdapter(b.settings(t), member)
			_, err := a.PlanHost(t.Context(), "", "r1")
			clustertest.WantWrong(t, err, envSpares)
			g.Expect(err).To(MatchError(ContainSubstring(reason)))
			g.Expect(a.Provision(t.Context(), sparePlan, nil)).To(MatchError(platform.ErrNotOurs))
			g.Expect(a.Destroy(t.Context(), sparePlan)).To(MatchError(platform.ErrNotOurs))
			g.Expect(b.state().changes).To(BeZero())
		})
	}
}

func TestOnlyAnExplicitSpareIsUsed(t *testing.T) {
	g, b := NewWithT(t), newBMC(t, vendors["sushy"])
	env := b.settings(t)
	env[envHosts] = clustertest.File(t, strings.Replace(b.hosts(), "spare: true,", "", 1))
	a := newAdapter(env)
	_, err := a.PlanHost(t.Context(), "", "r1")
	clustertest.WantMissing(t, err, envSpares)
	g.Expect(a.Provision(t.Context(), sparePlan, nil)).To(MatchError(platform.ErrNotOurs))
	g.Expect(a.Destroy(t.Context(), sparePlan)).To(MatchError(platform.ErrNotOurs))
	g.Expect(b.state().changes).To(BeZero())

	env[envSpares], env[envDomain] = "spare-0", "Example.test."
	g.Expect(a.PlanHost(t.Context(), "", "r1")).To(HaveField("NodeName", "spare-0.example.test"))
}

func TestWrongSettings(t *testing.T) {
	b := newBMC(t, vendors["sushy"])
	edited := func(old, replacement string) string {
		return clustertest.File(t, strings.Replace(b.hosts(), old, replacement, 1))
	}
	for _, test := range [][2]string{
		{envCAFile, ""}, {envCAFile, clustertest.File(t, "no PEM")}, {envInsecure, "maybe"}, {envISO, "/tmp/worker.iso"},
		{envProvisionCommand, "true"}, {envSpares, "nobody"}, {envHosts, filepath.Join(t.TempDir(), "absent")},
		{envHosts, edited("bmc_user", "redfish_base_uri: /redfish/v1/Systems/2, bmc_user")},
		{envHosts, edited("bmc_address", "unused")},
	} {
		t.Run(test[0], func(t *testing.T) {
			env := b.settings(t)
			env[test[0]] = test[1]
			_, err := newAdapter(env).PlanHost(t.Context(), "", "r1")
			clustertest.WantWrong(t, err, test[0])
		})
	}
	env := b.settings(t)
	maps.Copy(env, map[string]string{envCAFile: "", envInsecure: "true"})
	NewWithT(t).Expect(newAdapter(env).CheckAccess(t.Context())).To(Succeed())
}

func TestNothingConfigured(t *testing.T) {
	a := newAdapter(nil)
	clustertest.WantMissing(t, a.CheckAccess(t.Context()), envHosts)
	_, err := a.PlanHost(t.Context(), "", "r1")
	clustertest.WantMissing(t, err, envHosts)
	_, err = a.Instance(t.Context(), platform.Ref{Name: "worker-0"})
	clustertest.WantMissing(t, err, envHosts)
}

func TestWrongPasswordIsTriedOnce(t *testing.T) {
	b := newBMC(t, vendors["sushy"])
	env := b.settings(t)
	env[envHosts] = clustertest.File(t, strings.Replace(b.hosts(), clustertest.Secret, clustertest.Secret+"-old", 1))
	a := newAdapter(env)
	for range 3 {
		clustertest.WantWrong(t, a.CheckAccess(t.Context()), "host spare-0")
	}
	NewWithT(t).Expect(b.state().logins).To(Equal(1))
}

func TestRefusedImageIsNotQuoted(t *testing.T) {
	b := newBMC(t, vendors["sushy"])
	b.state(func(m *machine) { m.refusal = "cannot fetch" })
	err := newAdapter(b.settings(t)).Provision(t.Context(), sparePlan, nil)
	NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("cannot fetch"), Not(ContainSubstring("signed")))))
}

// commandAdapter has a spare with no BMC, whose password would do harm if it were read as shell.
func commandAdapter(t *testing.T, provision, destroy string) (*adapter, platform.Plan) {
	t.Chdir(t.TempDir())
	t.Setenv("TMPDIR", t.TempDir())
	hosts := clustertest.File(t, "- {name: spare-0, spare: yes, ip: 192.0.2.20, bmc_pass: '$(touch spliced)"+clustertest.Secret+"'}")
	a := newAdapter(map[string]string{envHosts: hosts, envProvisionCommand: provision, envDestroyCommand: destroy})
	plan, err := a.PlanHost(t.Context(), "", "r1")
	NewWithT(t).Expect(err).To(Succeed())
	return a, plan
}

func TestCommandsGetTheHostInTheirEnvironment(t *testing.T) {
	g := NewWithT(t)
	a, plan := commandAdapter(t,
		`echo "$NODELIFE_HOST_IP $NODELIFE_HOST_BMC_PASSWORD $(cat "$NODELIFE_HOST_IGNITION_FILE")" >log`,
		`echo "$NODELIFE_HOST_NAME" >>log`)
	g.Expect(a.Provision(t.Context(), plan, []byte("stub"))).To(Succeed())
	g.Expect(a.Destroy(t.Context(), plan)).To(Succeed())
	g.Expect(os.ReadFile("log")).To(BeEquivalentTo("192.0.2.20 $(touch spliced)" + clustertest.Secret + " stub\nspare-0\n"))
	g.Expect(os.ReadDir(os.TempDir())).To(BeEmpty(), "the Ignition file and the output are removed")

	elsewhere := newAdapter(map[string]string{envHosts: a.cluster.Getenv(envHosts)})
	clustertest.WantMissing(t, elsewhere.Destroy(t.Context(), plan), envDestroyCommand)
}

func TestFailedCommandKeepsItsOutputPrivate(t *testing.T) {
	a, plan := commandAdapter(t, `echo "$NODELIFE_HOST_BMC_PASSWORD"; exit 3`, "true")
	err := a.Provision(t.Context(), plan, []byte("stub"))
	clustertest.WantWrong(t, err, envProvisionCommand)
	NewWithT(t).Expect(os.ReadFile(regexp.MustCompile(`/\S+\.log`).FindString(err.Error()))).To(ContainSubstring(clustertest.Secret))
}

func TestCancelledCommandTakesItsChildrenAlong(t *testing.T) {
	g := NewWithT(t)
	a, plan := commandAdapter(t, `(touch started; until [ -e go ] || [ ! -e started ]; do sleep 0.02; done; touch survived) & wait`, "true")
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- a.Provision(ctx, plan, nil) }()
	g.Eventually("started").WithTimeout(time.Minute).Should(BeAnExistingFile())
	cancel()
	g.Expect(<-ended).To(MatchError(context.Canceled))
	g.Expect(os.WriteFile("go", nil, 0o600)).To(Succeed())
	g.Consistently("survived").WithTimeout(200 * time.Millisecond).ShouldNot(BeAnExistingFile())
}

package scenarios

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/state"
)

func TestWhatADegradedDaemonSaysDecidesTheVerdict(t *testing.T) {
	const (
		noImage  = "failed to update OS to a.invalid/b: error: Creating importer: failed to invoke method OpenImage: manifest unknown"
		diskFull = "failed to update OS to a.invalid/b: error: Importing: No space left on device"
	)
	users, stream := osTarget{OSImage: "a.invalid/b"}, osTarget{Name: "rhel-10"}
	for i, test := range []struct {
		check  check.Check
		reason string
		want   check.Status
	}{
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
	g.Expect(json.Unmarshal(scenario.MachineConfigOf(hostUnits, loginOfNobody(hashOfNoPassword)).Spec.Config.Raw, &config)).To(Succeed())
	user := config.Passwd.Users[0]
	g.Expect(user.PasswordHash).To(HavePrefix("*"))
	g.Expect(user.SSHAuthorizedKeys).To(ConsistOf(MatchRegexp(`^ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI\S{43} nodelife$`)))
	g.Expect(loginOfNobody("")).NotTo(ContainSubstring(user.SSHAuthorizedKeys[0]))
}

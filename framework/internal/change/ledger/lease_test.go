package ledger

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	clienttesting "k8s.io/client-go/testing"
)

// leases gives each write a new resource version, as the API server does.
func leases() coordinationclient.LeaseInterface {
	kube, version := fake.NewSimpleClientset(), 0
	kube.PrependReactor("*", "leases", func(action clienttesting.Action) (bool, runtime.Object, error) {
		if write, ok := action.(clienttesting.CreateAction); ok {
			version++
			write.GetObject().(*coordinationv1.Lease).ResourceVersion = strconv.Itoa(version)
		}
		return false, nil, nil
	})
	return kube.CoordinationV1().Leases("default")
}

func TestALiveHolderIsNamedAndADeadOneExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, client := NewWithT(t), leases()
		first, err := AcquireLease(t.Context(), client, nil, nil)
		g.Expect(err).To(Succeed())
		g.Expect(AcquireLease(t.Context(), client, func(string) {}, nil)).Error().To(MatchError(ContainSubstring(first.holder)))

		first.stop()
		died := time.Now()
		second, err := AcquireLease(t.Context(), client, func(string) {}, nil)
		g.Expect(err).To(Succeed())
		g.Expect(time.Since(died)).To(BeNumerically("~", duration, 2*time.Second))

		g.Expect(first.Release(t.Context())).To(Succeed())
		g.Expect(client.Get(t.Context(), LeaseName, metav1.GetOptions{})).To(HaveField("Spec.HolderIdentity", &second.holder))
		g.Expect(second.Release(t.Context())).To(Succeed())
		g.Expect(client.List(t.Context(), metav1.ListOptions{})).To(HaveField("Items", BeEmpty()))
	})
}

func TestAHolderLearnsThatItLostTheLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, client, lost := NewWithT(t), leases(), make(chan struct{})
		g.Expect(AcquireLease(t.Context(), client, nil, func() { close(lost) })).NotTo(BeNil())
		g.Expect(client.Delete(t.Context(), LeaseName, metav1.DeleteOptions{})).To(Succeed())
		g.Eventually(lost).WithTimeout(2 * renewEvery).Should(BeClosed())
	})
}

func TestAHolderThatWasSuspendedAsksBeforeItWrites(t *testing.T) {
	for _, overtaken := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			g, client, lost := NewWithT(t), leases(), false
			first, err := AcquireLease(t.Context(), client, nil, func() { lost = true })
			g.Expect(err).To(Succeed())
			first.stop() // Like a suspension, this ends the renewals.
			time.Sleep(duration)
			if !overtaken {
				g.Expect(first.Confirm(t.Context())).To(Succeed())
				g.Expect(client.Get(t.Context(), LeaseName, metav1.GetOptions{})).
					To(HaveField("Spec.RenewTime.Time", BeTemporally("==", time.Now())))
				return
			}
			second, err := AcquireLease(t.Context(), client, func(string) {}, nil)
			g.Expect(err).To(Succeed())
			g.Expect(second.Release(t.Context())).To(Succeed())
			g.Expect(first.Confirm(t.Context())).To(MatchError(ErrLeaseLost))
			g.Expect(lost).To(BeTrue())
		})
	}
}

func TestOnlyAProcessOfThisMachineIsKnownToHaveExited(t *testing.T) {
	for _, process := range []string{thisProcess(), "", "another-boot/pid:[1]/4194305"} {
		if hasExited(process) {
			t.Errorf("%q is taken for dead", process)
		}
	}
	if beyondAnyPID := pidSpace() + "4194305"; pidSpace() != "" && !hasExited(beyondAnyPID) {
		t.Error("a process that does not exist is taken for alive")
	}
}

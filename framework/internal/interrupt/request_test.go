package interrupt

import (
	"testing"

	. "github.com/onsi/gomega"
)

func exactly(t *testing.T, value string) Set {
	t.Helper()
	var request Request
	NewWithT(t).Expect(request.Set(value)).To(Succeed())
	return request.Exactly
}

func TestOneSetHasOneName(t *testing.T) {
	set := exactly(t, " power@drained:2, machine-api@deletion,kubelet@ready:1,machine-api@deletion")
	NewWithT(t).Expect(set.String()).To(Equal("kubelet@ready,machine-api@deletion,power@drained:2"))
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	for value, cause := range map[string]string{
		"swep":                      "is not sweep, random or PROGRAM@POINT",
		"machine-api@deletion,":     "is not sweep, random or PROGRAM@POINT",
		"sweep,kubelet@ready":       "is not sweep, random or PROGRAM@POINT",
		"kube-apiserver@ready":      `unknown program "kube-apiserver"`,
		"machine-api@deleted":       "did you mean deletion?",
		"kubelet@ready:0":           "must count from 1",
		"kubelet@ready:x":           "must count from 1",
		"power@ready":               "power takes only drained, rebooted",
		"kubelet@provisioning":      "could fail a scenario on a healthy cluster",
		"machine-config-daemon@@":   `unknown point "@"`,
		"machine-approver@Instance": "did you mean instance?",
	} {
		NewWithT(t).Expect(new(Request).Set(value)).To(MatchError(ContainSubstring(cause)), value)
	}
}

// A program of the worker's own is reached through a pod, which takes a Node.
func TestNoProgramOfAWorkerStopsWhereItMayHaveNoNode(t *testing.T) {
	for _, program := range []Program{Daemon, Kubelet, Power} {
		for _, point := range []Point{Provisioning, Instance, Deletion, Terminating} {
			NewWithT(t).Expect(program.mayStopAt(point)).To(BeFalse(), "%s@%s", program, point)
		}
	}
}

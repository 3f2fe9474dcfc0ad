package attempt

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/change/probe"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

func TestTheBackendIsAReadyNodeThatIsNotProbed(t *testing.T) {
	node := func(name, role string, ready corev1.ConditionStatus) *corev1.Node {
		n := &corev1.Node{}
		n.Name, n.Labels = name, map[string]string{state.RolePrefix + role: ""}
		n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}
		return n
	}
	worker := node("a", "worker", corev1.ConditionTrue)
	master := node("b", "master", corev1.ConditionTrue)
	down := node("c", "worker", corev1.ConditionUnknown)
	all := []*corev1.Node{worker, master, down}
	if got := backendFor(all, all); got != worker {
		t.Errorf("with every node probed: got %v", got)
	}
	if got := backendFor(all, all[:1]); got != master {
		t.Errorf("with the only Ready worker probed: got %v", got)
	}
	if got := backendFor(all[2:], nil); got != nil {
		t.Errorf("with no Ready node: got %v", got)
	}
}

func TestEveryFamilyOfTheServiceIsAsked(t *testing.T) {
	node := &corev1.Node{Status: corev1.NodeStatus{Addresses: []corev1.NodeAddress{
		{Type: corev1.NodeInternalIP, Address: "192.0.2.1"},
		{Type: corev1.NodeExternalIP, Address: "2001:db8::9"},
		{Type: corev1.NodeInternalIP, Address: "2001:db8::1"},
		{Type: corev1.NodeInternalIP, Address: "2001:db8::2"},
	}}}
	service := &corev1.Service{Spec: corev1.ServiceSpec{
		ClusterIPs: []string{"fd02::5", "172.30.0.5"},
		Ports:      []corev1.ServicePort{{Port: 80, NodePort: 30001}},
	}}
	want := []route{
		{podService, probe.Request{URL: "http://[fd02::5]:80/"}},
		{nodePort, probe.Request{URL: "http://[2001:db8::1]:30001/"}},
		{podService, probe.Request{URL: "http://172.30.0.5:80/"}},
		{nodePort, probe.Request{URL: "http://192.0.2.1:30001/"}},
		{fullSizeToPods, probe.Request{URL: "http://[fd02::5]:80/", Way: probed.FullSize}},
		{fullSizeToPods, probe.Request{URL: "http://172.30.0.5:80/", Way: probed.FullSize}},
	}
	if got := routesFrom(node, nil, service); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

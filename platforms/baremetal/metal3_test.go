package baremetal

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/clustertest"
)

const (
	bmhHeader = "apiVersion: metal3.io/v1alpha1\nkind: BareMetalHost\n"
	available = "status: {provisioning: {state: available}}\n"
	consumed  = "spec: {consumerRef: {name: machine-0}}\n"
)

func bmh(t *testing.T, name, body string) *unstructured.Unstructured {
	h := &unstructured.Unstructured{}
	NewWithT(t).Expect(yaml.Unmarshal([]byte(bmhHeader+body), h)).To(Succeed())
	h.SetName(name)
	h.SetNamespace(machineNamespace)
	h.SetUID("uid")
	return h
}

func secret(name string, values map[string]string) *corev1.Secret {
	s := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: machineNamespace, Name: name}, Data: map[string][]byte{}}
	for key, value := range values {
		s.Data[key] = []byte(value)
	}
	return s
}

func TestAvailableHosts(t *testing.T) {
	g := NewWithT(t)
	elsewhere := bmh(t, "elsewhere", available)
	elsewhere.SetNamespace("spoke")
	a := newAdapter(nil, elsewhere,
		bmh(t, "big", available+"metadata: {labels: {size: big}}"),
		bmh(t, "old", "status: {provisioning: {state: ready}}"),
		bmh(t, "claimed", available+consumed),
		bmh(t, "external", available+"spec: {externallyProvisioned: true}"),
		bmh(t, "broken", "status: {provisioning: {state: available}, errorMessage: trouble}"),
		bmh(t, "inspecting", "status: {provisioning: {state: inspecting}}"))
	for selector, want := range map[string][]string{
		`{}`:                             {"big", "old"},
		`{"matchLabels":{"size":"big"}}`: {"big"},
		`{"matchExpressions":[{"key":"size","operator":"In","values":["big"]}]}`: {"big"},
		`{"matchExpressions":[{"key":"size","operator":"!"}]}`:                   {"old"},
	} {
		g.Expect(a.AvailableHosts(t.Context(), []byte(`{"hostSelector":`+selector+`}`))).To(Equal(want), selector)
	}
	g.Expect(a.AvailableHosts(t.Context(), []byte(`{"hostSelector":{"matchExpressions":[{"key":"a","operator":"near"}]}}`))).
		Error().To(MatchError(ContainSubstring("hostSelector")))
}

func TestInstanceFollowsTheBareMetalHost(t *testing.T) {
	g := NewWithT(t)
	for body, want := range map[string]platform.State{
		consumed + "status: {provisioning: {state: provisioning}, poweredOn: true}":   platform.Pending,
		consumed + "status: {provisioning: {state: provisioned}, poweredOn: true}":    platform.Running,
		consumed + "status: {provisioning: {state: provisioned}}":                     platform.Stopped,
		consumed + "status: {provisioning: {state: unmanaged}}":                       platform.Running,
		consumed + "status: {provisioning: {state: deprovisioning}, poweredOn: true}": platform.Pending,
		available: platform.Gone,
	} {
		a := newAdapter(nil, bmh(t, "h", body))
		g.Expect(a.CheckAccess(t.Context())).To(Succeed())
		for _, ref := range []platform.Ref{{ProviderID: providerScheme + machineNamespace + "/h/uid"}, {Name: "machine-0"}} {
			g.Expect(a.Instance(t.Context(), ref)).To(HaveField("State", want), body)
		}
		earlier := platform.Ref{ProviderID: providerScheme + machineNamespace + "/h/earlier"}
		g.Expect(a.Instance(t.Context(), earlier)).To(HaveField("State", platform.Gone))
	}
}

func TestPowerUsesTheBareMetalHostsBMC(t *testing.T) {
	g, b, ref := NewWithT(t), newBMC(t, vendors["Dell iDRAC 9"]), platform.Ref{Name: "machine-0"}
	adapterWith := func(scheme string, insecure bool) *adapter {
		spec := fmt.Sprintf("spec: {consumerRef: {name: machine-0}, "+
			"bmc: {address: '%s://%s%s', credentialsName: login, disableCertificateVerification: %t}}",
			scheme, b.address, b.system, insecure)
		login := secret("login", map[string]string{"username": "root", "password": clustertest.Secret + "\n"})
		return newAdapter(nil, bmh(t, "h", spec), login)
	}
	g.Expect(adapterWith("ipmi", true).Stop(t.Context(), ref)).To(BeAssignableToTypeOf(&platform.NotApplicableError{}))
	clustertest.WantWrong(t, adapterWith("redfish", false).Stop(t.Context(), ref), envCAFile)

	a := adapterWith("idrac-virtualmedia", true)
	g.Expect(a.Stop(t.Context(), ref)).To(Succeed())
	g.Expect(b.state().power).To(Equal("Off"))
	g.Expect(a.Start(t.Context(), ref)).To(Succeed())
	g.Expect(b.state().power).To(Equal("On"))
}

func TestAnIPMIHostIsSwitchedThroughItsBareMetalHost(t *testing.T) {
	g := NewWithT(t)
	const onIPMI = "spec: {consumerRef: {name: machine-0}, bmc: {address: 'ipmi://192.0.2.1'}}"
	a := newAdapter(nil, bmh(t, "free", available), bmh(t, "h", onIPMI))
	g.Expect(a.PowerObject(t.Context(), platform.Ref{Name: "machine-0"})).To(HaveField("GetName()", "h"))
	g.Expect(a.PowerObject(t.Context(), platform.Ref{ProviderID: providerScheme + machineNamespace + "/free"})).To(BeNil())
}

func TestEnrollableHost(t *testing.T) {
	g, workers := NewWithT(t), map[string]string{}
	for i := range 3 {
		workers[fmt.Sprintf("extraworker-%d-bmh", i)] = fmt.Sprintf("---\n%smetadata: {name: extra-%d}", bmhHeader, i)
		workers[fmt.Sprintf("extraworker-%d-secret", i)] = fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: login-%d}}", i)
	}
	enrolled, joined := bmh(t, "extra-0", available), node("extra-1", nil)
	g.Expect(newAdapter(nil, secret(extraWorkers, workers), enrolled, joined).EnrollableHost(t.Context())).To(HaveExactElements(
		MatchJSON(`{"apiVersion":"v1","kind":"Secret","metadata":{"name":"login-2","namespace":"openshift-machine-api"}}`),
		MatchJSON(`{"apiVersion":"metal3.io/v1alpha1","kind":"BareMetalHost",`+
			`"metadata":{"name":"extra-2","namespace":"openshift-machine-api"}}`)))

	_, err := newAdapter(nil).EnrollableHost(t.Context())
	clustertest.WantMissing(t, err, extraWorkers)
	_, err = newAdapter(nil, secret(extraWorkers, workers), enrolled, joined, node("extra-2", nil)).EnrollableHost(t.Context())
	clustertest.WantWrong(t, err, extraWorkers)
	workers["extraworker-0-secret"] = "password: *" + clustertest.Secret
	_, err = newAdapter(nil, secret(extraWorkers, workers)).EnrollableHost(t.Context())
	clustertest.WantWrong(t, err, extraWorkers)
}

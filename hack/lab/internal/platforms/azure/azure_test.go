package azure

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/controller/machine"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/providertest"
)

type fixture struct {
	actuator
	t        *testing.T
	arm      *arm
	hardware *providertest.Hardware
}

func newFixture(t *testing.T) fixture {
	s, hardware := providertest.New(t)
	g := newGroup(t.Context(), s)
	return fixture{actuator{providertest.Client(t, g.credentials()...), g}, t, newARM(g), hardware}
}

func (f fixture) publicMachine(name string) *machinev1.Machine {
	spec := f.group.providerSpec("worker", "1", install.WorkerUserData)
	spec.PublicIP = true
	return providertest.Machine(f.t, f.client, name, spec)
}

func (f fixture) inventory() string {
	lines, err := (&platform{group: f.group}).Inventory(f.t.Context())
	providertest.Must(f.t, err)
	return strings.Join(lines, ", ")
}

// call takes a whole URL, or a path under the group's providers.
func (f fixture) call(method, target string) *httptest.ResponseRecorder {
	if !strings.HasPrefix(target, "https:") {
		target = "https://arm.test" + f.group.id() + "/providers/" + target + "?api-version=1&$expand=instanceView"
	}
	r := httptest.NewRequestWithContext(f.t.Context(), method, target, nil)
	r.Header.Set("Authorization", "Bearer "+accessToken)
	w := httptest.NewRecorder()
	f.arm.ServeHTTP(w, r)
	return w
}

func TestAPublicMachineFromCreationToDeletion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, ctx := newFixture(t), t.Context()
		m := f.publicMachine("w")
		const private = "Hostname=w InternalDNS=w InternalDNS=w." + internalDomain + " InternalIP=10.0.1.10"

		providertest.Must(t, f.Create(ctx, m))
		providertest.Must(t, f.Update(ctx, m))
		providertest.Equal(t, "first state", m.Annotations[machine.MachineInstanceStateAnnotationName], "Creating")
		providertest.Settle()
		providertest.Must(t, f.Update(ctx, m))
		providertest.Equal(t, "state", m.Annotations[machine.MachineInstanceStateAnnotationName], "Running")
		providertest.Equal(t, "addresses", providertest.Addresses(m.Status.Addresses),
			private+" ExternalIP=198.51.100.1 ExternalDNS=lab-test0-w.centralus.cloudapp.azure.com")
		providertest.Equal(t, "inventory", f.inventory(), "address lab-test0-w, disk w_OSDisk, instance w, nic w-nic")

		f.hardware.SetFault(faultOmitsPublicIP, true)
		providertest.Must(t, f.Update(ctx, m))
		providertest.Equal(t, "the Machine's addresses with the fault", providertest.Addresses(m.Status.Addresses), private)
		view, err := f.group.lookup(ctx, &corev1.Node{ObjectMeta: m.ObjectMeta})
		providertest.Must(t, err)
		providertest.Equal(t, "the Node's addresses with the fault", providertest.Addresses(view.Addresses),
			"InternalIP=10.0.1.10 Hostname=w ExternalIP=198.51.100.1")
		providertest.Equal(t, "provider ID", view.ProviderID, *m.Spec.ProviderID)

		providertest.Must(t, f.Delete(ctx, m))
		providertest.Equal(t, "inventory after deletion", f.inventory(), "")
		hosts, _ := f.hardware.Counts()
		providertest.Equal(t, "hosts", hosts, 0)
	})
}

func TestThePublicAddressNameHas63CharactersAtMost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		longest := strings.Repeat("x", 63-len(providertest.InfraID+"-"))
		providertest.Must(t, f.Create(t.Context(), f.publicMachine(longest)))
		providertest.Terminal(t, f.Create(t.Context(), f.publicMachine(longest+"x")), "machine public IP name is longer than 63 characters")
	})
}

func TestARefusedVMLeavesItsNetworkUntilTheMachineGoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.hardware.SetFault(faultOutOfQuota, true)
		m := f.publicMachine("w")
		providertest.Terminal(t, f.Create(t.Context(), m), "exceeding approved standardDSv3Family Cores quota")
		providertest.Equal(t, "inventory", f.inventory(), "address lab-test0-w, nic w-nic")
		providertest.Must(t, f.Delete(t.Context(), m))
		providertest.Equal(t, "inventory after deletion", f.inventory(), "")
	})
}

func TestDeletingAVMIsLongRunningAndFreesWhatItHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		providertest.Must(t, f.Create(t.Context(), f.publicMachine("w")))
		providertest.Settle()
		const vm, nic = "Microsoft.Compute/virtualMachines/W", "Microsoft.Network/networkInterfaces/w-nic"
		providertest.Contains(t, f.call(http.MethodGet, vm).Body.String(), "PowerState/running")
		providertest.Contains(t, f.call(http.MethodDelete, nic).Body.String(), "NicInUse")

		operation := f.call(http.MethodDelete, vm).Header()
		providertest.Contains(t, f.call(http.MethodGet, operation.Get("Azure-AsyncOperation")).Body.String(), "InProgress")
		providertest.Equal(t, "status at Location", f.call(http.MethodGet, operation.Get("Location")).Code, http.StatusAccepted)
		providertest.Equal(t, "status of a start", f.call(http.MethodPost, vm+"/start").Code, http.StatusConflict)
		providertest.Settle()
		providertest.Contains(t, f.call(http.MethodGet, operation.Get("Azure-AsyncOperation")).Body.String(), "Succeeded")
		providertest.Contains(t, f.call(http.MethodGet, vm).Body.String(), "ResourceNotFound")
		providertest.Equal(t, "inventory", f.inventory(), "address lab-test0-w, disk w_OSDisk, nic w-nic")
		providertest.Equal(t, "status of deleting the NIC", f.call(http.MethodDelete, nic).Code, http.StatusAccepted)
		providertest.Settle()
	})
}

func TestListsArePagedAndConsolesSigned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		for _, name := range []string{"c", "a", "b"} {
			providertest.Must(t, f.Create(t.Context(), f.publicMachine(name)))
		}
		var pages []any
		for next := "Microsoft.Compute/virtualMachines"; next != ""; {
			var page struct {
				Value    []struct{ Name string }
				NextLink string
			}
			providertest.Must(t, json.Unmarshal(f.call(http.MethodGet, next).Body.Bytes(), &page))
			pages, next = append(pages, page.Value), page.NextLink
		}
		providertest.Equal(t, "pages", pages, "[[{a} {b}] [{c}]]")

		var data struct{ SerialConsoleLogBlobURI string }
		diagnostics := f.call(http.MethodPost, "Microsoft.Compute/virtualMachines/b/retrieveBootDiagnosticsData")
		providertest.Must(t, json.Unmarshal(diagnostics.Body.Bytes(), &data))
		providertest.Equal(t, "console", f.call(http.MethodGet, data.SerialConsoleLogBlobURI).Body, "b login:")
		wronglySigned := f.call(http.MethodGet, data.SerialConsoleLogBlobURI+"0")
		providertest.Equal(t, "status with another signature", wronglySigned.Code, http.StatusForbidden)
	})
}

func TestWrongCredentialsAreRefused(t *testing.T) {
	f := newFixture(t)
	send := func(method, target string, form url.Values) string {
		r := httptest.NewRequestWithContext(t.Context(), method, target, strings.NewReader(form.Encode()))
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		w := httptest.NewRecorder()
		f.arm.ServeHTTP(w, r)
		return w.Body.String()
	}
	login := func(tenant, client, secret string) string {
		return send(http.MethodPost, "/"+tenant+"/oauth2/v2.0/token", url.Values{
			"grant_type": {"client_credentials"}, "scope": {audience + ".default"}, "client_id": {client}, "client_secret": {secret},
		})
	}
	providertest.Contains(t, login(tenantID, clientID, clientSecret), accessToken)
	providertest.Contains(t, login(tenantID, clientID, "wrong"), "AADSTS7000215")
	providertest.Contains(t, login(tenantID, "wrong", clientSecret), "AADSTS700016")
	providertest.Contains(t, login("wrong", clientID, clientSecret), "AADSTS90002")
	withoutToken := send(http.MethodGet, f.group.id()+"/providers/Microsoft.Compute/disks?api-version=1", nil)
	providertest.Contains(t, withoutToken, "InvalidAuthenticationToken")
}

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
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/sitetest"
)

type fixture struct {
	actuator
	t        *testing.T
	arm      *arm
	hardware *sitetest.Hardware
}

func newFixture(t *testing.T) fixture {
	s, hardware := sitetest.New(t)
	g := newGroup(t.Context(), s)
	return fixture{actuator{sitetest.Client(t, g.credentials()...), g}, t, newARM(g), hardware}
}

func (f fixture) publicMachine(name string) *machinev1.Machine {
	spec := f.group.providerSpec("worker", "1", install.WorkerUserData)
	spec.PublicIP = true
	return sitetest.Machine(f.t, f.client, name, spec)
}

func (f fixture) inventory() string {
	lines, err := (&platform{group: f.group}).Inventory(f.t.Context())
	sitetest.Must(f.t, err)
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

		sitetest.Must(t, f.Create(ctx, m))
		sitetest.Must(t, f.Update(ctx, m))
		sitetest.Equal(t, "first state", m.Annotations[machine.MachineInstanceStateAnnotationName], "Creating")
		sitetest.Settle()
		sitetest.Must(t, f.Update(ctx, m))
		sitetest.Equal(t, "state", m.Annotations[machine.MachineInstanceStateAnnotationName], "Running")
		sitetest.Equal(t, "addresses", sitetest.Addresses(m.Status.Addresses),
			private+" ExternalIP=198.51.100.1 ExternalDNS=lab-test0-w.centralus.cloudapp.azure.com")
		sitetest.Equal(t, "inventory", f.inventory(), "address lab-test0-w, disk w_OSDisk, instance w, nic w-nic")

		f.hardware.SetFault(faultOmitsPublicIP, true)
		sitetest.Must(t, f.Update(ctx, m))
		sitetest.Equal(t, "the Machine's addresses with the fault", sitetest.Addresses(m.Status.Addresses), private)
		view, err := f.group.lookup(ctx, &corev1.Node{ObjectMeta: m.ObjectMeta})
		sitetest.Must(t, err)
		sitetest.Equal(t, "the Node's addresses with the fault", sitetest.Addresses(view.Addresses), "InternalIP=10.0.1.10 Hostname=w ExternalIP=198.51.100.1")
		sitetest.Equal(t, "provider ID", view.ProviderID, *m.Spec.ProviderID)

		sitetest.Must(t, f.Delete(ctx, m))
		sitetest.Equal(t, "inventory after deletion", f.inventory(), "")
		hosts, _ := f.hardware.Counts()
		sitetest.Equal(t, "hosts", hosts, 0)
	})
}

func TestThePublicAddressNameHas63CharactersAtMost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		longest := strings.Repeat("x", 63-len(sitetest.InfraID+"-"))
		sitetest.Must(t, f.Create(t.Context(), f.publicMachine(longest)))
		sitetest.Terminal(t, f.Create(t.Context(), f.publicMachine(longest+"x")), "machine public IP name is longer than 63 characters")
	})
}

func TestARefusedVMLeavesItsNetworkUntilTheMachineGoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.hardware.SetFault(faultOutOfQuota, true)
		m := f.publicMachine("w")
		sitetest.Terminal(t, f.Create(t.Context(), m), "exceeding approved standardDSv3Family Cores quota")
		sitetest.Equal(t, "inventory", f.inventory(), "address lab-test0-w, nic w-nic")
		sitetest.Must(t, f.Delete(t.Context(), m))
		sitetest.Equal(t, "inventory after deletion", f.inventory(), "")
	})
}

func TestDeletingAVMIsLongRunningAndFreesWhatItHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		sitetest.Must(t, f.Create(t.Context(), f.publicMachine("w")))
		sitetest.Settle()
		const vm, nic = "Microsoft.Compute/virtualMachines/W", "Microsoft.Network/networkInterfaces/w-nic"
		sitetest.Contains(t, f.call(http.MethodGet, vm).Body.String(), "PowerState/running")
		sitetest.Contains(t, f.call(http.MethodDelete, nic).Body.String(), "NicInUse")

		operation := f.call(http.MethodDelete, vm).Header()
		sitetest.Contains(t, f.call(http.MethodGet, operation.Get("Azure-AsyncOperation")).Body.String(), "InProgress")
		sitetest.Equal(t, "status at Location", f.call(http.MethodGet, operation.Get("Location")).Code, http.StatusAccepted)
		sitetest.Equal(t, "status of a start", f.call(http.MethodPost, vm+"/start").Code, http.StatusConflict)
		sitetest.Settle()
		sitetest.Contains(t, f.call(http.MethodGet, operation.Get("Azure-AsyncOperation")).Body.String(), "Succeeded")
		sitetest.Contains(t, f.call(http.MethodGet, vm).Body.String(), "ResourceNotFound")
		sitetest.Equal(t, "inventory", f.inventory(), "address lab-test0-w, disk w_OSDisk, nic w-nic")
		sitetest.Equal(t, "status of deleting the NIC", f.call(http.MethodDelete, nic).Code, http.StatusAccepted)
		sitetest.Settle()
	})
}

func TestListsArePagedAndConsolesSigned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		for _, name := range []string{"c", "a", "b"} {
			sitetest.Must(t, f.Create(t.Context(), f.publicMachine(name)))
		}
		var pages []any
		for next := "Microsoft.Compute/virtualMachines"; next != ""; {
			var page struct {
				Value    []struct{ Name string }
				NextLink string
			}
			sitetest.Must(t, json.Unmarshal(f.call(http.MethodGet, next).Body.Bytes(), &page))
			pages, next = append(pages, page.Value), page.NextLink
		}
		sitetest.Equal(t, "pages", pages, "[[{a} {b}] [{c}]]")

		var data struct{ SerialConsoleLogBlobURI string }
		sitetest.Must(t, json.Unmarshal(f.call(http.MethodPost, "Microsoft.Compute/virtualMachines/b/retrieveBootDiagnosticsData").Body.Bytes(), &data))
		sitetest.Equal(t, "console", f.call(http.MethodGet, data.SerialConsoleLogBlobURI).Body, "b login:")
		sitetest.Equal(t, "status with another signature", f.call(http.MethodGet, data.SerialConsoleLogBlobURI+"0").Code, http.StatusForbidden)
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
	sitetest.Contains(t, login(tenantID, clientID, clientSecret), accessToken)
	sitetest.Contains(t, login(tenantID, clientID, "wrong"), "AADSTS7000215")
	sitetest.Contains(t, login(tenantID, "wrong", clientSecret), "AADSTS700016")
	sitetest.Contains(t, login("wrong", clientID, clientSecret), "AADSTS90002")
	sitetest.Contains(t, send(http.MethodGet, f.group.id()+"/providers/Microsoft.Compute/disks?api-version=1", nil), "InvalidAuthenticationToken")
}

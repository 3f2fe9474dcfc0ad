package baremetal

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/providertest"
)

const (
	resetPath  = systemsPath + "/s/Actions/ComputerSystem.Reset"
	insertPath = managersPath + "/s/VirtualMedia/Cd/Actions/VirtualMedia.InsertMedia"
	bootOnce   = `{"Boot":{"BootSourceOverrideTarget":"Cd","BootSourceOverrideEnabled":"Once"}}`
)

type bmcFixture struct {
	t        *testing.T
	handler  http.Handler
	server   *server
	hardware *providertest.Hardware
	password string
}

func newBMC(t *testing.T) *bmcFixture {
	_, hardware := providertest.New(t)
	r := &rack{hardware: hardware}
	s, err := r.add("s")
	providertest.Must(t, err)
	return &bmcFixture{t, redfish{context.WithoutCancel(t.Context()), r}.handler(), s, hardware, bmcPassword}
}

func (f *bmcFixture) expect(status int, method, path, body string) string {
	f.t.Helper()
	r := httptest.NewRequestWithContext(f.t.Context(), method, path, strings.NewReader(body))
	r.SetBasicAuth(bmcUser, f.password)
	w := httptest.NewRecorder()
	f.handler.ServeHTTP(w, r)
	providertest.Equal(f.t, "status of "+method+" "+path+" "+body, w.Code, status)
	return w.Body.String()
}

func (f *bmcFixture) reset(kind string) {
	f.t.Helper()
	f.expect(http.StatusNoContent, http.MethodPost, resetPath, `{"ResetType":"`+kind+`"}`)
	providertest.Settle()
}

func TestAServerInstallsOnlyWhenItBootsFromTheISO(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newBMC(t)
		f.server.media = media{url: "http://iso.test", stub: []byte(providertest.Stub)}
		f.reset("On")
		providertest.Contains(t, f.expect(http.StatusOK, http.MethodGet, systemsPath+"/s", ""), `"PowerState":"On"`)
		providertest.Equal(t, "hosts running without a boot override", len(f.hardware.Running()), 0)

		f.expect(http.StatusNoContent, http.MethodPatch, systemsPath+"/s", bootOnce)
		f.expect(http.StatusConflict, http.MethodPost, resetPath, `{"ResetType":"On"}`)
		f.reset("ForceRestart")
		host := f.hardware.Running()[0]
		providertest.Equal(t, "host",
			[]any{host.Hostname, host.Address, string(host.UserData)},
			[]any{"s", "10.0.0.200", providertest.Stub})

		installed := f.server.disk
		f.reset("ForceOff")
		providertest.Equal(t, "hosts running when off", len(f.hardware.Running()), 0)
		f.reset("On")
		providertest.Equal(t, "the second boot kept the disk", f.server.disk == installed, true)
	})
}

func TestTheBMCFetchesTheImage(t *testing.T) {
	iso := httptest.NewServer(isoHandler(isoPath, []byte(providertest.Stub)))
	defer iso.Close()
	f := newBMC(t)
	providertest.Contains(t, f.expect(http.StatusBadRequest, http.MethodPost, insertPath, `{"Image":"`+iso.URL+`/missing.iso"}`), "404")
	f.expect(http.StatusNoContent, http.MethodPost, insertPath, `{"Image":"`+iso.URL+isoPath+`"}`)
	providertest.Equal(t, "embedded stub", string(f.server.state().media.stub), providertest.Stub)
	f.expect(http.StatusConflict, http.MethodPost, insertPath, `{"Image":"`+iso.URL+isoPath+`"}`)
}

func TestRefusals(t *testing.T) {
	f := newBMC(t)
	f.expect(http.StatusBadRequest, http.MethodPatch, systemsPath+"/s", `{"Boot":{"BootSourceOverrideTarget":"CD"}}`)
	f.expect(http.StatusBadRequest, http.MethodPost, resetPath, `{"ResetType":"Off"}`)
	f.expect(http.StatusNotFound, http.MethodGet, systemsPath+"/other", "")
	f.password = "wrong"
	f.expect(http.StatusOK, http.MethodGet, "/redfish/v1/", "")
	f.expect(http.StatusUnauthorized, http.MethodPost, resetPath, `{"ResetType":"On"}`)
}

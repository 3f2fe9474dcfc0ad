package azure

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/clustertest"
)

const principal = `{"subscriptionId":"sub","tenantId":"tenant","clientId":"client","clientSecret":"` + clustertest.Secret + `"}`

// privateCloud is a login service and a Resource Manager on loopback, for what the SDK's
// fakes bypass: discovery, sign-in, TLS and retries.
type privateCloud struct {
	url, ca   string
	loginPath string
	requests  atomic.Int32
	// arm answers the requests that carry a good token.
	arm http.HandlerFunc
}

func newCloud(t *testing.T) *privateCloud {
	c := &privateCloud{arm: func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path+"/" != vms || r.FormValue("api-version") != "2020-06-01" {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprint(w, `{"value":[]}`)
	}}
	server, ca := clustertest.Serve(t, c)
	c.url, c.ca = server.URL, ca
	return c
}

func (c *privateCloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.requests.Add(1)
	switch path := r.URL.Path; {
	case r.Header.Get("Authorization") == "Bearer granted" && strings.HasPrefix(path, "/subscriptions/"):
		c.arm(w, r)
	case path == "/metadata/endpoints":
		fmt.Fprintf(w, `{"authentication":{"loginEndpoint":"%s/%s","audiences":["https://management.test/"]}}`, c.url, c.loginPath)
	case strings.HasSuffix(path, "/openid-configuration") && strings.HasPrefix(path, "/"+c.loginPath):
		tenant := c.url + "/" + strings.Split(path, "/")[1]
		fmt.Fprintf(w, `{"authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token","issuer":"%[1]s/v2.0"}`, tenant)
	case path == "/identity", r.FormValue("client_secret") == clustertest.Secret, r.FormValue("client_assertion") == "federated":
		fmt.Fprint(w, `{"access_token":"granted","token_type":"Bearer","expires_in":3600}`)
	case path == "/serial.log" && r.Header.Get("Authorization") == "":
		fmt.Fprint(w, strings.Repeat("x", consoleTail)+"login:\x00\x00")
	case path == "/dropped.log":
		panic(http.ErrAbortHandler)
	default:
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error":"invalid_client","error_description":"bad secret %s"}`, r.FormValue("client_secret"))
	}
}

func (c *privateCloud) adapter(env map[string]string) *adapter {
	return c.adapterIn(env, clustertest.Trusting(c.ca), clustertest.CloudConfig(`{"subscriptionId":"sub"}`))
}

func (c *privateCloud) adapterIn(env map[string]string, objects ...runtime.Object) *adapter {
	cluster := clustertest.New(env, objects...)
	cluster.Infrastructure.Status.PlatformStatus.Azure = &configv1.AzurePlatformStatus{
		ResourceGroupName: group, CloudName: configv1.AzureStackCloud, ARMEndpoint: c.url,
	}
	return New(cluster).(*adapter)
}

func withSecret(secret string) map[string]string {
	return map[string]string{envTenant: "tenant", envClient: "client", envSecret: secret, envSubscription: "the-users-default"}
}

func TestSignIn(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(principal)
	NewWithT(t).Expect(err).To(Succeed())
	for name, env := range map[string]map[string]string{
		"variables":       withSecret(clustertest.Secret),
		"file":            {envAuthLocation: clustertest.File(t, principal)},
		"file with a BOM": {envAuthLocation: clustertest.File(t, "\ufeff"+principal+"\r\n")},
		"file in UTF-16":  {envAuthLocation: clustertest.File(t, utf16)},
		"federated token": {envTenant: "tenant", envClient: "client", envTokenFile: clustertest.File(t, "federated")},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(newCloud(t).adapter(env).CheckAccess(t.Context())).To(Succeed())
		})
	}
}

func TestSignInWithADFS(t *testing.T) {
	c := newCloud(t)
	c.loginPath = "adfs"
	NewWithT(t).Expect(c.adapter(withSecret(clustertest.Secret)).CheckAccess(t.Context())).To(Succeed())
}

func TestSignInWithAz(t *testing.T) {
	g, c, dir := NewWithT(t), newCloud(t), t.TempDir()
	az := "#!/bin/sh\necho '{\"accessToken\":\"granted\",\"expires_on\":32503680000}'\n"
	g.Expect(os.WriteFile(filepath.Join(dir, "az"), []byte(az), 0o700)).To(Succeed())
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	env, profile := map[string]string{"AZURE_CONFIG_DIR": dir}, filepath.Join(dir, "azureProfile.json")

	g.Expect(os.WriteFile(profile, []byte("\ufeff"+`{"subscriptions":[]}`), 0o600)).To(Succeed())
	clustertest.WantMissing(t, c.adapter(env).CheckAccess(t.Context()), "az login")
	g.Expect(os.WriteFile(profile, []byte("\ufeff"+`{"subscriptions":[{}]}`), 0o600)).To(Succeed())
	g.Expect(c.adapter(env).CheckAccess(t.Context())).To(Succeed())
}

func TestManagedIdentityIsOffUnlessAskedFor(t *testing.T) {
	g, c := NewWithT(t), newCloud(t)
	// With these two, the SDK asks this endpoint instead of the link-local one.
	t.Setenv("IDENTITY_ENDPOINT", c.url+"/identity")
	t.Setenv("IDENTITY_HEADER", "header")
	clustertest.WantMissing(t, c.adapter(nil).CheckAccess(t.Context()), envAuthLocation)
	g.Expect(c.requests.Load()).To(BeZero())
	g.Expect(c.adapter(map[string]string{envManagedIdentity: "true"}).CheckAccess(t.Context())).To(Succeed())
}

func TestWrongSettings(t *testing.T) {
	for name, test := range map[string]struct {
		env     map[string]string
		setting string
	}{
		"refused secret": {withSecret(clustertest.Secret + "-old"), envSecret},
		"no tenant":      {map[string]string{envSecret: clustertest.Secret}, envTenant},
		"bad certificate": {
			map[string]string{envTenant: "tenant", envClient: "client", envCertificate: clustertest.File(t, clustertest.Secret)},
			envCertificate,
		},
		"absent file":     {map[string]string{envAuthLocation: filepath.Join(t.TempDir(), "absent")}, envAuthLocation},
		"garbled file":    {map[string]string{envAuthLocation: clustertest.File(t, clustertest.Secret)}, envAuthLocation},
		"secretless file": {map[string]string{envAuthLocation: clustertest.File(t, `{"tenantId":"tenant"}`)}, envAuthLocation},
	} {
		t.Run(name, func(t *testing.T) {
			clustertest.WantWrong(t, newCloud(t).adapter(test.env).CheckAccess(t.Context()), test.setting)
		})
	}
}

func TestTLSIsVerified(t *testing.T) {
	c, env := newCloud(t), map[string]string{envAuthLocation: clustertest.File(t, principal)}
	clustertest.WantWrong(t, c.adapterIn(env).CheckAccess(t.Context()), envCAFile)
	env[envCAFile] = clustertest.File(t, c.ca)
	NewWithT(t).Expect(c.adapterIn(env).CheckAccess(t.Context())).To(Succeed())
}

func TestThrottlingIsWaitedOut(t *testing.T) {
	c := newCloud(t)
	var calls atomic.Int32
	c.arm = func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) < 5 {
			w.Header().Set("Retry-After-Ms", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(w, `{"value":[]}`)
	}
	NewWithT(t).Expect(c.adapter(withSecret(clustertest.Secret)).CheckAccess(t.Context())).To(Succeed())
}

func TestRefusalsAreNotTakenForGone(t *testing.T) {
	for code, status := range map[string]int{"ResourceGroupNotFound": http.StatusNotFound, "AuthorizationFailed": http.StatusForbidden} {
		c := newCloud(t)
		c.arm = func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"error":{"code":%q,"message":"the reason"}}`, code)
		}
		_, err := c.adapter(withSecret(clustertest.Secret)).Instance(t.Context(), platform.Ref{Name: machine})
		clustertest.WantWrong(t, err, envSecret)
		NewWithT(t).Expect(err.Error()).To(ContainSubstring("%s (HTTP %d): the reason", code, status))
	}
}

func TestConsole(t *testing.T) {
	console := func(blob string) (string, error) {
		c := newCloud(t)
		c.arm = func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"serialConsoleLogBlobUri":"%s/%s?sig=signature"}`, c.url, blob)
		}
		return c.adapter(withSecret(clustertest.Secret)).Console(t.Context(), platform.Ref{Name: machine})
	}
	g := NewWithT(t)
	g.Expect(console("serial.log")).To(And(HaveSuffix("login:"), HaveLen(consoleTail)))
	g.Expect(console("dropped.log")).Error().To(MatchError(And(ContainSubstring("dropped.log"), Not(ContainSubstring("signature")))))
}

func TestSovereignClouds(t *testing.T) {
	g := NewWithT(t)
	for name, login := range map[configv1.AzureCloudEnvironment]string{
		"": ".com/", configv1.AzureUSGovernmentCloud: ".us/", configv1.AzureChinaCloud: ".cn/",
	} {
		env, err := findEnvironment(t.Context(), nil, &configv1.AzurePlatformStatus{CloudName: name})
		g.Expect(err).To(Succeed())
		g.Expect(env.cloud.ActiveDirectoryAuthorityHost).To(HaveSuffix(login))
		g.Expect(env.cloud.Services).NotTo(BeEmpty())
	}
	_, err := findEnvironment(t.Context(), nil, &configv1.AzurePlatformStatus{CloudName: configv1.AzureStackCloud})
	clustertest.WantWrong(t, err, "Infrastructure")
}

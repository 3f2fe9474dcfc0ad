package aws

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/clustertest"
)

const prefix = "nodelife-r1-"

var keys = map[string]string{"AWS_ACCESS_KEY_ID": "AKIDTEST", "AWS_SECRET_ACCESS_KEY": clustertest.Secret}

// newAdapter hides the developer's own AWS settings, and points all that the SDK could dial at endpoint.
func newAdapter(t *testing.T, endpoint string, env map[string]string, objects ...runtime.Object) *adapter {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "NODELIFE_AWS_") {
			t.Setenv(name, "")
		}
	}
	absent := filepath.Join(t.TempDir(), "absent")
	t.Setenv("AWS_CONFIG_FILE", absent)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", absent)
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", endpoint)
	for name, value := range env {
		t.Setenv(name, value)
	}
	cluster := clustertest.New(env, objects...)
	cluster.Infrastructure.Status.PlatformStatus.AWS = &configv1.AWSPlatformStatus{
		Region: "us-west-2", ServiceEndpoints: []configv1.AWSServiceEndpoint{{Name: "ec2", URL: endpoint}},
	}
	return New(cluster).(*adapter)
}

// script answers each request with the next step, and fails the test if any is left over.
func script(t *testing.T, steps ...http.HandlerFunc) *adapter {
	var next atomic.Int32
	server, ca := clustertest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if i := int(next.Add(1)) - 1; i < len(steps) {
			steps[i](w, r)
		} else {
			refuse(http.StatusBadRequest, "Unexpected")(w, r)
		}
	}))
	t.Cleanup(func() { NewWithT(t).Expect(int(next.Load())).To(Equal(len(steps)), "requests") })
	return newAdapter(t, server.URL, keys, clustertest.Trusting(ca))
}

func refuse(status int, code string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		const body = `<Response><Errors><Error><Code>%s</Code><Message>no to %s</Message></Error></Errors></Response>`
		fmt.Fprintf(w, body, code, clustertest.Secret)
	}
}

func answer(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<%[1]sResponse>%s</%[1]sResponse>", r.FormValue("Action"), body)
	}
}

func reservation(id, state string) string {
	return fmt.Sprintf(`<reservationSet><item><instancesSet><item><instanceId>%s</instanceId><instanceState><name>%s</name></instanceState>
		<tagSet><item><key>Name</key><value>%sa</value></item><item><key>kubernetes.io/cluster/%s</key><value>owned</value></item></tagSet>
		</item></instancesSet></item></reservationSet>`, id, state, prefix, clustertest.InfraID)
}

func in(state string) http.HandlerFunc { return answer(reservation("i-1", state)) }

func TestMarkedFollowsPagesThroughThrottling(t *testing.T) {
	g := NewWithT(t)
	a := script(t,
		answer(reservation("i-1", "running")+"<nextToken>two</nextToken>"),
		refuse(http.StatusServiceUnavailable, "RequestLimitExceeded"),
		func(w http.ResponseWriter, r *http.Request) {
			if r.FormValue("NextToken") == "two" {
				answer(reservation("i-2", "shutting-down"))(w, r)
			}
		})
	g.Expect(a.Marked(t.Context(), prefix)).To(HaveExactElements(HaveField("ID", "i-1"), HaveField("ID", "i-2")))
}

func TestNewInstanceIsNotTakenForGone(t *testing.T) {
	unknown := refuse(http.StatusBadRequest, "InvalidInstanceID.NotFound")
	a := script(t, unknown, unknown, in("pending"))
	NewWithT(t).Expect(a.Instance(t.Context(), platform.Ref{ID: "i-1"})).To(HaveField("State", platform.Pending))
}

func TestStartOutlastsStoppingAndStaleReads(t *testing.T) {
	a := script(t, in("stopping"), refuse(http.StatusBadRequest, "IncorrectInstanceState"), in("stopping"),
		answer(""), in("stopped"), in("pending"), in("running"))
	NewWithT(t).Expect(a.Start(t.Context(), platform.Ref{ID: "i-1"})).To(Succeed())
}

func stoppedFor(reason string) http.HandlerFunc {
	withReason := "</instanceState><stateReason><message>" + reason + "</message></stateReason>"
	return answer(strings.Replace(reservation("i-1", "stopped"), "</instanceState>", withReason, 1))
}

func TestAStartThatEC2TakesBackEndsWithItsReason(t *testing.T) {
	byUser := stoppedFor("Client.UserInitiatedShutdown: User initiated shutdown")
	noGrant := stoppedFor("Client.InternalError: Client error on launch")
	noCapacity := stoppedFor("Server.InsufficientInstanceCapacity: Insufficient capacity")
	accepted, pending := answer(""), in("pending")
	start := func(t *testing.T, steps ...http.HandlerFunc) error {
		return script(t, steps...).Start(t.Context(), platform.Ref{ID: "i-1"})
	}
	for name, steps := range map[string][]http.HandlerFunc{
		"amid stale reads":        {byUser, accepted, byUser, pending, byUser, noGrant},
		"before any read":         {byUser, accepted, noGrant},
		"for the same cause anew": {noGrant, accepted, noGrant, pending, noGrant},
	} {
		t.Run(name, func(t *testing.T) {
			err := start(t, steps...)
			clustertest.WantWrong(t, err, "AWS_PROFILE")
			NewWithT(t).Expect(err).To(MatchError(MatchRegexp("Client error on launch.*kms:CreateGrant")))
		})
	}
	g := NewWithT(t)
	g.Expect(start(t, byUser, accepted, pending, noCapacity)).
		To(MatchError(And(ContainSubstring("Insufficient capacity"), Not(ContainSubstring("kms")))))
	g.Expect(start(t, noGrant, accepted, noGrant, pending, in("running"))).To(Succeed(), "an earlier failure is not this start's")
	g.Expect(clustertest.Documented(t, "aws", `kms:Create\w+`)).To(ConsistOf("kms:CreateGrant"))
}

func TestStopEndsWhenTheInstanceIsTerminated(t *testing.T) {
	a := script(t, in("running"), answer(""), in("terminated"))
	NewWithT(t).Expect(a.Stop(t.Context(), platform.Ref{ID: "i-1"})).To(MatchError(ContainSubstring("it is gone")))
}

func TestALackOfQuotaIsNamed(t *testing.T) {
	a := script(t, in("stopped"), refuse(http.StatusBadRequest, "VcpuLimitExceeded"))
	NewWithT(t).Expect(a.Start(t.Context(), platform.Ref{ID: "i-1"})).To(MatchError(ContainSubstring("VcpuLimitExceeded")))
}

func TestConsoleOfAnOlderInstanceType(t *testing.T) {
	a := script(t, in("running"), refuse(http.StatusBadRequest, "UnsupportedOperation"), answer("<output>bG9naW46</output>"))
	NewWithT(t).Expect(a.Console(t.Context(), platform.Ref{ID: "i-1"})).To(Equal("login:"))
}

func TestWrongCredentials(t *testing.T) {
	clustertest.WantWrong(t, script(t, refuse(http.StatusUnauthorized, "AuthFailure")).CheckAccess(t.Context()), "AWS_PROFILE")
}

func TestBadInputMakesNoCall(t *testing.T) {
	g, a := NewWithT(t), script(t)
	g.Expect(a.Instance(t.Context(), platform.Ref{})).Error().To(MatchError("no instance was named"))
	onAzure := platform.Ref{ProviderID: "azure:///x"}
	g.Expect(a.Instance(t.Context(), onAzure)).Error().To(MatchError(ContainSubstring("does not name an EC2 instance")))
	for _, wide := range []string{"", "demo", clustertest.InfraID + "-"} {
		g.Expect(a.Marked(t.Context(), wide)).Error().To(MatchError(ContainSubstring("every machine")))
	}
}

func TestTLSIsVerified(t *testing.T) {
	server, ca := clustertest.Serve(t, in("running"))
	clustertest.WantWrong(t, newAdapter(t, server.URL, keys).CheckAccess(t.Context()), envCABundle)

	a := newAdapter(t, server.URL, keys)
	t.Setenv(envCABundle, clustertest.File(t, ca))
	NewWithT(t).Expect(a.CheckAccess(t.Context())).To(Succeed())
}

func TestUsersEndpointWinsOverTheClusters(t *testing.T) {
	a := script(t)
	server := httptest.NewServer(in("running"))
	defer server.Close()
	t.Setenv("AWS_ENDPOINT_URL_EC2", server.URL)
	NewWithT(t).Expect(a.CheckAccess(t.Context())).To(Succeed())
}

func TestMachineCredentialsAreOffUnlessAskedFor(t *testing.T) {
	g := NewWithT(t)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch {
		case strings.HasSuffix(r.URL.Path, "/token"):
			w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300")
			fmt.Fprint(w, "token")
		case strings.HasSuffix(r.URL.Path, "/security-credentials/"):
			fmt.Fprint(w, "role")
		case strings.HasSuffix(r.URL.Path, "/role"):
			fmt.Fprint(w, `{"Code":"Success","AccessKeyId":"AKIDROLE","SecretAccessKey":"x",`+
				`"Token":"y","Expiration":"2999-01-01T00:00:00Z"}`)
		case strings.Contains(r.Header.Get("Authorization"), "AKIDROLE"):
			in("running")(w, r)
		default:
			refuse(http.StatusUnauthorized, "AuthFailure")(w, r)
		}
	}))
	defer server.Close()

	for _, env := range []map[string]string{nil, {"AWS_CONTAINER_CREDENTIALS_FULL_URI": server.URL + "/role"}} {
		clustertest.WantMissing(t, newAdapter(t, server.URL, env).CheckAccess(t.Context()), "AWS_PROFILE")
	}
	g.Expect(requests.Load()).To(BeZero())
	g.Expect(newAdapter(t, server.URL, map[string]string{envMetadata: "true"}).CheckAccess(t.Context())).To(Succeed())
}

func TestHalfConfiguredIsWrongRatherThanMissing(t *testing.T) {
	server, _ := clustertest.Serve(t, in("running"))
	for name, env := range map[string]map[string]string{
		"no secret key":   {"AWS_ACCESS_KEY_ID": "AKIDTEST"},
		"unknown profile": {"AWS_PROFILE": "nobody"},
		"empty file":      {"AWS_SHARED_CREDENTIALS_FILE": clustertest.File(t, "")},
		"garbled process": {"AWS_CONFIG_FILE": clustertest.File(t, "[default]\ncredential_process = echo "+clustertest.Secret+"\n")},
	} {
		t.Run(name, func(t *testing.T) {
			clustertest.WantWrong(t, newAdapter(t, server.URL, env).CheckAccess(t.Context()), "AWS_PROFILE")
		})
	}
}

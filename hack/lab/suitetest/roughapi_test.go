package suitetest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const watchExpired = `{"type":"ERROR","object":{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Expired","code":410}}`

func TestRoughAPI(t *testing.T) {
	onLongLab(t, "aws", func(l lab) {
		before := l.snapshot()

		l.step("through a proxy that drops connections", func(l lab) {
			l.awaitFit("machineset-scale")
			proxy := l.tunnel(4 * time.Second)
			l.disrupt("machineset-scale").with("HTTPS_PROXY=" + proxy.url).wait().is(0)
			if proxy.dropped.Load() < 3 {
				l.Errorf("only %d connections were dropped", proxy.dropped.Load())
			}
			l.unchanged(before)
		})

		l.step("with throttling, expired watches and lost answers", func(l lab) {
			l.awaitFit("machineset-scale")
			// Watches are counted apart: a re-list takes three requests, and would meet every third in step for ever.
			var requests, watches atomic.Int64
			rough := l.frontAPI(func(w http.ResponseWriter, r *http.Request, _ []byte, forward func(http.ResponseWriter)) {
				nth, watch := requests.Add(1), r.URL.Query().Has("watch")
				switch {
				case watch && !r.URL.Query().Has("sendInitialEvents") && watches.Add(1)%3 == 0:
					w.Header().Set("Content-Type", "application/json")
					fmt.Fprintln(w, watchExpired)
				case watch:
					r.URL.RawQuery = "timeoutSeconds=4&" + r.URL.RawQuery
					forward(w)
				case nth%5 == 0:
					http.Error(w, "slow down", http.StatusTooManyRequests)
				case nth%3 == 0 && r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/exec"):
					// The write lands, so its repetition meets AlreadyExists, NotFound or a conflict.
					forward(httptest.NewRecorder())
					panic(http.ErrAbortHandler)
				default:
					forward(w)
				}
			})
			l.disrupt("machineset-scale").with(rough).wait().is(0)
			l.unchanged(before)
		})

		l.step("a proxy that breaks exec is not the kubelet's fault", func(l lab) {
			l.awaitFit("machineset-scale")
			broken := l.frontAPI(func(w http.ResponseWriter, r *http.Request, _ []byte, forward func(http.ResponseWriter)) {
				if strings.HasSuffix(r.URL.Path, "/exec") {
					http.Error(w, "remote error: tls: internal error", http.StatusBadGateway)
				} else {
					forward(w)
				}
			})
			end := l.disrupt("machineset-scale", "--timeout=serving-csr=20s").with(broken).wait()
			end.is(11, "could not judge serving-csr", "did not get to the API server")
			l.unchanged(before)
		})
	})
}

// TestAPIRestartedInMidWait has a lab of its own, as the cluster's informers may take two minutes to find the API again.
func TestAPIRestartedInMidWait(t *testing.T) {
	onLongLab(t, "aws", func(l lab) {
		l.awaitFit("machineset-public-ip")
		const leader = "oc -n kube-system get lease kube-controller-manager -o jsonpath={.spec.holderIdentity}"
		before, first := l.snapshot(), l.sh(leader)
		// A user's budgets allow for those two minutes, and the lab's do not.
		run := l.disrupt("machineset-public-ip", "--settle=8s").with("NODELIFE_TIMEOUT=").reach(settling)
		l.sh("nodelife-lab restart-api --down 16s") // Longer than the controller manager tries to renew its lease.
		run.wait().is(0)
		if l.sh(leader) == first {
			l.Error("the controller manager outlived the outage, which OpenShift's does not")
		}
		l.unchanged(before)
	})
}

package suitetest

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nodelife/nodelife/hack/lab/internal/tap"
)

// killer kills a run as soon as one of its writes has landed, before it hears the answer.
// It stands between the run and the API, vCenter and the BMCs, so the suite needs no hook for it.
type killer struct {
	env []string

	mu     sync.Mutex
	victim *process
	at     func(nth int, write string) bool
	writes []string
}

var (
	podPurpose  = regexp.MustCompile(`([a-z]+)-[a-z0-9]{5}\b`)
	bookkeeping = regexp.MustCompile(`/leases|/selfsubjectaccessreviews|/pods/[^/]+(/exec)?$|^/(sdk|rest|api/session)`)
)

func (l lab) killer() *killer {
	k := &killer{}
	k.env = []string{l.frontAPI(func(w http.ResponseWriter, r *http.Request, body []byte, forward func(http.ResponseWriter)) {
		if strings.HasSuffix(r.URL.Path, "/configmaps/nodelife-ledger") {
			l.checkNoSecret("the ledger", string(body))
		}
		k.see(w, r, body, forward)
	})}
	trusting := func(variable string) *tls.Config {
		pem, err := os.ReadFile(os.Getenv(variable))
		l.check(err)
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(pem)
		return &tls.Config{RootCAs: roots}
	}
	if os.Getenv("NODELIFE_VSPHERE_TEMPLATE") != "" {
		vCenter, err := url.Parse("https://" + strings.TrimPrefix(os.Getenv("GOVC_URL"), "https://"))
		l.check(err)
		k.env = append(k.env, "GOVC_INSECURE=true", "GOVC_URL="+l.front("https://"+vCenter.Host, trusting("GOVC_TLS_CA_CERTS"), k.see))
	}
	if path := os.Getenv("NODELIFE_BAREMETAL_HOSTS"); path != "" {
		hosts, err := os.ReadFile(path)
		l.check(err)
		address := regexp.MustCompile(`(bmc_address: "?)([\d.:]+)`)
		front := l.front("https://"+string(address.FindSubmatch(hosts)[2]), trusting("NODELIFE_BAREMETAL_CA_FILE"), k.see)
		k.env = append(k.env, "NODELIFE_BAREMETAL_INSECURE=true",
			"NODELIFE_BAREMETAL_HOSTS="+l.write("hosts.yaml", address.ReplaceAllString(string(hosts), "${1}"+front)))
	}
	return k
}

// name returns what a request changes, or "" if it is no kill point.
func (k *killer) name(r *http.Request, body []byte) string {
	if act := tap.VCenterWrite(body); act != "" {
		return act
	}
	if r.Method == http.MethodGet || bookkeeping.MatchString(r.URL.Path) {
		return ""
	}
	if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/pods") {
		// Probes are many and change nothing, so the first stands for them all.
		purpose := string(podPurpose.FindSubmatch(body)[1])
		if slices.Contains([]string{"reach", "streams", "unit", "workload"}, purpose) {
			purpose = "probe"
		}
		if name := "pod " + purpose; !slices.Contains(k.writes, name) {
			return name
		}
		return ""
	}
	return r.Method + " " + r.URL.Path
}

func (k *killer) see(w http.ResponseWriter, r *http.Request, body []byte, forward func(http.ResponseWriter)) {
	k.mu.Lock()
	name := k.name(r, body)
	if name == "" || k.victim == nil {
		k.mu.Unlock()
		forward(w)
		return
	}
	defer k.mu.Unlock()
	tap.Hold(w, forward, func() {
		k.writes = append(k.writes, name)
		if k.at(len(k.writes), name) {
			_ = k.victim.cmd.Process.Kill()
			k.victim = nil
		}
	})
}

// kill kills the process at the write that at picks, and returns that write. If at picked none, the process must succeed.
func (k *killer) kill(p *process, at func(nth int, write string) bool) (end ended, write string) {
	p.lab.Helper()
	k.mu.Lock()
	k.victim, k.at, k.writes = p.with(k.env...).start(), at, nil
	k.mu.Unlock()
	end = p.wait()

	k.mu.Lock()
	defer k.mu.Unlock()
	if k.victim != nil {
		k.victim = nil
		return end.is(0), ""
	}
	return end, k.writes[len(k.writes)-1]
}

// run is kill for a run, which must have been going well.
func (k *killer) run(p *process, at func(nth int, write string) bool) (write string, killed bool) {
	p.lab.Helper()
	end, write := k.kill(p, at)
	if write == "" {
		return "", false
	}
	end.wasGoingWell()
	return write, true
}

// wasGoingWell checks the reports of a run that was killed. They must not be green, and must hold no failure.
func (e ended) wasGoingWell() {
	e.lab.Helper()
	wentWrong := func(s scenarioResult) bool { return s.Result != "passed" && s.Result != "interrupted" }
	if result := e.result(); result.Verdict == "passed" || slices.ContainsFunc(result.Scenarios, wentWrong) {
		e.lab.Errorf("a killed run left the verdict %s:\n%s", result.Verdict, e.output)
	}
}

// killAt kills a scenario at its nth point, and returns what it had printed. If it has no such point, it must pass.
func (l lab) killAt(k *killer, args []string, point int) (output string, killed bool) {
	l.Helper()
	l.awaitFit(args[0])
	run := l.disrupt(args...)
	write, killed := k.run(run, func(nth int, _ string) bool { return nth == point })
	if killed {
		l.Logf("killed at %d: %s", point, write)
	}
	return run.output(), killed
}

// cleanUp gets a directory of its own, and so has nothing but the cluster to go by.
func (l lab) cleanUp(k *killer) { l.nodelife("cleanup").with(k.env...).wait().is(0) }

// sample kills a scenario at each of the given points, and has cleanup put things right each time.
func (l lab) sample(k *killer, scenario string, points ...int) {
	l.Helper()
	l.awaitFit(scenario)
	before := l.snapshot()
	for _, point := range points {
		if _, killed := l.killAt(k, []string{scenario}, point); !killed {
			l.Fatalf("%s has no kill point %d", scenario, point)
		}
		l.cleanUp(k)
		l.unchanged(before)
	}
}

// relay has one cleanup after another finish the work, each killed after the first write that none
// before it has made. Whatever one of them loses stays lost.
func (l lab) relay(k *killer) {
	l.Helper()
	made := map[string]bool{}
	for {
		_, write := k.kill(l.nodelife("cleanup"), func(_ int, write string) bool {
			// A write to the ledger is never a repetition.
			return !made[write] || strings.HasSuffix(write, "/nodelife-ledger")
		})
		if write == "" {
			return
		}
		made[write] = true
		l.Logf("cleanup killed at: %s", write)
	}
}

package probe

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nodelife/nodelife/framework/state/probed"
)

// reach runs the script as a pod does, with the real curl.
func reach(t *testing.T, each, retryFor int, urls []string, env ...string) (made []probed.Attempt, output string) {
	t.Helper()
	return request(t, each, retryFor, Small(urls...), env...)
}

func request(t *testing.T, each, retryFor int, requests []Request, env ...string) (made []probed.Attempt, output string) {
	t.Helper()
	report := filepath.Join(t.TempDir(), "report")
	cmd := exec.CommandContext(t.Context(), "bash", "-c", reachScript, "reach", report, strconv.Itoa(each), strconv.Itoa(retryFor))
	for _, request := range requests {
		cmd.Args = append(cmd.Args, request.argument())
	}
	cmd.Env = append(os.Environ(), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	written, _ := os.ReadFile(report)
	made, err := parseAttempts(string(written), requests, each)
	if err != nil {
		t.Fatalf("%v:\n%s", err, written)
	}
	return made, string(written)
}

func TestAQueryIsOneDatagram(t *testing.T) {
	listen := func() net.PacketConn {
		server, err := new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { server.Close() })
		return server
	}
	answering, silent := listen(), listen()
	go func() {
		const query = "NL\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00\x07cluster\x05local\x00\x00\x06\x00\x01"
		for buffer := make([]byte, 512); ; {
			n, from, err := answering.ReadFrom(buffer)
			if err != nil {
				return
			}
			if string(buffer[:n]) == query {
				_, _ = answering.WriteTo(buffer[:n], from) // A lost answer fails the test.
			}
		}
	}()
	good, bad := "udp://"+answering.LocalAddr().String(), "udp://"+silent.LocalAddr().String()
	made, output := request(t, queries, 5, []Request{{good, probed.Query}, {bad, probed.Query}})
	for _, attempt := range made {
		if want := map[string]probed.Reach{good: probed.Answered, bad: probed.TimedOut}[attempt.URL]; attempt.Reach != want {
			t.Fatalf("%s: %s, want %s:\n%s", attempt.URL, attempt.Reach, want, output)
		}
	}
}

func TestHealthyAttemptsTakeTurnsOnConnectionsOfTheirOwn(t *testing.T) {
	var connections, busy atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		defer busy.Add(-1)
		if busy.Add(1) > 1 || r.TLS.DidResume {
			t.Error("an attempt overlapped with another, or skipped the handshake")
		}
		time.Sleep(200 * time.Millisecond)
	}))
	server.Config.ConnState = func(_ net.Conn, now http.ConnState) {
		if now == http.StateNew {
			connections.Add(1)
		}
	}
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	defer server.Close()
	made, output := reach(t, attempts, 0, []string{server.URL})
	if connections.Load() != attempts || slices.ContainsFunc(made, func(a probed.Attempt) bool { return a.Status != http.StatusOK }) {
		t.Errorf("%d connections gave:\n%s", connections.Load(), output)
	}
}

func TestOneBadAttemptIsNeitherLostNorRepeated(t *testing.T) {
	for _, bad := range []int32{1, 5, attempts} {
		var requests atomic.Int32
		server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			if requests.Add(1) == bad {
				panic(http.ErrAbortHandler)
			}
		}))
		made, output := reach(t, attempts, 0, []string{server.URL})
		server.Close()
		failed := slices.DeleteFunc(made, func(a probed.Attempt) bool { return a.Reach == probed.Answered })
		if len(failed) != 1 || failed[0].Reach != probed.Broken || requests.Load() != attempts {
			t.Errorf("with request %d of %d dropped:\n%s", bad, requests.Load(), output)
		}
	}
}

func TestEachWayOfFailingIsToldApart(t *testing.T) {
	listen := func() net.Listener {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		return listener
	}
	forbidding := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
	}))
	defer forbidding.Close()
	silent, rude, closed := listen(), listen(), listen()
	closed.Close()
	go func() {
		if conn, err := rude.Accept(); err == nil {
			conn.Close()
		}
	}()

	urls := []string{
		forbidding.URL,
		"https://" + closed.Addr().String(),
		"https://" + silent.Addr().String(),
		"https://" + rude.Addr().String(),
	}
	want := []probed.Reach{probed.Answered, probed.Refused, probed.Stalled, probed.Broken}
	made, output := reach(t, 1, 3, urls, "https_proxy=http://"+closed.Addr().String(), "no_proxy=", "NO_PROXY=")
	for _, attempt := range made {
		if attempt.Reach != want[slices.Index(urls, attempt.URL)] {
			t.Errorf("got %+v from:\n%s", attempt, output)
		}
	}
}

func TestReportsThatLoopbackCannotProduce(t *testing.T) {
	urls := Small("https://[2001:db8::1]:443/")
	for line, want := range map[string]probed.Reach{
		"1 7 000 0.000 no-route\n":     probed.NoRoute,
		"1 28 000 8.001 unconnected\n": probed.TimedOut,
		"1 28 401 15.0 connected\n":    probed.Answered,
		"1 6 000 0.002 unresolved\n":   probed.Unresolved,
		"1 28 000 8.001 unresolved\n":  probed.Unresolved,
	} {
		if made, err := parseAttempts(line, urls, 1); err != nil || made[0].Reach != want {
			t.Errorf("%q: got %+v, %v", line, made, err)
		}
	}
	for _, output := range []string{"", "2 0 403 0.1 connected\n", "curl: not found\n"} {
		if _, err := parseAttempts(output, urls, 1); err == nil {
			t.Errorf("%q was taken for a report", output)
		}
	}
}

// The server is built as the cluster's network-check-target is: one handler on Go's router.
func TestAFullSizeRequestGetsAFullSizeAnswer(t *testing.T) {
	const jumboFrame = 9216
	router := http.NewServeMux()
	router.HandleFunc("/", func(http.ResponseWriter, *http.Request) {})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		router.ServeHTTP(w, r)
		if asked, answered := len(r.RequestURI), len(w.Header().Get("Location")); min(asked, answered) <= jumboFrame {
			t.Errorf("the request had %d bytes, and the answer %d", asked, answered)
		}
	}))
	defer server.Close()
	made, output := request(t, attempts, 0, []Request{{server.URL + "/", probed.FullSize}})
	if slices.ContainsFunc(made, func(a probed.Attempt) bool { return a.Way != probed.FullSize || a.Status/100 != 3 }) {
		t.Errorf("got:\n%s", output)
	}
}

func TestEachLookupIsAnAttemptOfItsOwn(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	made, output := request(t, 3, 0, []Request{{server.URL, probed.OverUDP}, {server.URL, probed.OverTCP}})
	if requests.Load() != 6 || isPatchy(made) {
		t.Errorf("%d requests gave:\n%s", requests.Load(), output)
	}
	made[0].Reach = probed.Unresolved
	if !isPatchy(made) {
		t.Error("one lookup that failed went unnoticed")
	}
}

// A pod's status holds 4096 bytes of its report.
func TestTheLongestReportFits(t *testing.T) {
	const line, dualStackRoutes = len("8 28 000 15.001000 unconnected\n"), 8
	if longest := line * max(2*lookupsInDoubt, dualStackRoutes*attempts); longest > 4096 {
		t.Errorf("a report may have %d bytes", longest)
	}
}

package probe

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/nodelife/nodelife/internal/state"
)

// The script runs here as it does in a pod, with the real curl, against servers on loopback.
func TestEachWayOfFailingIsToldApart(t *testing.T) {
	listen := func() net.Listener {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		return listener
	}
	forbidding := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer forbidding.Close()
	silent, rude, closed := listen(), listen(), listen()
	closed.Close()
	go func() {
		if conn, err := rude.Accept(); err == nil {
			conn.Close()
		}
	}()

	urls := []string{forbidding.URL, "https://" + closed.Addr().String(), "https://" + silent.Addr().String(), "https://" + rude.Addr().String()}
	want := []state.Reach{state.Answered, state.Refused, state.Stalled, state.Broken}
	report := filepath.Join(t.TempDir(), "report")
	cmd := exec.CommandContext(t.Context(), "bash", append([]string{"-c", reachScript, "reach", report, "1", "3"}, urls...)...)
	cmd.Env = append(os.Environ(), "https_proxy=http://"+closed.Addr().String(), "no_proxy=", "NO_PROXY=")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	output, _ := os.ReadFile(report)
	made, err := parseAttempts(string(output), urls, 1)
	if err != nil {
		t.Fatal(err)
	}
	for _, attempt := range made {
		if attempt.Reach != want[slices.Index(urls, attempt.URL)] {
			t.Errorf("got %+v from:\n%s", attempt, output)
		}
	}
}

func TestReportsThatLoopbackCannotProduce(t *testing.T) {
	urls := []string{"https://[2001:db8::1]:443/"}
	for line, want := range map[string]state.Reach{
		"1 7 000 0.000 no-route\n": state.NoRoute, "1 28 000 8.001 unconnected\n": state.TimedOut, "1 28 401 15.0 connected\n": state.Answered,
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

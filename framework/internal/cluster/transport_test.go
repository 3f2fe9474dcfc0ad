package cluster

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestWhatIsAskedAgain(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	for name, c := range map[string]struct {
		path     string
		first    http.HandlerFunc
		retryFor time.Duration
		want     int
	}{
		"a dropped connection": {"/nodes", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, time.Minute, 200},
		"half an answer": {
			"/nodes", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") }, time.Minute, 200,
		},
		"throttling":           {"/nodes", status(429), time.Minute, 200},
		"a server starting":    {"/nodes", status(503), time.Minute, 200},
		"not a refusal":        {"/nodes", status(403), time.Minute, 403},
		"not a kubelet's log":  {"/pods/p/log", status(500), time.Minute, 500},
		"not without patience": {"/pods/p/eviction", status(429), 0, 429},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if calls.Add(1) == 1 {
					c.first(w, r)
				} else {
					_, _ = io.Copy(w, r.Body)
				}
			}))
			defer server.Close()
			ctx := WithRetryFor(t.Context(), c.retryFor)
			req, _ := http.NewRequestWithContext(ctx, http.MethodPost, server.URL+c.path, strings.NewReader("body"))
			resp, err := retryingTransport{server.Client().Transport, new(atomic.Int64), new(Connection).MayWrite}.RoundTrip(req)
			if err != nil {
				t.Fatal(err)
			}
			defer resp.Body.Close()
			if body, _ := io.ReadAll(resp.Body); resp.StatusCode != c.want || (c.want == http.StatusOK && string(body) != "body") {
				t.Errorf("got %d %q", resp.StatusCode, body)
			}
		})
	}
}

func TestNowFollowsTheServersClock(t *testing.T) {
	serverTime := time.Now().Add(-3 * time.Hour)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", serverTime.UTC().Format(http.TimeFormat))
	}))
	defer server.Close()
	var c Connection
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
	resp, err := retryingTransport{server.Client().Transport, &c.skew, c.MayWrite}.RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if off := c.Now().Sub(serverTime).Abs(); off > time.Minute {
		t.Errorf("Now is %s off", off)
	}
}

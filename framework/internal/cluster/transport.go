package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// defaultRetryFor outlasts the restart of a single API server.
	defaultRetryFor = 5 * time.Minute
	// attemptTimeout is a little over the API server's own limit for one request.
	attemptTimeout = 70 * time.Second
)

type retryForKey struct{}

// WithRetryFor bounds how long requests under ctx are repeated while the API does not answer.
func WithRetryFor(ctx context.Context, retryFor time.Duration) context.Context {
	return context.WithValue(ctx, retryForKey{}, retryFor)
}

// retryingTransport repeats a request that the API server did not answer, so that a restart
// or a dropped connection is not mistaken for the product's behaviour. A repeated write may
// already have landed: callers name what they create, and accept AlreadyExists and NotFound.
type retryingTransport struct {
	next http.RoundTripper
	// skew is the API server's clock minus ours, in nanoseconds.
	skew *atomic.Int64
	// mayWrite is asked before each attempt at a write, as the right to write can be lost between two attempts.
	mayWrite func(context.Context) error
}

func (t retryingTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t retryingTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	stream := req.URL.Query().Get("watch") == "true" || strings.HasSuffix(req.URL.Path, "/exec")
	if stream || (req.Body != nil && req.GetBody == nil) {
		return t.next.RoundTrip(req)
	}
	retryFor, ok := req.Context().Value(retryForKey{}).(time.Duration)
	if !ok {
		retryFor = defaultRetryFor
	}
	giveUp := time.Now().Add(retryFor)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		if isGuarded(req) {
			if err := t.mayWrite(req.Context()); err != nil {
				return nil, err
			}
		}
		resp, err := t.attempt(req)
		if !unanswered(req, resp, err) || time.Now().Add(pause).After(giveUp) || Sleep(req.Context(), pause) != nil {
			return resp, err
		}
	}
}

// isGuarded reports whether a request is a write, other than to the Lease that gives the right to write.
func isGuarded(req *http.Request) bool {
	return req.Method != http.MethodGet && !strings.Contains(req.URL.Path, "/apis/coordination.k8s.io/")
}

// attempt reads the whole answer, since a connection can also drop in the middle of one.
func (t retryingTransport) attempt(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(req.Context(), attemptTimeout)
	defer cancel()
	req = req.Clone(ctx)
	if req.GetBody != nil {
		var err error
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		t.skew.Store(int64(time.Until(date)))
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

func unanswered(req *http.Request, resp *http.Response, err error) bool {
	if err != nil {
		var untrusted *tls.CertificateVerificationError
		return !errors.As(err, &untrusted)
	}
	switch resp.StatusCode {
	case http.StatusTooManyRequests:
		return true
	case http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		// For a pod's log this is the API server's word on the kubelet, which is under test.
		return !strings.HasSuffix(req.URL.Path, "/log")
	}
	return false
}

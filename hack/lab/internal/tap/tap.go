// Package tap stands between a program and a server, so that the program can be killed just after one of its writes.
// The kill sweep uses it on the suite, and nodelife-lab crash on OpenShift's controllers.
package tap

import (
	"bytes"
	"crypto/tls"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
)

// Middleware sees each request on its way to a server, with its body, and calls forward to let it through.
type Middleware func(w http.ResponseWriter, r *http.Request, body []byte, forward func(http.ResponseWriter))

// Before puts the middleware before a handler.
func (see Middleware) Before(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // The server refuses a body that was cut short.
		r.Body = io.NopCloser(bytes.NewReader(body))
		see(w, r, body, func(w http.ResponseWriter) { next.ServeHTTP(w, r) })
	})
}

// Proxy forwards requests to a server, watches included.
func Proxy(backend *url.URL, config *tls.Config) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(backend) },
		Transport:     &http.Transport{TLSClientConfig: config, MaxIdleConnsPerHost: 16},
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
	}
}

// Hold lets a write through. If the server accepts it, Hold calls landed before the writer hears the answer.
func Hold(w http.ResponseWriter, forward func(http.ResponseWriter), landed func()) {
	answer := httptest.NewRecorder()
	forward(answer)
	if answer.Code < http.StatusBadRequest {
		landed()
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w) // The writer may be dead by now.
}

var vCenterWrite = regexp.MustCompile(`<(CloneVM|PowerOnVM|PowerOffVM|Destroy)_Task`)

// VCenterWrite names what the body of a request to vCenter changes, or returns "".
func VCenterWrite(body []byte) string {
	if act := vCenterWrite.FindSubmatch(body); act != nil {
		return "vCenter " + string(act[1])
	}
	return ""
}

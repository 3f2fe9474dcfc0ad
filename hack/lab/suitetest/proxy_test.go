package suitetest

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/nodelife/nodelife/hack/lab/internal/tap"
)

// front puts a server of the test's own before one of the lab's, and returns its address.
func (l lab) front(backend string, config *tls.Config, see tap.Middleware) string {
	l.Helper()
	target, err := url.Parse(backend)
	l.check(err)
	proxy := tap.Proxy(target, config)
	server := httptest.NewUnstartedServer(see.Before(proxy))
	server.Config.ErrorLog = proxy.ErrorLog
	server.StartTLS()
	l.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.Listener.Addr().String()
}

// frontAPI is front for the API server. It returns a KUBECONFIG setting, whose token is a marker secret.
func (l lab) frontAPI(see tap.Middleware) string {
	l.Helper()
	admin := rest.CopyConfig(l.config)
	admin.NextProtos = []string{"http/1.1"} // Exec upgrades its connection.
	config, err := rest.TLSConfigFor(admin)
	l.check(err)
	return "KUBECONFIG=" + l.write("kubeconfig", fmt.Sprintf(`
clusters: [{name: c, cluster: {server: "https://%s", insecure-skip-tls-verify: true}}]
users: [{name: u, user: {token: %stoken}}]
contexts: [{name: c, context: {cluster: c, user: u}}]
current-context: c
`, l.front(l.config.Host, config, see), secretPrefix))
}

// tunnel is a forward proxy to the API server, and to nothing else.
type tunnel struct {
	url         string
	connections atomic.Int64
	dropped     atomic.Int64
}

// tunnel serves CONNECT. With a lifetime, it cuts each connection off after about that long.
func (l lab) tunnel(lifetime time.Duration) *tunnel {
	api, err := url.Parse(l.config.Host)
	l.check(err)
	t := &tunnel{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != api.Host {
			http.Error(w, "only the API is behind this proxy", http.StatusForbidden)
			return
		}
		backend, err := new(net.Dialer).DialContext(r.Context(), "tcp", api.Host)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer backend.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		nth := t.connections.Add(1)
		if lifetime > 0 {
			defer time.AfterFunc(lifetime+time.Duration(nth%5)*lifetime/4, func() {
				t.dropped.Add(1)
				backend.Close()
			}).Stop()
		}
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(backend, client)
			backend.Close()
		}()
		_, _ = io.Copy(client, backend)
	}))
	l.Cleanup(server.Close)
	t.url = "http://user:" + secretPrefix + "proxy@" + server.Listener.Addr().String()
	return t
}

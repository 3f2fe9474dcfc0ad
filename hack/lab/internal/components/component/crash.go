package component

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/process"
	"github.com/nodelife/nodelife/hack/lab/internal/tap"
)

// Crashable is a component whose real program can be killed just after one of its writes.
type Crashable interface{ Crasher() *Crasher }

// Crasher counts a program's writes to the API and to the cloud, and kills the program before it hears the answer to one of them.
type Crasher struct {
	// Process is the program. It must read the kubeconfig that [Crasher.Kubeconfig] names.
	Process *process.Process

	cluster    *Cluster
	kubeconfig string

	mu sync.Mutex
	// restart is nil until the program talks to the API through the tap.
	restart      func()
	after, every int
	writes       []Write
}

// Write is one that has landed.
type Write struct {
	What   string `json:"what"`
	Killed bool   `json:"killed"`
}

// Kubeconfig makes the program's own kubeconfig, and returns its path.
func (c *Crasher) Kubeconfig(cluster *Cluster, program string) (string, error) {
	c.cluster, c.kubeconfig = cluster, filepath.Join(cluster.Dir, program+".kubeconfig")
	content, err := os.ReadFile(cluster.ControlPlane.OwnKubeconfig())
	return c.kubeconfig, errors.Join(err, os.WriteFile(c.kubeconfig, content, 0o600))
}

// Arm counts from now on, and kills the program after that write. If every is not 0, it does so again each time that many follow.
func (c *Crasher) Arm(ctx context.Context, after, every int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.after, c.every, c.writes = after, every, nil
	if c.restart != nil {
		return nil
	}
	if err := c.tapAPI(ctx); err != nil {
		return err
	}
	c.restart = func() {
		c.Process.Stop()
		go func() {
			pause(ctx, time.Second)
			if err := c.Process.Start(ctx); err != nil {
				klog.ErrorS(err, "A program that was killed did not start again", "program", c.Process.Path)
			}
		}()
	}
	return c.Process.Start(ctx)
}

// Writes returns those since the crasher was armed.
func (c *Crasher) Writes() []Write {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.writes)
}

// bookkeeping matches the requests that change nothing on which a controller acts.
var bookkeeping = regexp.MustCompile(`/(events|leases|\w+reviews)(/|$)`)

func (c *Crasher) tapAPI(ctx context.Context) error {
	admin := c.cluster.ControlPlane.Admin
	backend, err := url.Parse(admin.Host)
	if err != nil {
		return err
	}
	identity, err := rest.TLSConfigFor(admin)
	if err != nil {
		return err
	}
	see := tap.Middleware(func(w http.ResponseWriter, r *http.Request, _ []byte, forward func(http.ResponseWriter)) {
		if r.Method == http.MethodGet || bookkeeping.MatchString(r.URL.Path) {
			forward(w)
		} else {
			c.Write(w, r.Method+" "+r.URL.Path, forward)
		}
	})
	// The tap adds the lab's identity to any request, so no node may reach it.
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("listening for the program's requests: %w", err)
	}
	serving := &tls.Config{Certificates: []tls.Certificate{c.cluster.ServingCert}}
	kube.ServeOn(ctx, tls.NewListener(listener, serving), see.Before(tap.Proxy(backend, identity)))
	content, err := kube.Kubeconfig("https://"+listener.Addr().String(), admin.CAData, clientcmdapi.AuthInfo{Token: "unused"})
	return errors.Join(err, os.WriteFile(c.kubeconfig, content, 0o600))
}

// Write lets one of the program's writes through, and counts it.
func (c *Crasher) Write(w http.ResponseWriter, what string, forward func(http.ResponseWriter)) {
	tap.Hold(w, forward, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.restart == nil {
			return
		}
		beyond := len(c.writes) + 1 - c.after
		kill := c.after > 0 && (beyond == 0 || (beyond > 0 && c.every > 0 && beyond%c.every == 0))
		c.writes = append(c.writes, Write{what, kill})
		if kill {
			c.restart()
		}
	})
}

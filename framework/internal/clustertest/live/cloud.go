package live

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/framework/platform"
)

// CloudVariable is the environment variable that leads [Adapter] to [Cluster.CloudURL].
const CloudVariable = "NODELIFE_TEST_CLOUD"

// CloudURL is where the provider's API is served, so that a suite in another process can ask it.
func (c *Cluster) CloudURL() string { return c.cloud.URL }

// cloudCall asks for an action on an instance. Every answer lists the instances, so the zero value only reads.
type cloudCall struct{ Action, ID string }

func (c *Cluster) serveCloud() {
	actions := map[string]func(*host){"stop": c.powerOff, "start": c.boot, "terminate": c.terminate}
	c.cloud = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var call cloudCall
		if err := json.NewDecoder(req.Body).Decode(&call); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		var instances []platform.Instance
		for _, h := range c.hosts {
			if call.Action != "" && h.providerID == call.ID && !h.terminated {
				actions[call.Action](h)
				c.roundIn(0)
			}
			if !h.terminated {
				instances = append(instances, h.instance())
			}
		}
		_ = json.NewEncoder(w).Encode(instances) // A client may hang up at any time.
	}))
	c.t.Cleanup(c.cloud.Close)
}

func (h *host) instance() platform.Instance {
	instance := platform.Instance{
		ID: h.providerID, Name: h.machine, State: platform.Stopped,
		PrivateIPs: []netip.Addr{netip.MustParseAddr(h.ip)}, DNSNames: []string{h.name},
	}
	if h.powered {
		instance.State = platform.Running
	}
	return instance
}

// Adapter is a suite's adapter for a live cluster's provider. There is none without [CloudVariable], or on platform None.
func Adapter(cluster platform.Cluster) platform.Adapter {
	if url := cluster.Getenv(CloudVariable); url != "" && cluster.Type() == configv1.AWSPlatformType {
		return adapter{url}
	}
	return nil
}

type adapter struct{ url string }

var _ interface {
	platform.Inspector
	platform.Sweeper
	platform.PowerSwitch
} = adapter{}

func (a adapter) call(ctx context.Context, call cloudCall) (instances []platform.Instance, err error) {
	body, err := json.Marshal(call)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	answer, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, fmt.Errorf("asking the provider: %w", err)
	}
	defer answer.Body.Close()
	err = json.NewDecoder(answer.Body).Decode(&instances)
	return instances, err
}

func (adapter) Name() string { return "aws" }

func (a adapter) CheckAccess(ctx context.Context) error {
	_, err := a.call(ctx, cloudCall{})
	return err
}

func (a adapter) Instance(ctx context.Context, ref platform.Ref) (platform.Instance, error) {
	instances, err := a.call(ctx, cloudCall{})
	id := cmp.Or(ref.ID, ref.ProviderID)
	i := slices.IndexFunc(instances, func(instance platform.Instance) bool {
		return instance.ID == id || (id == "" && instance.Name == ref.Name)
	})
	if i < 0 {
		return platform.Instance{State: platform.Gone}, err
	}
	return instances[i], nil
}

func (a adapter) Marked(ctx context.Context, prefix string) (marked []platform.Resource, err error) {
	instances, err := a.call(ctx, cloudCall{})
	for _, instance := range instances {
		if strings.HasPrefix(instance.Name, prefix) {
			marked = append(marked, platform.Resource{Kind: platform.InstanceKind, ID: instance.ID, Name: instance.Name})
		}
	}
	return marked, err
}

func (a adapter) Terminate(ctx context.Context, prefix string, resource platform.Resource) error {
	if !strings.HasPrefix(resource.Name, prefix) {
		return platform.ErrNotOurs
	}
	return a.act(ctx, "terminate", platform.Ref{ID: resource.ID})
}

func (a adapter) Stop(ctx context.Context, ref platform.Ref) error  { return a.act(ctx, "stop", ref) }
func (a adapter) Start(ctx context.Context, ref platform.Ref) error { return a.act(ctx, "start", ref) }

func (a adapter) act(ctx context.Context, action string, ref platform.Ref) error {
	_, err := a.call(ctx, cloudCall{Action: action, ID: cmp.Or(ref.ID, ref.ProviderID)})
	return err
}

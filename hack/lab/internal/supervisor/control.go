package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/hardware"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/lab"
	"github.com/nodelife/nodelife/hack/lab/internal/openshift"
)

// args returns a method's arguments by name.
type args = func(name string) string

// serve answers the methods of lab.Lab. They run under the lab's context,
// so that a caller who hangs up leaves nothing half done.
//
//nolint:unparam // the methods share one signature
func (s *supervisor) serve(ctx context.Context) error {
	mux := http.NewServeMux()
	for name, method := range map[string]func(args) (any, error){
		"status":    func(args) (any, error) { return s.status(), nil },
		"inventory": func(args) (any, error) { return s.inventory(ctx) },
		"fault":     func(arg args) (any, error) { return nil, s.setFault(ctx, arg("name"), arg("active") == "true") },
		"shell":     func(arg args) (any, error) { return s.shell(arg("node"), arg("terminal") == "true") },
		"console": func(arg args) (any, error) {
			host, err := s.host(arg("node"))
			if err != nil {
				return nil, err
			}
			return s.rack.Console(host.Spec.ID)
		},
		"neighbours":       s.ifBusy(func() (any, error) { return s.busy.Record(ctx) }),
		"pause-neighbours": s.ifBusy(func() (any, error) { return nil, s.busy.Pause(ctx) }),
		"resume-neighbours": s.ifBusy(func() (any, error) {
			s.busy.Resume()
			return nil, nil
		}),
		"restart-api": func(arg args) (any, error) {
			down, err := time.ParseDuration(arg("down"))
			if err != nil {
				return nil, err
			}
			return nil, s.controlPlane.RestartAPI(ctx, down)
		},
		"crash": func(arg args) (any, error) {
			crasher, err := s.components.Crasher(component.Name(arg("name")))
			after, afterErr := strconv.Atoi(arg("after"))
			every, everyErr := strconv.Atoi(arg("every"))
			if err := errors.Join(err, afterErr, everyErr); err != nil {
				return nil, err
			}
			return nil, crasher.Arm(ctx, after, every)
		},
		"writes": func(arg args) (any, error) {
			crasher, err := s.components.Crasher(component.Name(arg("name")))
			if err != nil {
				return nil, err
			}
			return crasher.Writes(), nil
		},
		"upgrade": func(arg args) (any, error) {
			down, err := time.ParseDuration(arg("down"))
			if err != nil {
				return nil, err
			}
			restart := func(ctx context.Context) error { return s.controlPlane.RestartAPI(ctx, down) }
			return nil, openshift.Upgrade{Client: s.client, To: arg("to"), RestartAPI: restart}.Run(ctx)
		},
	} {
		mux.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) {
			reply, err := method(r.URL.Query().Get)
			if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			_ = json.NewEncoder(w).Encode(reply) // it fails only if the caller has gone
		})
	}
	socket, done, err := s.lab.SocketPath()
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, done)
	return kube.Serve(ctx, "unix", socket, mux)
}

func (s *supervisor) status() lab.Status {
	return lab.Status{
		Env:     s.platform.Env(),
		Workers: slices.DeleteFunc(slices.Sorted(maps.Keys(s.initialNodes)), func(name string) bool { return !s.initialNodes[name] }),
		Newcomers: slices.DeleteFunc(s.rack.Hostnames(), func(name string) bool {
			_, initial := s.initialNodes[name]
			return initial || s.busy != nil && s.busy.Added(name)
		}),
	}
}

func (s *supervisor) inventory(ctx context.Context) ([]string, error) {
	lines, err := s.platform.Inventory(ctx)
	for _, host := range s.rack.Hosts() {
		state := "down"
		if host.Booted() {
			state = "booted"
		}
		lines = append(lines, fmt.Sprintf("host %s %s %s %s", host.Spec.ID, host.Spec.Hostname, host.Spec.Address, state))
	}
	return lines, err
}

func (s *supervisor) shell(node string, terminal bool) ([]string, error) {
	host, err := s.host(node)
	if err != nil {
		return nil, err
	}
	if !host.Booted() {
		return nil, fmt.Errorf("%s is not running an operating system: see nodelife-lab console %[1]s", node)
	}
	return host.Shell(terminal), nil
}

// host finds a host by its ID or its Node's name, which a kubelet puts in lower case.
func (s *supervisor) host(node string) (*hardware.Host, error) {
	node = strings.TrimPrefix(node, "node/")
	var names []string
	for _, host := range s.rack.Hosts() {
		if host.Spec.ID == node || strings.EqualFold(host.Spec.Hostname, node) {
			return host, nil
		}
		names = append(names, host.Spec.Hostname)
	}
	return nil, fmt.Errorf("no host %q: the hosts are %s", node, strings.Join(names, ", "))
}

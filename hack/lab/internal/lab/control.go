package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/nodelife/nodelife/hack/lab/internal/busy"
	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
)

// Status is what the supervisor tells about a lab that is up.
type Status struct {
	// Env holds the platform's variables.
	Env []string
	// Workers are those that the lab came up with, in the order of their names.
	Workers []string
	// Newcomers are the names of all hosts since then, destroyed ones too, apart from the neighbours'.
	Newcomers []string
}

// Status asks the supervisor about the lab.
func (l Lab) Status(ctx context.Context) (status Status, err error) {
	err = l.call(ctx, "status", nil, &status)
	return status, err
}

// Inventory lists the platform's resources and the hosts, one stable line each.
func (l Lab) Inventory(ctx context.Context) (lines []string, err error) {
	err = l.call(ctx, "inventory", nil, &lines)
	return lines, err
}

// Console returns what a host has printed.
func (l Lab) Console(ctx context.Context, node string) (text string, err error) {
	err = l.call(ctx, "console", url.Values{"node": {node}}, &text)
	return text, err
}

// SetFault sets or clears a fault. If a real program must first be built for that, it says so.
func (l Lab) SetFault(ctx context.Context, name string, active bool, say func(string)) error {
	if _, err := l.running(); err != nil {
		return err
	}
	if err := l.buildForChange(ctx, name, active, say); err != nil {
		return err
	}
	return l.call(ctx, "fault", url.Values{"name": {name}, "active": {fmt.Sprint(active)}}, new(any))
}

// RestartAPI kills the API server, keeps it down for a while, and returns once it is ready again.
func (l Lab) RestartAPI(ctx context.Context, down time.Duration) error {
	return l.call(ctx, "restart-api", url.Values{"down": {down.String()}}, new(any))
}

// Crash has a component's real program killed after its nth write from now on, and then after every so many more.
func (l Lab) Crash(ctx context.Context, name string, after, every int) error {
	return l.call(ctx, "crash", url.Values{"name": {name}, "after": {strconv.Itoa(after)}, "every": {strconv.Itoa(every)}}, new(any))
}

// Writes returns that program's writes since then.
func (l Lab) Writes(ctx context.Context, name string) (writes []component.Write, err error) {
	err = l.call(ctx, "writes", url.Values{"name": {name}}, &writes)
	return writes, err
}

// Upgrade plays an upgrade to a version, in which the API is twice down for that long. It returns once the pools have settled.
func (l Lab) Upgrade(ctx context.Context, to string, down time.Duration) error {
	return l.call(ctx, "upgrade", url.Values{"to": {to}, "down": {down.String()}}, new(any))
}

// Neighbours returns what has happened on a busy lab.
func (l Lab) Neighbours(ctx context.Context) (record busy.Record, err error) {
	err = l.call(ctx, "neighbours", nil, &record)
	return record, err
}

// PauseNeighbours returns once the neighbours have undone their acts. They then hold still.
func (l Lab) PauseNeighbours(ctx context.Context) error {
	return l.call(ctx, "pause-neighbours", nil, new(any))
}

// ResumeNeighbours lets the neighbours go on.
func (l Lab) ResumeNeighbours(ctx context.Context) error {
	return l.call(ctx, "resume-neighbours", nil, new(any))
}

func (l Lab) call(ctx context.Context, method string, args url.Values, reply any) error {
	if _, err := l.running(); err != nil {
		return err
	}
	client := http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			socket, done, err := l.SocketPath()
			if err != nil {
				return nil, err
			}
			defer done()
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://lab/"+method+"?"+args.Encode(), nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("lab %s is still coming up", l.Name)
	} else if err != nil {
		return fmt.Errorf("calling lab %s: %w", l.Name, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		message, err := io.ReadAll(response.Body)
		return errors.Join(errors.New(strings.TrimSpace(string(message))), err)
	}
	return json.NewDecoder(response.Body).Decode(reply)
}

// SocketPath returns a path of the supervisor's socket that is valid until done is called.
// A socket's path has room for about 100 bytes, which the lab's directory may exceed.
func (l Lab) SocketPath() (path string, done func(), err error) {
	dir, err := os.Open(l.Dir)
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), socketFile), func() { dir.Close() }, nil
}

// Package lab is a lab as seen from outside: its directory, and the means to start,
// enter, instruct and remove it.
//
// A lab is one process, the supervisor, in network, mount and process namespaces of its own.
// When that process ends, for any reason, the kernel ends everything else in the lab.
package lab

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"golang.org/x/sys/unix"

	"github.com/nodelife/nodelife/hack/lab/internal/cgroup"
	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
	"github.com/nodelife/nodelife/hack/lab/internal/tools"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

// DefaultWorkers is the fewest workers that a cluster must have for the suite to disturb one of them.
const DefaultWorkers = 2

// Options are the choices made at Up.
type Options struct {
	Platform  string
	Workers   int
	IPFamily  provider.IPFamily
	Topology  provider.Topology
	Faults    []string
	BootDelay time.Duration
	// Jitter seeds chance additions to the lab's delays. With 0 there are none.
	Jitter uint64
	// Busy seeds the neighbours of a lab that is in use. With 0 there are no neighbours and no tenants.
	Busy uint64
	// Real are the components whose originals take their stand-ins' places, and Without those that are left out.
	Real, Without []component.Name
	// Patches are built into the real programs.
	Patches []upstream.Patch
	// Tethered ends the lab's processes when the caller of Up ends, however it does.
	Tethered bool
}

// Settings are all that Up hands to the supervisor.
type Settings struct {
	Options
	Tools  tools.Cache
	Cgroup cgroup.Group
}

// Lab names a lab, which need not exist.
type Lab struct{ Name, Dir string }

// The entries of a lab's directory.
const (
	Kubeconfig = "kubeconfig"
	AuditLog   = "logs/audit.log"
	Logs       = "logs"
	Share      = "share"
	Hosts      = "hosts"

	settingsFile  = "nodelife-lab.json"
	socketFile    = "control.sock"
	lockFile      = "lock"
	supervisorLog = Logs + "/supervisor.log"
	program       = Share + "/nodelife-lab"
)

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,47}$`)

// Named returns the lab of that name, under NODELIFE_LAB_DIR if that is set.
func Named(name string) (Lab, error) {
	if !validName.MatchString(name) {
		return Lab{}, fmt.Errorf("%q is not a valid lab name: use up to 48 letters, digits, dots, dashes and underscores", name)
	}
	dir, err := filepath.Abs(filepath.Join(cmp.Or(os.Getenv("NODELIFE_LAB_DIR"), "/var/lib/nodelife-lab"), name))
	return Lab{Name: name, Dir: dir}, err
}

// Path returns the path of an entry of the lab's directory.
func (l Lab) Path(entry string) string { return filepath.Join(l.Dir, entry) }

// Settings returns what the lab was started with.
func (l Lab) Settings() (Settings, error) {
	var settings Settings
	data, err := os.ReadFile(l.Path(settingsFile))
	if err == nil {
		err = json.Unmarshal(data, &settings)
	}
	if err != nil {
		return settings, fmt.Errorf("reading the settings of lab %s: %w", l.Name, err)
	}
	return settings, nil
}

// Claim marks the calling process as the lab's supervisor, for as long as it lives.
func (l Lab) Claim() error {
	// A bare descriptor, which no finalizer closes.
	fd, err := unix.Open(l.Path(lockFile), unix.O_CREAT|unix.O_RDWR|unix.O_CLOEXEC, 0o600)
	if err == nil {
		err = unix.FcntlFlock(uintptr(fd), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	}
	if err != nil {
		return fmt.Errorf("claiming lab %s: %w", l.Name, err)
	}
	return nil
}

// Supervisor returns the supervisor's process ID, or 0 if it has none. The
// kernel says who holds the lock, so unlike a PID file the answer is never stale.
func (l Lab) Supervisor() (int, error) {
	file, err := os.Open(l.Path(lockFile))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	if err := unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock); err != nil || lock.Type == unix.F_UNLCK {
		return 0, err
	}
	if lock.Pid <= 0 {
		return 0, fmt.Errorf("lab %s runs outside this process namespace", l.Name)
	}
	return int(lock.Pid), nil
}

// running is Supervisor for callers that need one.
func (l Lab) running() (int, error) {
	pid, err := l.Supervisor()
	if err == nil && pid == 0 {
		err = fmt.Errorf("lab %s is not up: start it with nodelife-lab up --platform aws --name %[1]s", l.Name)
	}
	return pid, err
}

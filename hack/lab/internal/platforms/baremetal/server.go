package baremetal

import (
	"context"
	"fmt"
	"net/netip"
	"sync"

	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/power"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// firstOctet starts the servers' addresses, above those that the lab leases.
const firstOctet = 200

// maxServers leaves the end of the subnet to the ingress address.
const maxServers = 50

// server is a physical machine. Its name, address and UUID outlive what is on its disk.
type server struct {
	name, mac, uuid string
	address         netip.Addr
	family          provider.IPFamily
	hardware        provider.Hosts

	// working serialises power and disk operations, which take seconds.
	working sync.Mutex

	mu sync.Mutex
	// disk is nil while nothing is installed.
	disk *power.Host
	// idling is true while the server is on with nothing to boot.
	idling   bool
	media    media
	override bootOverride
}

// media is what is in the virtual drive.
type media struct {
	url string
	// stub is nil unless the image is an installer.
	stub []byte
}

// bootOverride is in Redfish's terms.
type bootOverride struct {
	Target  string `json:"BootSourceOverrideTarget,omitempty"`
	Enabled string `json:"BootSourceOverrideEnabled,omitempty"`
}

var noOverride = bootOverride{Target: "None", Enabled: "Disabled"}

// rack holds the servers.
type rack struct {
	hardware provider.Hosts
	family   provider.IPFamily

	mu      sync.Mutex
	servers []*server
}

func (r *rack) add(name string) (*server, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.servers) == maxServers {
		return nil, fmt.Errorf("the rack holds at most %d servers", maxServers)
	}
	octets := provider.MainSubnet.Addr().As4()
	octets[3] = byte(firstOctet + len(r.servers))
	s := &server{
		name:     name,
		mac:      fmt.Sprintf("52:54:00:00:00:%02x", octets[3]),
		uuid:     string(uuid.NewUUID()),
		address:  netip.AddrFrom4(octets),
		family:   r.family,
		hardware: r.hardware,
		override: noOverride,
	}
	r.servers = append(r.servers, s)
	return s, nil
}

func (r *rack) all() []*server {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.servers
}

// find returns nil if no server matches.
func (r *rack) find(match func(*server) bool) *server {
	for _, s := range r.all() {
		if match(s) {
			return s
		}
	}
	return nil
}

// Redfish's power states.
const (
	powerOn     = "On"
	powerOff    = "Off"
	poweringOn  = "PoweringOn"
	poweringOff = "PoweringOff"
)

type serverState struct {
	power    string
	media    media
	override bootOverride
}

func (s *server) state() serverState {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := serverState{power: powerOff, media: s.media, override: s.override}
	if s.idling {
		state.power = powerOn
	} else if s.disk != nil {
		switch s.disk.State() {
		case power.Starting:
			state.power = poweringOn
		case power.Running:
			state.power = powerOn
		case power.Stopping:
			state.power = poweringOff
		}
	}
	return state
}

func (s *server) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// powerOn boots from the virtual drive if the override says so, and from the disk otherwise.
func (s *server) powerOn(ctx context.Context) error {
	s.working.Lock()
	defer s.working.Unlock()
	state := s.state()
	if state.power == powerOn || state.power == poweringOn {
		return nil
	}
	if state.override.Enabled == "Once" {
		s.locked(func() { s.override = noOverride })
	}
	if state.override.Target == "Cd" && state.override.Enabled != "Disabled" && state.media.stub != nil {
		if err := s.writeDisk(ctx, state.media.stub); err != nil {
			return err
		}
	}
	s.boot(ctx)
	return nil
}

func (s *server) powerOff(ctx context.Context) {
	s.working.Lock()
	defer s.working.Unlock()
	s.locked(func() {
		s.idling = false
		if s.disk != nil {
			s.disk.Stop(ctx)
		}
	})
}

// install writes RHCOS to the disk without virtual media, as an installer or Ironic does, and boots it.
func (s *server) install(ctx context.Context, stub []byte) error {
	s.working.Lock()
	defer s.working.Unlock()
	if err := s.writeDisk(ctx, stub); err != nil {
		return err
	}
	s.boot(ctx)
	return nil
}

// wipe leaves the server off, with a blank disk.
func (s *server) wipe(ctx context.Context) {
	s.working.Lock()
	defer s.working.Unlock()
	s.eraseDisk(ctx)
}

func (s *server) boot(ctx context.Context) {
	s.locked(func() {
		s.idling = s.disk == nil
		if !s.idling {
			s.disk.Start(ctx)
		}
	})
}

func (s *server) eraseDisk(ctx context.Context) {
	if s.disk != nil {
		<-s.disk.Delete(ctx)
	}
	s.locked(func() { s.disk, s.idling = nil, false })
}

func (s *server) writeDisk(ctx context.Context, stub []byte) error {
	s.eraseDisk(ctx)
	spec := provider.HostSpec{ID: s.name, Hostname: s.name, Address: s.address, UUID: s.uuid, UserData: stub}
	disk, err := power.New(ctx, s.hardware, spec)
	if err != nil {
		return err
	}
	s.locked(func() { s.disk = disk })
	return nil
}

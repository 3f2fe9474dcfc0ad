package baremetal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
)

const (
	hostFinalizer = "baremetalhost.metal3.io"
	// stepPeriod is how long a host stays in each state at least.
	stepPeriod = 300 * time.Millisecond
	// powerCheckPeriod is how long the real operator can take to notice that someone
	// went to the BMC behind its back, and to undo that.
	powerCheckPeriod = time.Minute
)

// operator stands in for baremetal-operator and Ironic.
type operator struct {
	hosts hosts
	rack  *rack
	// powerAgreed is when each host's power last matched which generation of its spec.
	powerAgreed map[types.UID]agreement
}

type agreement struct {
	generation int64
	at         time.Time
}

func newOperator(c client.Client, r *rack) *operator {
	return &operator{hosts: hosts{c}, rack: r, powerAgreed: map[types.UID]agreement{}}
}

func (o *operator) run(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := o.step(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("the bare-metal operator will try again", "error", err)
		}
	}, stepPeriod)
}

// step moves every host on by at most one state.
func (o *operator) step(ctx context.Context) error {
	all, err := o.hosts.list(ctx)
	for i := range all {
		err = errors.Join(err, o.reconcile(ctx, &all[i]))
	}
	return err
}

func (o *operator) reconcile(ctx context.Context, h *host) error {
	if h.DeletionTimestamp == nil && !slices.Contains(h.Finalizers, hostFinalizer) {
		return o.setFinalizers(ctx, h, append(h.Finalizers, hostFinalizer))
	}
	if h.state() == stateDeleting {
		return o.setFinalizers(ctx, h, slices.DeleteFunc(h.Finalizers, func(f string) bool { return f == hostFinalizer }))
	}
	status := h.Status
	status.OperationalStatus, status.ErrorType, status.ErrorMessage = "OK", "", ""
	s, err := o.connect(ctx, h)
	switch {
	case h.DeletionTimestamp != nil && (err != nil || h.state() == stateNone):
		status.Provisioning.State = stateDeleting
	case h.state() == stateNone:
		status.Provisioning.State = stateRegistering
	case err != nil:
		status.OperationalStatus, status.ErrorType, status.ErrorMessage = "error", "registration error", err.Error()
	default:
		if err := o.advance(ctx, h, s, &status); err != nil {
			status.OperationalStatus, status.ErrorType, status.ErrorMessage = "error", "provisioning error", err.Error()
		}
		power := s.state().power
		status.PoweredOn = power == powerOn || power == poweringOff
	}
	if status == h.Status {
		return nil
	}
	return o.hosts.patch(ctx, h, object{"status": status})
}

func (o *operator) setFinalizers(ctx context.Context, h *host, finalizers []string) error {
	return o.hosts.patch(ctx, h, object{"metadata": object{"resourceVersion": h.ResourceVersion, "finalizers": finalizers}})
}

// connect finds the server behind a host's BMC address. Registration also checks the credentials.
func (o *operator) connect(ctx context.Context, h *host) (*server, error) {
	s := o.rack.find(func(s *server) bool { return s.bmcAddress() == h.Spec.BMC.Address })
	if s == nil {
		return nil, fmt.Errorf("failed to get power state: unable to connect to %s", h.Spec.BMC.Address)
	}
	if h.state() != stateRegistering {
		return s, nil
	}
	secret, err := install.ReadSecret(ctx, o.hosts.client, h.Spec.BMC.CredentialsName)
	switch {
	case err != nil:
		return nil, fmt.Errorf("BMC CredentialsName secret doesn't exist: %w", err)
	case string(secret["username"]) != bmcUser || string(secret["password"]) != bmcPassword:
		return nil, errors.New("failed to get power state: the BMC returned code 401")
	case !strings.EqualFold(h.Spec.BootMACAddress, s.mac):
		return nil, fmt.Errorf("the server has no interface with bootMACAddress %s", h.Spec.BootMACAddress)
	}
	return s, nil
}

// advance does the work of a host's state and writes the next one to status.
func (o *operator) advance(ctx context.Context, h *host, s *server, status *hostStatus) error {
	next := &status.Provisioning.State
	deleted, wanted := h.DeletionTimestamp != nil, h.Spec.CustomDeploy != nil
	switch state := h.state(); {
	case state == stateDeprovisioning:
		s.wipe(ctx)
		*next = stateAvailable
	case (state == stateProvisioning || state == stateProvisioned) && (deleted || !wanted):
		*next = stateDeprovisioning
	case state == statePoweringOff:
		s.powerOff(ctx)
		*next = stateDeleting
	case deleted:
		*next = statePoweringOff
	case state == stateRegistering:
		*next = stateInspecting
		if h.Spec.ExternallyProvisioned {
			*next, status.Hardware = stateExternallyProvisioned, inspect(s)
		}
		return o.adoptSecret(ctx, h)
	case state == stateInspecting:
		*next, status.Hardware = statePreparing, inspect(s)
	case state == statePreparing:
		*next = stateAvailable
	case state == stateAvailable && wanted && h.Spec.Online:
		*next = stateProvisioning
	case state == stateProvisioning:
		if err := o.provision(ctx, h, s); err != nil {
			return err
		}
		*next = stateProvisioned
	default:
		return o.managePower(ctx, h, s)
	}
	return nil
}

// inspect reports, like most real servers, one interface that has no address.
func inspect(s *server) *hardware {
	var nics []nic
	for _, address := range s.family.Addresses(s.address) { // Ironic lists an interface once for each of its addresses.
		nics = append(nics, nic{Name: "eno1", MAC: s.mac, IP: address.String()})
	}
	return &hardware{Hostname: s.name, NICs: append(nics, nic{Name: "eno2", MAC: strings.Replace(s.mac, ":00:", ":01:", 1)})}
}

// adoptSecret makes the BMC's Secret go when its host does.
func (o *operator) adoptSecret(ctx context.Context, h *host) error {
	secret := install.Secret(h.Namespace, h.Spec.BMC.CredentialsName, nil)
	base := client.MergeFrom(secret.DeepCopy())
	secret.OwnerReferences = []metav1.OwnerReference{{APIVersion: h.APIVersion, Kind: h.Kind, Name: h.Name, UID: h.UID}}
	if err := o.hosts.client.Patch(ctx, secret, base); err != nil {
		return fmt.Errorf("adopting secret %s: %w", secret.Name, err)
	}
	return nil
}

func (o *operator) provision(ctx context.Context, h *host, s *server) (err error) {
	var stub []byte
	if h.Spec.UserData != nil {
		if stub, err = install.UserData(ctx, o.hosts.client, h.Spec.UserData.Name); err != nil {
			return err
		}
	}
	return s.install(ctx, stub)
}

// managePower holds a server to spec.online: at once when the spec changes, and late otherwise.
func (o *operator) managePower(ctx context.Context, h *host, s *server) error {
	power, last := s.state().power, o.powerAgreed[h.UID]
	agrees := h.Spec.Online == (power == powerOn || power == poweringOn)
	if !agrees && last.generation == h.Generation && time.Since(last.at) < powerCheckPeriod {
		return nil
	}
	o.powerAgreed[h.UID] = agreement{h.Generation, time.Now()}
	if h.Spec.Online {
		return s.powerOn(ctx)
	}
	s.powerOff(ctx)
	return nil
}

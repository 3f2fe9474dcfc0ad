package baremetal

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stmcginnis/gofish"
	"github.com/stmcginnis/gofish/common"
	"github.com/stmcginnis/gofish/redfish"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/poll"
	"github.com/nodelife/nodelife/platforms/internal/setting"
	"github.com/nodelife/nodelife/platforms/internal/trust"
)

const (
	envCAFile   = "NODELIFE_BAREMETAL_CA_FILE"
	envInsecure = "NODELIFE_BAREMETAL_INSECURE"
)

// withSystem runs do on the host's ComputerSystem and explains what went wrong. gofish binds a
// client to one context, so each call makes its own. Basic authentication leaves no session
// behind, of which a BMC has only a few.
func (a *adapter) withSystem(ctx context.Context, b bmc, do func(*redfish.ComputerSystem) error) error {
	switch {
	case b.endpoint == "":
		return setting.Missing(b.source, "the host has no BMC address")
	case b.protocol != "":
		return &platform.NotApplicableError{Reason: fmt.Sprintf("the host's BMC speaks %s, not Redfish", b.protocol)}
	}
	if err, refused := a.refused.Load(b); refused {
		return err.(error)
	}
	tlsConfig, err := trust.Config(ctx, a.cluster, envCAFile)
	if err != nil {
		return err
	}
	insecure, err := setting.Bool(a.cluster.Getenv, envInsecure)
	if err != nil {
		return err
	}
	tlsConfig.InsecureSkipVerify = insecure || b.insecure
	if tlsConfig.InsecureSkipVerify {
		tlsConfig.CipherSuites = withRSAKeyExchange()
	}

	transport := trust.Transport(tlsConfig)
	transport.ResponseHeaderTimeout = 2 * time.Minute // A BMC may fetch the image's head before it answers.
	client, err := gofish.ConnectContext(ctx, gofish.ClientConfig{
		Endpoint: b.endpoint, Username: b.user, Password: b.password, BasicAuth: true,
		HTTPClient: &http.Client{Transport: patient{transport}},
	})
	if err != nil {
		if ctx.Err() == nil && !trust.Refused(err) {
			return setting.Wrong(b.source, "reaching Redfish at %s: %w", b.endpoint, platform.RedactError(err, b.password))
		}
		return a.explain(b, err)
	}
	system, err := findSystem(client, b)
	if err == nil {
		err = do(system)
	}
	return a.explain(b, err)
}

// withRSAKeyExchange adds to Go's cipher suites two that it no longer offers, as they lack forward secrecy. Some BMCs have no others.
func withRSAKeyExchange() []uint16 {
	suites := []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384}
	for _, suite := range tls.CipherSuites() {
		suites = append(suites, suite.ID)
	}
	return suites
}

func findSystem(client *gofish.APIClient, b bmc) (*redfish.ComputerSystem, error) {
	if b.system != "" {
		system, err := redfish.GetComputerSystem(client, b.system)
		if httpStatus(err) == http.StatusNotFound {
			return nil, setting.Wrong(b.source, "%s has no system %s", b.endpoint, b.system)
		}
		return system, err
	}
	systems, err := client.Service.Systems()
	if err != nil {
		return nil, err
	}
	if len(systems) != 1 {
		return nil, setting.Wrong(b.source, "%s manages %d systems; name one with redfish_base_uri", b.endpoint, len(systems))
	}
	return systems[0], nil
}

func (a *adapter) explain(b bmc, err error) error {
	if err == nil || errors.As(err, new(*platform.SettingError)) {
		return err
	}
	clean := fmt.Errorf("BMC %s: %w", b.endpoint, platform.RedactError(err, b.password, a.cluster.Getenv(envISO)))
	switch status := httpStatus(err); {
	case trust.Refused(err):
		return setting.Wrong(envCAFile+" or "+envInsecure, "%w", clean)
	case status == http.StatusUnauthorized:
		refusal := setting.Wrong(b.source, "BMC %s refused the user or password", b.endpoint)
		a.refused.Store(b, refusal)
		return refusal
	case status == http.StatusForbidden:
		return setting.Wrong(b.source, "%w", clean)
	default:
		return clean
	}
}

// httpStatus also looks inside the error of a collection, which does not unwrap.
func httpStatus(err error) int {
	var collection *common.CollectionError
	if errors.As(err, &collection) {
		status := 0
		for _, failure := range collection.Failures {
			status = max(status, httpStatus(failure))
		}
		return status
	}
	var answer *common.Error
	if errors.As(err, &answer) {
		return answer.HTTPReturnedStatusCode
	}
	return 0
}

// setPower returns when the state shows. BMCs refuse a reset to the state that they are in.
func setPower(ctx context.Context, system *redfish.ComputerSystem, want redfish.PowerState) error {
	reset := redfish.ForceOffResetType
	if want == redfish.OnPowerState {
		reset = redfish.OnResetType
		if !slices.Contains(system.SupportedResetTypes, reset) && slices.Contains(system.SupportedResetTypes, redfish.ForceOnResetType) {
			reset = redfish.ForceOnResetType
		}
	}
	var order order
	return poll.Until(ctx, "power "+string(want), func(context.Context) (bool, error) {
		current, err := redfish.GetComputerSystem(system.GetClient(), system.ODataID)
		if err != nil {
			return false, err
		}
		if current.PowerState == want || strings.HasPrefix(string(current.PowerState), "Powering") {
			return current.PowerState == want, nil
		}
		// An action is a resource of its own, which the system's ETag does not describe.
		current.DisableEtagMatch(true)
		return false, order.give(func() error { return current.Reset(reset) })
	})
}

// order is a change that is asked for once, and then read until it shows.
type order struct {
	reads   int
	refusal error
}

// give is called after each read that does not show the change. It believes a refusal only after a few more: an order whose
// answer was lost has been repeated, and a BMC refuses to do what it has just done.
func (o *order) give(ask func() error) error {
	const doubtedFor = 4
	o.reads++
	if o.reads == 1 {
		o.refusal = ask()
	}
	if status := httpStatus(o.refusal); o.reads > doubtedFor || status == http.StatusUnauthorized || status == http.StatusForbidden {
		return o.refusal
	}
	return nil
}

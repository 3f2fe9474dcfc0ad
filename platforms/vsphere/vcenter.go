package vsphere

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/setting"
	"github.com/nodelife/nodelife/platforms/internal/trust"
)

// greetingTimeout bounds the first request, which a firewall may leave unanswered.
const greetingTimeout = 15 * time.Second

// vCenter keeps one session with one server.
type vCenter struct {
	// name is the cluster's name for the vCenter.
	name string
	url  *url.URL
	tls  *tls.Config
	user *url.Userinfo
	// source names where user came from.
	source string
	// unasked is true when only the cluster, and no setting of the user's, points here.
	unasked bool
	// recognize, if set, proves that an address of the user's leads to the cluster's vCenter.
	recognize func(context.Context, *vim25.Client) error

	mu     sync.Mutex
	client *vim25.Client
	// refused is kept so that polling with a wrong password does not lock the account.
	refused error
}

// connect returns a client that is signed in, renewing a session that has expired.
func (v *vCenter) connect(ctx context.Context) (*vim25.Client, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.refused != nil {
		return nil, v.refused
	}
	if v.client != nil {
		current, err := session.NewManager(v.client).UserSession(ctx)
		if err != nil {
			return nil, v.explain("checking the session", err)
		}
		if current != nil {
			return v.client, nil
		}
	}
	client, err := v.login(ctx)
	if err == nil {
		v.client = client
		return client, nil
	}
	if v.unasked && v.client == nil && ctx.Err() == nil {
		// The cluster can often reach and trust a vCenter that the suite cannot. That is no
		// mistake of the user's, and must not stop a scenario that can do without it.
		settings := envURL + ", " + loginSettings + ", " + envCACerts
		err = setting.Missing(settings, "the cluster's own vCenter settings do not work from here: %v", err)
	}
	if v.refused != nil {
		v.refused = err
	}
	return nil, err
}

func (v *vCenter) login(ctx context.Context) (*vim25.Client, error) {
	transport := soap.NewClient(v.url, v.tls.InsecureSkipVerify)
	transport.DefaultTransport().TLSClientConfig = v.tls.Clone()
	// govmomi's own dialer, which exists for thumbprints, ignores the context.
	transport.DefaultTransport().DialTLSContext = nil

	greeting, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	client, err := vim25.NewClient(greeting, transport)
	if err != nil {
		if ctx.Err() == nil && !trust.Refused(err) {
			return nil, setting.Wrong(envURL, "reaching vCenter %s: %w", v.name, platform.RedactError(err))
		}
		return nil, v.explain("connecting", err)
	}
	if err := session.NewManager(client).Login(ctx, v.user); err != nil {
		if fault.Is(err, &types.InvalidLogin{}) {
			v.refused = err
		}
		return nil, v.explain("signing in", err)
	}
	if v.recognize != nil {
		if err := v.recognize(ctx, client); err != nil {
			return nil, errors.Join(err, session.NewManager(client).Logout(ctx))
		}
	}
	return client, nil
}

// recognize looks for any Node's VM. Without it, a GOVC_URL left over from other work
// would report every instance as gone.
func (a *adapter) recognize(ctx context.Context, client *vim25.Client) error {
	nodes, err := a.cluster.Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing Nodes: %w", err)
	}
	var stranger error
	for _, node := range nodes.Items {
		uuid, ok := strings.CutPrefix(node.Spec.ProviderID, providerScheme)
		if !ok {
			continue
		}
		vm, err := object.NewSearchIndex(client).FindByUuid(ctx, nil, uuid, true, nil)
		if err != nil || vm != nil {
			return err
		}
		stranger = setting.Wrong(envURL, "%s shows none of this cluster's VMs", client.URL().Host)
	}
	return stranger
}

// explain says what was being done, and names the setting if govmomi's error shows that one is wrong.
func (v *vCenter) explain(doing string, err error, secrets ...string) error {
	var known *platform.SettingError
	if err == nil || errors.As(err, &known) {
		return err
	}
	password, _ := v.user.Password()
	clean := fmt.Errorf("%s on vCenter %s: %w", doing, v.name, platform.RedactError(err, append(secrets, password)...))
	if trust.Refused(err) {
		return setting.Wrong(envCACerts+" or "+envInsecure, "%w", clean)
	}
	fault.In(err, func(cause types.BaseMethodFault, _ string, _ []types.LocalizableMessage) bool {
		switch cause := cause.(type) {
		case types.BaseNoPermission:
			clean = setting.Wrong(v.source, "%w (privilege %s)", clean, cause.GetNoPermission().PrivilegeId)
		case types.BaseInvalidLogin:
			clean = setting.Wrong(v.source, "%w", clean)
		default:
			return false
		}
		return true
	})
	return clean
}

package azure

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/cloudconfig"
	"github.com/nodelife/nodelife/platforms/internal/setting"
	"github.com/nodelife/nodelife/platforms/internal/trust"
)

const envCAFile = "NODELIFE_AZURE_CA_FILE"

type client struct {
	vms         *armcompute.VirtualMachinesClient
	disks       *armcompute.DisksClient
	nics        *armnetwork.InterfacesClient
	addresses   *armnetwork.PublicIPAddressesClient
	permissions *armauthorization.PermissionsClient
	web         *http.Client

	group    string
	identity identity
}

func (a *adapter) connect(ctx context.Context) (*client, error) {
	return a.client.Get(ctx, a.newClient)
}

func (a *adapter) newClient(ctx context.Context) (*client, error) {
	id, err := findIdentity(a.cluster.Getenv)
	if err != nil {
		return nil, err
	}
	subscription, err := a.subscription(ctx, id)
	if err != nil {
		return nil, err
	}
	tlsConfig, err := trust.Config(ctx, a.cluster, envCAFile)
	if err != nil {
		return nil, err
	}
	c := &client{
		web:      &http.Client{Transport: trust.Transport(tlsConfig), Timeout: 2 * time.Minute},
		group:    a.status().ResourceGroupName,
		identity: id,
	}
	if c.group == "" {
		return nil, setting.Wrong(platformStatusSetting, "the cluster does not name its resource group")
	}
	env, err := findEnvironment(ctx, c.web, a.status())
	if err != nil {
		return nil, c.explain("finding the cluster's cloud", err)
	}
	options := azcore.ClientOptions{Cloud: env.cloud, Transport: c.web, Retry: policy.RetryOptions{MaxRetries: 5}}
	credential, err := id.credential(env, options)
	if err != nil {
		return nil, setting.Wrong(id.source, "preparing to sign in to Azure: %w", platform.RedactError(err, id.secrets()...))
	}
	credential = signIn{credential}

	at := func(version string) *arm.ClientOptions {
		// Registering a resource provider would change the subscription.
		o := &arm.ClientOptions{ClientOptions: options, DisableRPRegistration: true}
		o.APIVersion = version
		return o
	}
	var errs [5]error
	c.vms, errs[0] = armcompute.NewVirtualMachinesClient(subscription, credential, at(env.computeVersion))
	c.disks, errs[1] = armcompute.NewDisksClient(subscription, credential, at(env.diskVersion))
	c.nics, errs[2] = armnetwork.NewInterfacesClient(subscription, credential, at(env.networkVersion))
	c.addresses, errs[3] = armnetwork.NewPublicIPAddressesClient(subscription, credential, at(env.networkVersion))
	c.permissions, errs[4] = armauthorization.NewPermissionsClient(subscription, credential, at(env.authorizationVersion))
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, fmt.Errorf("building the Azure clients: %w", err)
	}
	return c, nil
}

// subscription prefers the subscription that the cluster names, since the user's default may be another one.
func (a *adapter) subscription(ctx context.Context, id identity) (string, error) {
	text, err := cloudconfig.Read(ctx, a.cluster)
	if err != nil {
		return "", err
	}
	var config struct {
		Subscription string `json:"subscriptionId"`
	}
	if text != "" && json.Unmarshal([]byte(text), &config) != nil {
		return "", setting.Wrong(cloudconfig.Setting, "the cloud provider config is not a JSON object")
	}
	subscription := cmp.Or(config.Subscription, a.cluster.Getenv(envSubscription), id.Subscription)
	if subscription == "" {
		return "", setting.Wrong(envSubscription, "neither the cluster nor the credentials name a subscription")
	}
	return subscription, nil
}

// errSignIn marks a failure to get a token, for which each kind of credential has an error of its own.
var errSignIn = errors.New("signing in")

type signIn struct{ azcore.TokenCredential }

func (s signIn) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := s.TokenCredential.GetToken(ctx, options)
	if err != nil {
		return token, fmt.Errorf("%w: %w", cmp.Or(ctx.Err(), errSignIn), err)
	}
	return token, nil
}

// collect reads every page of a list.
func collect[Page, Value any](
	ctx context.Context, pager *runtime.Pager[Page], values func(Page) []Value, convert func(Value) item,
) ([]item, error) {
	var all []item
	for pager.More() {
		page, err := pager.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, value := range values(page) {
			all = append(all, convert(value))
		}
	}
	return all, nil
}

// finish waits for the long-running operation that a Begin call started, if it did.
func finish[T any](ctx context.Context, poller *runtime.Poller[T], err error) error {
	if err != nil {
		return err
	}
	// A Retry-After header, which Azure usually sends, overrides the frequency.
	_, err = poller.PollUntilDone(ctx, &runtime.PollUntilDoneOptions{Frequency: 2 * time.Second})
	return err
}

package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/platforms/internal/setting"
)

const platformStatusSetting = "status.platformStatus.azure of Infrastructure/cluster"

// environment is the cloud that the cluster runs in.
type environment struct {
	cloud cloud.Configuration
	// private clouds have a login service that the public one cannot vouch for.
	private bool
	// adfs is a login service that has no tenants.
	adfs bool
	// The API versions to ask for. Empty means the SDK's own.
	computeVersion, diskVersion, networkVersion, authorizationVersion string
}

func findEnvironment(ctx context.Context, web *http.Client, status *configv1.AzurePlatformStatus) (environment, error) {
	if status.ARMEndpoint != "" {
		env, err := discover(ctx, web, strings.TrimSuffix(status.ARMEndpoint, "/"))
		if status.CloudName == configv1.AzureStackCloud {
			// Azure Stack Hub stops at the 2020-09-01-hybrid profile.
			env.computeVersion = "2020-06-01"
			env.diskVersion = "2019-07-01"
			env.networkVersion = "2018-11-01"
			env.authorizationVersion = "2015-07-01"
		}
		return env, err
	}
	switch status.CloudName {
	case "", configv1.AzurePublicCloud:
		return environment{cloud: cloud.AzurePublic}, nil
	case configv1.AzureUSGovernmentCloud:
		return environment{cloud: cloud.AzureGovernment}, nil
	case configv1.AzureChinaCloud:
		return environment{cloud: cloud.AzureChina}, nil
	default:
		return environment{}, setting.Wrong(platformStatusSetting, "the cluster is in %s but names no armEndpoint", status.CloudName)
	}
}

// discover asks a Resource Manager where its users sign in.
func discover(ctx context.Context, web *http.Client, endpoint string) (environment, error) {
	if !strings.HasPrefix(endpoint, "https://") {
		return environment{}, setting.Wrong(platformStatusSetting, "armEndpoint is not an https URL")
	}
	body, err := download(ctx, web, endpoint+"/metadata/endpoints?api-version=2015-01-01")
	if err != nil {
		return environment{}, err
	}
	defer body.Close()
	var metadata struct {
		Authentication struct {
			LoginEndpoint string
			Audiences     []string
		}
	}
	if err := json.NewDecoder(body).Decode(&metadata); err != nil {
		return environment{}, fmt.Errorf("decoding the Resource Manager's metadata: %w", err)
	}
	auth := metadata.Authentication
	if auth.LoginEndpoint == "" || len(auth.Audiences) == 0 {
		return environment{}, setting.Wrong(platformStatusSetting, "armEndpoint names no login endpoint or audience")
	}
	login, adfs := strings.CutSuffix(strings.TrimSuffix(auth.LoginEndpoint, "/"), "/adfs")
	return environment{private: true, adfs: adfs, cloud: cloud.Configuration{
		ActiveDirectoryAuthorityHost: login + "/",
		Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
			cloud.ResourceManager: {Endpoint: endpoint, Audience: auth.Audiences[0]},
		},
	}}, nil
}

// download gets a URL that needs no token. Its errors may quote the URL.
func download(ctx context.Context, web *http.Client, url string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := web.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
	}
	return response.Body, nil
}

package aws

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/setting"
	"github.com/nodelife/nodelife/platforms/internal/trust"
)

const (
	envMetadata = "NODELIFE_AWS_INSTANCE_METADATA"
	envCABundle = "AWS_CA_BUNDLE"

	credentialSettings = "AWS_PROFILE, AWS_SHARED_CREDENTIALS_FILE or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
)

var (
	deniedCodes = []string{
		"AuthFailure", "Blocked", "ExpiredToken", "InvalidClientTokenId", "OptInRequired",
		"RequestExpired", "SignatureDoesNotMatch", "UnauthorizedOperation",
	}
)

type client struct {
	ec2     *ec2.Client
	secrets []string
}

func (a *adapter) connect(ctx context.Context) (*client, error) {
	return a.client.Get(ctx, a.newClient)
}

func (a *adapter) newClient(ctx context.Context) (*client, error) {
	status := &configv1.AWSPlatformStatus{}
	if p := a.cluster.Infrastructure.Status.PlatformStatus; p != nil && p.AWS != nil {
		status = p.AWS
	}
	cfg, err := a.loadConfig(ctx, status.Region)
	if err != nil {
		return nil, err
	}
	credentials, err := cfg.Credentials.Retrieve(ctx)
	var processErr *processcreds.ProviderError
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.As(err, &processErr):
		// The SDK's message quotes the program's output, which holds the keys.
		return nil, setting.Wrong("AWS_PROFILE", "the profile's credential_process failed or did not print credentials as JSON")
	case err != nil:
		return nil, setting.Wrong(credentialSettings, "getting AWS credentials: %w", platform.RedactError(err))
	case cfg.Region == "":
		return nil, setting.Wrong("AWS_REGION", "the cluster does not name its region")
	}

	api := ec2.NewFromConfig(cfg, func(o *ec2.Options) {
		for _, endpoint := range status.ServiceEndpoints {
			if endpoint.Name == "ec2" && o.BaseEndpoint == nil {
				o.BaseEndpoint = aws.String(endpoint.URL)
			}
		}
	})
	return &client{ec2: api, secrets: []string{credentials.SecretAccessKey, credentials.SessionToken}}, nil
}

// loadConfig resolves the SDK's usual settings without dialing anything but the cluster.
func (a *adapter) loadConfig(ctx context.Context, region string) (aws.Config, error) {
	useMetadata, err := setting.Bool(a.cluster.Getenv, envMetadata)
	if err != nil {
		return aws.Config{}, err
	}
	tlsConfig, err := trust.Config(ctx, a.cluster, envCABundle)
	if err != nil {
		return aws.Config{}, err
	}
	options := []func(*config.LoadOptions) error{
		config.WithRegion(region),
		config.WithLogger(logging.Nop{}),
		config.WithRetryer(newRetryer),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(time.Minute).
			WithTransportOptions(func(t *http.Transport) { t.TLSClientConfig = tlsConfig })),
	}
	if !useMetadata {
		options = append(options, config.WithEC2IMDSClientEnableState(imds.ClientDisabled))
	}
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return aws.Config{}, setting.Wrong(credentialSettings, "loading the AWS settings: %w", platform.RedactError(err))
	}

	// An instance's role and a container's endpoint end the SDK's chain. Both belong to the machine rather than to the user.
	ambient := aws.IsCredentialsProvider(cfg.Credentials, (*ec2rolecreds.Provider)(nil)) ||
		aws.IsCredentialsProvider(cfg.Credentials, (*endpointcreds.Provider)(nil))
	if !ambient || useMetadata {
		return cfg, nil
	}
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_PROFILE", "AWS_SHARED_CREDENTIALS_FILE"} {
		if a.cluster.Getenv(name) != "" {
			return aws.Config{}, setting.Wrong(credentialSettings, "%s is set, but gives no complete AWS credentials", name)
		}
	}
	return aws.Config{}, setting.Missing(credentialSettings, "no AWS credentials are configured")
}

// newRetryer outlasts the throttling of a shared account. AWS_MAX_ATTEMPTS still overrides it.
func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = 6
		o.RateLimiter = ratelimit.None
		// A retry does not make an untrusted certificate trusted.
		o.Retryables = slices.Insert(o.Retryables, 0, retry.IsErrorRetryable(retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
			if trust.Refused(err) {
				return aws.FalseTernary
			}
			return aws.UnknownTernary
		})))
	})
}

// explain says what was being done, and names the setting if the SDK's error shows that one is wrong.
func (c *client) explain(doing string, err error) error {
	code := errorCode(err)
	err = platform.RedactError(err, c.secrets...)
	switch {
	case slices.Contains(deniedCodes, code):
		return setting.Wrong(credentialSettings, "%s: %w", doing, err)
	case trust.Refused(err):
		return setting.Wrong(envCABundle, "%s: %w", doing, err)
	default:
		return fmt.Errorf("%s: %w", doing, err)
	}
}

func errorCode(err error) string {
	var apiErr smithy.APIError
	if errors.As(err, &apiErr) {
		return apiErr.ErrorCode()
	}
	return ""
}

package azure

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nodelife/nodelife/internal/userfile"
	"github.com/nodelife/nodelife/platforms/internal/setting"
)

const (
	envAuthLocation        = "AZURE_AUTH_LOCATION"
	envSubscription        = "AZURE_SUBSCRIPTION_ID"
	envTenant              = "AZURE_TENANT_ID"
	envClient              = "AZURE_CLIENT_ID"
	envSecret              = "AZURE_CLIENT_SECRET"
	envCertificate         = "AZURE_CLIENT_CERTIFICATE_PATH"
	envTokenFile           = "AZURE_FEDERATED_TOKEN_FILE"
	envCertificatePassword = "AZURE_CLIENT_CERTIFICATE_PASSWORD"
	envManagedIdentity     = "NODELIFE_AZURE_MANAGED_IDENTITY"
)

// identity is who signs in. Its JSON form is the installer's osServicePrincipal.json.
type identity struct {
	Subscription        string `json:"subscriptionId"`
	Tenant              string `json:"tenantId"`
	Client              string `json:"clientId"`
	Secret              string `json:"clientSecret"`
	Certificate         string `json:"clientCertificate"`
	CertificatePassword string `json:"clientCertificatePassword"`

	tokenFile string
	managed   bool
	cli       bool
	// source names the setting to fix when Azure refuses this identity.
	source string
}

// findIdentity picks the first source that is configured, without dialing anything.
// The SDK's default chain is no use here: it probes the instance metadata service.
func findIdentity(getenv func(string) string) (identity, error) {
	managed, err := setting.Bool(getenv, envManagedIdentity)
	if err != nil {
		return identity{}, err
	}
	if path := getenv(envAuthLocation); path != "" {
		return readIdentity(path, envAuthLocation, managed)
	}
	id := identity{
		Tenant: getenv(envTenant), Client: getenv(envClient), Secret: getenv(envSecret),
		Certificate: getenv(envCertificate), CertificatePassword: getenv(envCertificatePassword),
		tokenFile: getenv(envTokenFile),
	}
	for _, name := range []string{envSecret, envCertificate, envTokenFile} {
		if getenv(name) == "" {
			continue
		}
		id.source = envTenant + ", " + envClient + " and " + name
		if id.Tenant == "" || id.Client == "" {
			return identity{}, setting.Wrong(id.source, "%s is set without a tenant or a client", name)
		}
		return id, nil
	}
	if managed {
		return identity{Client: id.Client, managed: true, source: envManagedIdentity}, nil
	}

	home := filepath.Join(cmp.Or(getenv("HOME"), getenv("USERPROFILE")), ".azure")
	if path := filepath.Join(home, "osServicePrincipal.json"); exists(path) {
		return readIdentity(path, path, false)
	}
	if signedIn(filepath.Join(cmp.Or(getenv("AZURE_CONFIG_DIR"), home), "azureProfile.json")) {
		return identity{Tenant: id.Tenant, cli: true, source: "az login"}, nil
	}
	return identity{}, setting.Missing(envAuthLocation+", "+envSecret+" or az login", "no Azure credentials are configured")
}

func readIdentity(path, source string, managed bool) (identity, error) {
	data, err := readText(path)
	if err != nil {
		return identity{}, setting.Wrong(source, "reading the service principal: %w", err)
	}
	id := identity{source: source}
	// The decoder's message may quote a piece of the secret.
	if json.Unmarshal(data, &id) != nil {
		return identity{}, setting.Wrong(source, "%s is not a JSON object of strings", path)
	}
	switch {
	case id.Secret == "" && id.Certificate == "" && managed:
		id.managed = true
	case id.Secret == "" && id.Certificate == "":
		return identity{}, setting.Wrong(source, "%s has no clientSecret or clientCertificate, and %s is not set", path, envManagedIdentity)
	case id.Tenant == "" || id.Client == "":
		return identity{}, setting.Wrong(source, "%s needs both tenantId and clientId", path)
	}
	return id, nil
}

// signedIn reports whether az is installed and has an account. It keeps its profile after a logout.
func signedIn(profilePath string) bool {
	if _, err := exec.LookPath("az"); err != nil || !exists(profilePath) {
		return false
	}
	var profile struct{ Subscriptions []json.RawMessage }
	data, err := readText(profilePath)
	return err == nil && json.Unmarshal(data, &profile) == nil && len(profile.Subscriptions) > 0
}

// exists is false for the relative path that comes of an unknown home directory.
func exists(path string) bool {
	_, err := os.Stat(path)
	return filepath.IsAbs(path) && err == nil
}

// readText accepts the byte-order marks and UTF-16 that az and PowerShell write.
func readText(path string) ([]byte, error) {
	data, err := userfile.Read(path, userfile.SettingsMiB)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return data, err
}

func (id identity) credential(env environment, options azcore.ClientOptions) (azcore.TokenCredential, error) {
	tenant := id.Tenant
	if env.adfs {
		tenant = "adfs"
	}
	switch {
	case id.cli:
		return azidentity.NewAzureCLICredential(&azidentity.AzureCLICredentialOptions{TenantID: id.Tenant})
	case id.managed:
		managed := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: options}
		if id.Client != "" {
			managed.ID = azidentity.ClientID(id.Client)
		}
		return azidentity.NewManagedIdentityCredential(managed)
	case id.Secret != "":
		return azidentity.NewClientSecretCredential(tenant, id.Client, id.Secret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: env.private})
	case id.Certificate != "":
		data, err := userfile.Read(id.Certificate, userfile.SettingsMiB)
		if err != nil {
			return nil, err
		}
		var password []byte
		if id.CertificatePassword != "" {
			password = []byte(id.CertificatePassword)
		}
		chain, key, err := azidentity.ParseCertificates(data, password)
		if err != nil {
			return nil, err
		}
		return azidentity.NewClientCertificateCredential(tenant, id.Client, chain, key,
			&azidentity.ClientCertificateCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: env.private})
	default:
		return azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: options, DisableInstanceDiscovery: env.private,
			TenantID: tenant, ClientID: id.Client, TokenFilePath: id.tokenFile,
		})
	}
}

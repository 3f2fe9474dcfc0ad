package vsphere

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/vim25/soap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/platforms/internal/cloudconfig"
	"github.com/nodelife/nodelife/platforms/internal/setting"
	"github.com/nodelife/nodelife/platforms/internal/trust"
)

const (
	envURL      = "GOVC_URL"
	envUsername = "GOVC_USERNAME"
	envPassword = "GOVC_PASSWORD"
	envCACerts  = "GOVC_TLS_CA_CERTS"
	envInsecure = "GOVC_INSECURE"

	loginSettings = envUsername + " and " + envPassword
)

// site is the cluster's vCenters, with the means to sign in to each.
type site struct {
	vCenters  []*vCenter
	workspace workspace
}

func (a *adapter) loadSite(ctx context.Context) (*site, error) {
	return a.site.Get(ctx, a.newSite)
}

func (a *adapter) newSite(ctx context.Context) (*site, error) {
	text, err := cloudconfig.Read(ctx, a.cluster)
	if err != nil {
		return nil, err
	}
	config, err := parseCloudConfig(text)
	if err != nil {
		return nil, setting.Wrong(cloudconfig.Setting, "%w", err)
	}
	insecure, err := setting.Bool(a.cluster.Getenv, envInsecure)
	if err != nil {
		return nil, err
	}
	// CI's govc.sh turns verification off, and also names a CA file that only some steps have.
	tlsConfig := &tls.Config{InsecureSkipVerify: true, MinVersion: tls.VersionTLS12}
	if !insecure {
		if tlsConfig, err = trust.Config(ctx, a.cluster, envCACerts); err != nil {
			return nil, err
		}
	}
	userURL, user, err := a.userSettings()
	if err != nil {
		return nil, err
	}

	known := a.knownVCenters(config)
	named := slices.IndexFunc(known, func(v access) bool {
		return userURL != nil && strings.EqualFold(hostname(v.Server), userURL.Hostname())
	})
	alias := userURL != nil && named < 0
	switch {
	case userURL == nil && len(known) == 0:
		return nil, setting.Missing(envURL, "no vCenter is configured")
	case alias && len(known) > 1:
		return nil, setting.Wrong(envURL, "%s is none of the cluster's %d vCenters", userURL.Hostname(), len(known))
	case alias && len(known) == 0:
		known, named = []access{{Server: userURL.Hostname()}}, 0
	case alias:
		named = 0
	}

	s := &site{workspace: config.workspace}
	for i, v := range known {
		center := &vCenter{name: v.Server, url: v.url(), tls: tlsConfig, source: loginSettings}
		if i == named {
			center.url = userURL
		}
		if alias {
			center.recognize = a.recognize
		}
		// The user's password goes only to the vCenter that it was given for.
		if userURL == nil || i == named {
			center.user = user
		}
		center.unasked = i != named && center.user == nil
		if center.user == nil {
			if center.user, center.source, err = a.clusterLogin(ctx, v); err != nil {
				return nil, err
			}
		}
		if center.user == nil && (userURL != nil || user != nil) {
			return nil, setting.Wrong(loginSettings, "there are no credentials for vCenter %s", v.Server)
		}
		if center.user == nil {
			return nil, setting.Missing(envURL+", "+loginSettings, "no credentials for vCenter %s are configured", v.Server)
		}
		s.vCenters = append(s.vCenters, center)
	}
	return s, nil
}

// userSettings reads the address and login as govc does. Either may be nil.
func (a *adapter) userSettings() (*url.URL, *url.Userinfo, error) {
	address, err := soap.ParseURL(strings.TrimSpace(a.cluster.Getenv(envURL)))
	if err != nil || address != nil && (address.Hostname() == "" || strings.Contains(address.Path+address.RawQuery+address.Fragment, "@")) {
		// The parser's message quotes the URL, password and all.
		return nil, nil, setting.Wrong(envURL, "the value is not a URL; a password with special characters belongs in %s", envPassword)
	}
	name, password := a.cluster.Getenv(envUsername), a.cluster.Getenv(envPassword)
	if address != nil {
		inline, _ := address.User.Password()
		name, password = cmp.Or(name, address.User.Username()), cmp.Or(password, inline)
		address.User = nil
	}
	switch {
	case name == "" && password == "":
		return address, nil, nil
	case name == "" || password == "":
		return nil, nil, setting.Wrong(loginSettings, "only one of user name and password is set")
	default:
		return address, url.UserPassword(name, password), nil
	}
}

// knownVCenters joins the cloud config's vCenters with the Infrastructure's.
func (a *adapter) knownVCenters(config cloudConfig) []access {
	known := config.vCenters
	for _, v := range a.spec().VCenters {
		i := slices.IndexFunc(known, func(k access) bool { return strings.EqualFold(k.Server, v.Server) })
		if i < 0 {
			i, known = len(known), append(known, config.global)
			known[i].Server = v.Server
		}
		known[i].Port = cmp.Or(portNumber(strconv.Itoa(int(v.Port))).orUnset(), known[i].Port.orUnset())
	}
	return known
}

// clusterLogin returns the cluster's own credentials, if it has any that we may read, and where they are.
func (a *adapter) clusterLogin(ctx context.Context, v access) (*url.Userinfo, string, error) {
	namespace, name := cmp.Or(v.SecretNamespace, "kube-system"), cmp.Or(v.SecretName, "vsphere-creds")
	secret, err := a.cluster.Kube.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return nil, "", fmt.Errorf("reading the cluster's vCenter credentials: %w", err)
	}
	if err == nil && len(secret.Data[v.Server+".username"]) > 0 {
		value := func(key string) string { return strings.TrimRight(string(secret.Data[v.Server+key]), "\r\n") }
		source := fmt.Sprintf("Secret %s/%s, or set %s", namespace, name, loginSettings)
		return url.UserPassword(value(".username"), value(".password")), source, nil
	}
	if v.User != "" {
		return url.UserPassword(v.User, v.Password), cloudconfig.Setting + ", or set " + loginSettings, nil
	}
	return nil, "", nil
}

func (a access) url() *url.URL {
	host := a.Server
	if _, _, err := net.SplitHostPort(host); err != nil {
		host = net.JoinHostPort(hostname(host), string(cmp.Or(a.Port, "443")))
	}
	return &url.URL{Scheme: "https", Host: host, Path: "/sdk"}
}

func hostname(server string) string {
	if host, _, err := net.SplitHostPort(server); err == nil {
		return host
	}
	return strings.Trim(server, "[]")
}

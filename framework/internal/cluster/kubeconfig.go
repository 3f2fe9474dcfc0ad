package cluster

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/nodelife/nodelife/framework/internal/text"
)

// A parser's complaint may quote the file, which is full of secrets.
var quotedContent = regexp.MustCompile("(?s)(`.*`|(key|value): .*)")

// LoadKubeconfig finds and reads a kubeconfig as oc does, except that it never falls back
// to the cluster that this process runs in: in CI that one is the build farm.
func LoadKubeconfig(path, contextName string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	rules.MigrationRules = nil
	rules.WarnIfAllMissing = false
	files := strings.Join(rules.GetLoadingPrecedence(), ", ")

	merged, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig: %s", quotedContent.ReplaceAllString(err.Error(), "..."))
	}
	if clientcmdapi.IsConfigEmpty(merged) {
		return nil, fmt.Errorf("no kubeconfig in %s (missing or empty): pass --kubeconfig or set KUBECONFIG", files)
	}
	if contextName == "" {
		contextName = merged.CurrentContext
	}
	if merged.Contexts[contextName] == nil {
		return nil, fmt.Errorf("the kubeconfig %s has no context %q: pass --context with one of %q",
			files, contextName, slices.Sorted(maps.Keys(merged.Contexts)))
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*merged, contextName, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if err == nil {
		_, err = rest.TLSConfigFor(config)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig %s: %w", files, err)
	}
	return config, nil
}

// explainUnauthorized says why the API server may have refused config's credentials.
func explainUnauthorized(config *rest.Config) error {
	data := config.CertData
	if config.CertFile != "" && len(data) == 0 {
		data, _ = os.ReadFile(config.CertFile) // Unreadable, it only makes the message less exact.
	}
	if block, _ := pem.Decode(data); block != nil {
		if cert, err := x509.ParseCertificate(block.Bytes); err == nil && time.Now().After(cert.NotAfter) {
			return fmt.Errorf("the kubeconfig's client certificate expired on %s: get a new kubeconfig",
				cert.NotAfter.UTC().Format(time.DateOnly))
		}
	}
	return errors.New("the cluster refused the kubeconfig's credentials, which have expired or are wrong: log in again")
}

// Redactor removes the secrets of a kubeconfig and of the environment from text, and any others that it is given.
func Redactor(config *rest.Config, others ...string) text.Redactor {
	return text.NewRedactor(os.Environ(), append([]string{config.BearerToken, config.Password}, others...)...)
}

package lab

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Bin is the entry of a lab's directory that Exec puts first on the PATH.
const Bin = "bin"

// SampleConfigFile is where a lab keeps [SampleConfig].
const SampleConfigFile = "config.yaml"

// SampleConfig is what config-from-file applies on a lab, unless the user names another file.
//
//go:embed sample-config.yaml
var SampleConfig []byte

func (l Lab) environment(ctx context.Context) ([]string, error) {
	status, err := l.Status(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := l.Settings()
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return l.environmentFrom(os.Environ(), status.Env, filepath.Dir(self), settings.BootDelay), nil
}

// environmentFrom makes the caller's environment into that of a user of this lab and of nothing else.
func (l Lab) environmentFrom(caller, platform []string, programDir string, bootDelay time.Duration) []string {
	nowhere := l.Path("absent")
	env := map[string]string{
		// The SDKs would otherwise find the caller's own logins under the home directory.
		"AWS_CONFIG_FILE": nowhere, "AWS_SHARED_CREDENTIALS_FILE": nowhere, "AZURE_CONFIG_DIR": nowhere,
		"NODELIFE_TIMEOUT": timeouts(bootDelay), "NODELIFE_SETTLE": "3s", "NODELIFE_CONFIG": l.Path(SampleConfigFile),
	}
	for _, variable := range platform {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	for _, variable := range caller {
		name, value, _ := strings.Cut(variable, "=")
		// Of the variables that the lab sets, only the timeouts and the config are the caller's to choose.
		_, set := env[name]
		if !scrubbed(name) && (!set || name == "NODELIFE_TIMEOUT" || name == "NODELIFE_SETTLE" || name == "NODELIFE_CONFIG") {
			env[name] = value
		}
	}
	maps.Copy(env, map[string]string{
		"KUBECONFIG": l.Path(Kubeconfig), "KUBECACHEDIR": l.Path("cache"), "NODELIFE_LAB_NAME": l.Name,
		"AWS_EC2_METADATA_DISABLED": "true",
		"PATH":                      strings.TrimSuffix(l.Path(Bin)+":"+programDir+":"+env["PATH"], ":"),
	})
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

// scrubbed reports whether a variable may hold a credential, or lead to a real cluster or cloud.
func scrubbed(name string) bool {
	name = strings.ToUpper(name)
	prefixes := []string{
		"AWS_", "AZURE_", "ARM_", "MSI_", "IDENTITY_", "IMDS_", "GOVC_", "GOVMOMI_", "VSPHERE_",
		"GOOGLE_APPLICATION_", "CLOUDSDK_", "KUBERNETES_",
	}
	return slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}, name) ||
		slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// timeouts are the suite's budgets for a lab: short, yet long enough for a loaded machine.
func timeouts(bootDelay time.Duration) string {
	const usual = time.Minute
	var budgets []string
	for _, stage := range []string{
		"instance", "boot", "client-csr", "registered", "cloud-provider", "machine-link", "ready", "serving-csr",
		"machine-config", "host-config", "kubelet-service", "workload", "service-network", "dns", "identity", "drain", "removed",
	} {
		budget := usual
		switch stage {
		// The pods of a deleted Node are collected after up to 80 s.
		// Until then the Node does not return, and its DNS pod is a dead backend.
		case "registered", "dns":
			budget = 150 * time.Second
		case "removed": // the Machine API looks at a terminating instance only now and then
			budget = 2 * usual
		case "instance", "boot", "ready", "machine-config", "identity": // these may span a boot
			budget += bootDelay
		}
		budgets = append(budgets, fmt.Sprintf("%s=%s", stage, budget))
	}
	return strings.Join(budgets, ",")
}

package vsphere

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/gcfg.v1"
	"sigs.k8s.io/yaml"
)

// cloudConfig is what the INI and YAML forms of the cloud provider config have in common.
type cloudConfig struct {
	global   access
	vCenters []access
	// workspace exists only in OpenShift's INI form.
	workspace workspace
}

// access says how the cluster reaches one vCenter. The insecure flag is left out on
// purpose: the installer always sets it, so it is not the user's choice.
type access struct {
	Server          string     `json:"server"`
	Port            portNumber `json:"port"`
	User            string     `json:"user"`
	Password        string     `json:"password"`
	SecretName      string     `json:"secretName" gcfg:"secret-name"`
	SecretNamespace string     `json:"secretNamespace" gcfg:"secret-namespace"`
}

type workspace struct {
	Server       string
	Datacenter   string
	Folder       string
	Datastore    string `gcfg:"default-datastore"`
	ResourcePool string `gcfg:"resourcepool-path"`
}

// portNumber is a string so that it may be written with or without quotes. Zero means unset.
type portNumber string

var (
	iniStart = regexp.MustCompile(`\A(\s*[#;].*\n)*\s*\[`)
	position = regexp.MustCompile(`(?:line |^)(\d+):`)
)

func parseCloudConfig(text string) (cloudConfig, error) {
	var ini struct {
		Global        access
		VirtualCenter map[string]*access
		Workspace     workspace
	}
	if iniStart.MatchString(text) {
		if err := gcfg.FatalOnly(gcfg.ReadStringInto(&ini, text)); err != nil {
			return cloudConfig{}, syntaxError("INI", err)
		}
		return merge(ini.Global, ini.VirtualCenter, ini.Workspace)
	}
	var doc struct {
		Global  access             `json:"global"`
		VCenter map[string]*access `json:"vcenter"`
	}
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		return cloudConfig{}, syntaxError("YAML", err)
	}
	return merge(doc.Global, doc.VCenter, workspace{})
}

// merge gives each vCenter the global values that it does not set itself.
func merge(global access, sections map[string]*access, ws workspace) (cloudConfig, error) {
	config := cloudConfig{global: global, workspace: ws}
	// gcfg makes an unnamed section of its own, for defaults.
	delete(sections, "")
	if server := cmp.Or(global.Server, ws.Server); len(sections) == 0 && server != "" {
		sections = map[string]*access{server: nil}
	}
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		own := cmp.Or(sections[name], &access{})
		merged := access{
			Server:          strings.TrimSpace(cmp.Or(own.Server, name)),
			Port:            cmp.Or(own.Port.orUnset(), global.Port.orUnset()),
			User:            cmp.Or(own.User, global.User),
			Password:        cmp.Or(own.Password, global.Password),
			SecretName:      cmp.Or(own.SecretName, global.SecretName),
			SecretNamespace: cmp.Or(own.SecretNamespace, global.SecretNamespace),
		}
		if _, err := strconv.ParseUint(string(merged.Port), 10, 16); merged.Port != "" && err != nil {
			return cloudConfig{}, fmt.Errorf("vCenter %s has port %q, which is no port number", merged.Server, merged.Port)
		}
		config.vCenters = append(config.vCenters, merged)
	}
	return config, nil
}

func (p portNumber) orUnset() portNumber {
	if p == "0" {
		return ""
	}
	return p
}

// syntaxError keeps only the line number, since a parser may quote an inline password.
func syntaxError(form string, err error) error {
	message := "the cloud provider config is not valid " + form
	if match := position.FindStringSubmatch(err.Error()); match != nil {
		message += " at line " + match[1]
	}
	return errors.New(message)
}

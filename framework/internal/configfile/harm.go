package configfile

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/nodelife/nodelife/framework/internal/hostconfig"
)

// This file keeps a config that was written for another cluster from reaching past its own worker by accident.
// It is no sandbox: a config runs as root on a node.

// ignition is what is looked at in an Ignition config, of version 2 or 3. Some fields are there only for their types,
// so that a slip such as a mode in quotes is refused, and is not taken for the operator's fault.
type ignition struct {
	Ignition struct{ Version string }
	Storage  struct {
		Files []struct {
			Path     string
			Mode     *int
			Contents source
		}
	}
	Systemd struct {
		Units []struct {
			Name, Contents string
			Enabled, Mask  *bool
			Dropins        []struct{ Contents string }
		}
	}
	Passwd struct {
		Users []struct {
			PasswordHash      string
			SSHAuthorizedKeys []string
		}
	}
}

type source struct{ Source, Compression string }

// harmfulFiles holds the files that make a worker pose as another host, or let a stranger in.
var harmfulFiles = []struct {
	path, contents *regexp.Regexp
	harm           string
}{
	{regexp.MustCompile(`^/etc/hostname$`), nil, takesNode},
	{regexp.MustCompile(`^/etc/systemd/system/kubelet\.service|^/etc/kubernetes/`), setsNodeName, takesNode},
	{regexp.MustCompile(`^/etc/kubernetes/manifests/`), nil, "a static pod such as etcd or keepalived acts on the whole cluster"},
	{regexp.MustCompile(`^/etc/kubernetes/kubeconfig$|^/var/lib/kubelet/(kubeconfig$|pki/)`), nil, "the worker could join another cluster"},
	{
		regexp.MustCompile(`^/etc/(NetworkManager/system-connections|sysconfig/network-scripts|nmstate)/`),
		regexp.MustCompile(`(?m)^\s*(address(es)?\d*\s*=|IPADDR\d*=|IPV6ADDR=|-?\s*ip:)\s*\S`), takesAddress,
	},
	{regexp.MustCompile(`/\.ssh/authorized_keys|^/etc/(shadow|passwd)$`), nil, "it could let a stranger in"},
}

const (
	takesNode    = "the worker could take over another Node by its name"
	takesAddress = "its fixed address could be another host's"
)

var (
	setsNodeName = regexp.MustCompile(`KUBELET_NODE_NAME="?\w|--hostname-override="?\w`)
	// fixedAddress matches dracut's ip=ADDRESS:..., and not ip=dhcp or ip=INTERFACE:dhcp.
	fixedAddress = regexp.MustCompile(`(^|\s)ip=(\d+\.\d+\.\d+\.\d+|\[)`)
)

// mostText bounds what the files may unpack to, as each of their lines is kept in order to be masked.
const mostText = 2 << 20

// makeSafe refuses what could do harm, notes the secrets, and replaces the keys and passwords.
func (f *File) makeSafe(configs []config) error {
	var found secrets
	for _, each := range configs {
		var err error
		switch object := each.object.(type) {
		case *mcfgv1.MachineConfig:
			err = f.makeMachineConfigSafe(object, &found)
		case *mcfgv1.KubeletConfig:
			err = checkKubeletConfig(object)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", each, err)
		}
		found.public = append(found.public, each.object.GetName())
	}
	f.Secrets = found.list()
	return nil
}

func checkKubeletConfig(config *mcfgv1.KubeletConfig) error {
	var settings struct{ ProviderID string }
	if raw := config.Spec.KubeletConfig; raw != nil && json.Unmarshal(raw.Raw, &settings) != nil {
		return errors.New("spec.kubeletConfig is no map of the kubelet's settings")
	}
	if settings.ProviderID != "" {
		return errors.New("it sets providerID, by which the worker could be taken for another instance")
	}
	return nil
}

func (f *File) makeMachineConfigSafe(config *mcfgv1.MachineConfig, found *secrets) error {
	if slices.ContainsFunc(config.Spec.KernelArguments, fixedAddress.MatchString) {
		return errors.New("its kernel argument ip= is refused, as " + takesAddress)
	}
	raw := config.Spec.Config.Raw
	if len(raw) == 0 {
		return nil
	}
	var content ignition
	if err := json.Unmarshal(raw, &content); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			return fmt.Errorf("spec.config.%s has a value of the wrong type", strings.ToLower(wrong.Field))
		}
		return errors.New("spec.config is no Ignition config")
	}
	if content.Ignition.Version == "" {
		return errors.New("spec.config lacks ignition.version")
	}
	if err := checkFiles(content, found); err != nil {
		return err
	}
	for _, unit := range content.Systemd.Units {
		text := unit.Contents
		for _, dropin := range unit.Dropins {
			text += "\n" + dropin.Contents
		}
		if setsNodeName.MatchString(text) {
			return fmt.Errorf("unit %s is refused, as %s", unit.Name, takesNode)
		}
		found.addText(text)
		found.public = append(found.public, unit.Name)
	}
	logins := 0
	for _, user := range content.Passwd.Users {
		found.addText(user.PasswordHash + "\n" + strings.Join(user.SSHAuthorizedKeys, "\n"))
		logins += len(user.PasswordHash) + len(user.SSHAuthorizedKeys)
	}
	if logins == 0 {
		return nil
	}
	f.note("the SSH keys and the password of MachineConfig %s are replaced by ones that let nobody in", config.Name)
	return lockOut(config)
}

func checkFiles(content ignition, found *secrets) error {
	for _, file := range content.Storage.Files {
		if !path.IsAbs(file.Path) {
			return errors.New("one of its files has no absolute path")
		}
		// The daemon refuses a file that is to be fetched or appended to. That may be the bug, so it is left for the run to show.
		var text string
		if strings.HasPrefix(file.Contents.Source, "data:") {
			var err error
			if text, err = hostconfig.Contents(file.Contents.Source, file.Contents.Compression, max(0, mostText-found.size)); err != nil {
				return fmt.Errorf("file %s: %w", file.Path, err)
			}
		}
		for _, rule := range harmfulFiles {
			if rule.path.MatchString(path.Clean(file.Path)) && (rule.contents == nil || rule.contents.MatchString(text)) {
				return fmt.Errorf("file %s is refused, as %s", file.Path, rule.harm)
			}
		}
		found.addText(text)
		found.addSource(file.Contents.Source)
		found.public = append(found.public, file.Path)
	}
	return nil
}

// lockOut gives a config as many keys and passwords as it had, and no way in to whoever holds the originals.
func lockOut(config *mcfgv1.MachineConfig) error {
	var content map[string]any
	if json.Unmarshal(config.Spec.Config.Raw, &content) != nil {
		return errors.New("spec.config is no Ignition config")
	}
	for _, passwd := range membersNamed(content, "passwd") {
		for _, users := range membersNamed(passwd, "users") {
			list, _ := users.([]any)
			for _, user := range list {
				if err := lockOutUser(user); err != nil {
					return err
				}
			}
		}
	}
	var err error
	config.Spec.Config.Raw, err = json.Marshal(content)
	return err
}

// membersNamed ignores the case of a name, as Ignition's decoder does.
func membersNamed(object any, name string) (members []any) {
	fields, _ := object.(map[string]any)
	for key, value := range fields {
		if strings.EqualFold(key, name) {
			members = append(members, value)
		}
	}
	return members
}

// lockedHash starts as no result of crypt does, so no password matches it.
const lockedHash = "!nodelife"

func lockOutUser(user any) (err error) {
	fields, _ := user.(map[string]any)
	for name, value := range fields {
		if strings.EqualFold(name, "passwordHash") && value != nil && value != "" {
			fields[name] = lockedHash
		}
	}
	for _, keys := range membersNamed(user, "sshAuthorizedKeys") {
		list, _ := keys.([]any)
		for i := range list {
			if list[i], err = keyOfNobody(); err != nil {
				return err
			}
		}
	}
	return nil
}

// keyOfNobody returns a valid public key whose private half is thrown away.
func keyOfNobody() (string, error) {
	const kind = "ssh-ed25519"
	public, _, err := ed25519.GenerateKey(nil)
	if err != nil {
		return "", fmt.Errorf("making an SSH key: %w", err)
	}
	var wire []byte
	for _, field := range [][]byte{[]byte(kind), public} {
		wire = append(binary.BigEndian.AppendUint32(wire, uint32(len(field))), field...)
	}
	return kind + " " + base64.StdEncoding.EncodeToString(wire) + " nodelife", nil
}

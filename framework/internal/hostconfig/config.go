package hostconfig

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/vincent-petithory/dataurl"
)

// ignition is what the daemon applies of an Ignition config. The operator renders every config as version 3.
type ignition struct {
	Storage struct {
		Files []ignitionFile `json:"files"`
	} `json:"storage"`
	Systemd struct {
		Units []unit `json:"units"`
	} `json:"systemd"`
	Passwd struct {
		Users []user `json:"users"`
	} `json:"passwd"`
}

type ignitionFile struct {
	Path     string `json:"path"`
	Mode     *int   `json:"mode"`
	User     owner  `json:"user"`
	Group    owner  `json:"group"`
	Contents struct {
		Source      string `json:"source"`
		Compression string `json:"compression"`
	} `json:"contents"`
}

type owner struct {
	ID   *int   `json:"id"`
	Name string `json:"name"`
}

type unit struct {
	Name     string `json:"name"`
	Contents string `json:"contents"`
	Enabled  *bool  `json:"enabled"`
	Mask     bool   `json:"mask"`
	Dropins  []struct {
		Name     string `json:"name"`
		Contents string `json:"contents"`
	} `json:"dropins"`
}

type user struct {
	Name              string   `json:"name"`
	PasswordHash      string   `json:"passwordHash"`
	SSHAuthorizedKeys []string `json:"sshAuthorizedKeys"`
}

// config is a rendered config, read.
type config struct {
	mcfgv1.MachineConfigSpec
	ignition
	// sections holds each member of the Ignition config's sections, such as storage.disks, by that name.
	sections map[string]any
}

func parse(rendered *mcfgv1.MachineConfig) (config, error) {
	c := config{MachineConfigSpec: rendered.Spec, sections: map[string]any{}}
	raw := rendered.Spec.Config.Raw
	if len(raw) == 0 {
		return c, nil
	}
	var sections map[string]map[string]any
	if json.Unmarshal(raw, &c.ignition) != nil || json.Unmarshal(raw, &sections) != nil {
		// The decoder's own error may quote the config.
		return c, fmt.Errorf("MachineConfig %s holds no Ignition config of version 3", rendered.Name)
	}
	for section, members := range sections {
		for member, value := range members {
			c.sections[section+"."+member] = value
		}
	}
	return c, nil
}

// digestLength, in hex digits, keeps a host's answers short. It is far beyond any chance match.
const digestLength = 16

// Digest is what the script's function of that name prints for a text.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])[:digestLength]
}

// mostUnpacked bounds what a compressed file may grow to. A whole rendered config must fit into etcd's 1.5 MiB.
const mostUnpacked = 64 << 20

// Contents decodes an Ignition file's source as the daemon does, and unpacks no more than most bytes.
// Its errors quote nothing of the source.
func Contents(source, compression string, most int) (string, error) {
	if source == "" {
		return "", nil
	}
	decoded, err := dataurl.DecodeString(source)
	if err != nil {
		return "", errors.New("its source is no data URL")
	}
	if compression == "" {
		return string(decoded.Data), nil
	}
	var unpacked strings.Builder
	reader, err := gzip.NewReader(bytes.NewReader(decoded.Data))
	if err == nil {
		_, err = io.Copy(&unpacked, io.LimitReader(reader, int64(most)+1))
	}
	switch {
	case compression != "gzip" || err != nil:
		return "", errors.New("it is not compressed with gzip")
	case unpacked.Len() > most:
		return "", errors.New("it unpacks to too much")
	}
	return unpacked.String(), nil
}

// String is the owner as stat prints it. The daemon goes by the ID first, and gives a file to root by default.
func (o owner) String() string {
	if o.ID != nil {
		return fmt.Sprint(*o.ID)
	}
	return cmp.Or(o.Name, "0")
}

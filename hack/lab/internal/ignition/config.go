// Package ignition holds Ignition configs, as far as a node's life depends on them: a stub that points
// at a server, and files, units and the user core. A first boot runs the real Ignition. The stand-in daemon and the faults
// change a running host's disk with this package.
package ignition

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/vincent-petithory/dataurl"
)

// Version is the specification version that the lab writes.
const Version = "3.5.0"

// stubVersion is what an installer writes into user data.
const stubVersion = "3.2.0"

// MediaType is what a client names, with a version, in its Accept header.
const MediaType = "application/vnd.coreos.ignition+json"

// Supported reports whether RHCOS accepts a specification version.
func Supported(version string) bool {
	return slices.Contains([]string{"3.0.0", "3.1.0", "3.2.0", "3.3.0", "3.4.0", Version}, version)
}

// Config is an Ignition config.
type Config struct {
	Ignition Meta `json:"ignition"`
	Storage  struct {
		Files []File `json:"files,omitempty"`
		// The other sections are read only so that a change to them can be refused.
		Directories []json.RawMessage `json:"directories,omitempty"`
		Links       []json.RawMessage `json:"links,omitempty"`
		Disks       []json.RawMessage `json:"disks,omitempty"`
		Filesystems []json.RawMessage `json:"filesystems,omitempty"`
	} `json:"storage,omitzero"`
	Systemd struct {
		Units []Unit `json:"units,omitempty"`
	} `json:"systemd,omitzero"`
	Passwd struct {
		Users []User `json:"users,omitempty"`
		// Groups are read only so that a change to them can be refused.
		Groups []json.RawMessage `json:"groups,omitempty"`
	} `json:"passwd,omitzero"`
}

// Meta is a config's version, and where to get the rest of it.
type Meta struct {
	Version string `json:"version"`
	Config  struct {
		Merge []Resource `json:"merge,omitempty"`
	} `json:"config,omitzero"`
	Security struct {
		TLS struct {
			CertificateAuthorities []Resource `json:"certificateAuthorities,omitempty"`
		} `json:"tls,omitzero"`
	} `json:"security,omitzero"`
}

// Resource is content at a URL.
type Resource struct {
	Source      string `json:"source"`
	Compression string `json:"compression,omitempty"`
}

// User is how somebody logs in.
type User struct {
	Name              string   `json:"name"`
	SSHAuthorizedKeys []string `json:"sshAuthorizedKeys,omitempty"`
	PasswordHash      *string  `json:"passwordHash,omitempty"`
}

// Owner is a user or a group, by ID or else by name. The zero value is root.
type Owner struct {
	ID   *int   `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
}

// File is a file to write.
type File struct {
	Path     string   `json:"path"`
	Mode     *uint32  `json:"mode,omitempty"`
	Contents Resource `json:"contents"`
	User     Owner    `json:"user,omitzero"`
	Group    Owner    `json:"group,omitzero"`
	// Overwrite is always set, as the operator does for a rendered config.
	Overwrite bool `json:"overwrite"`
	// Filesystem exists only in specification 2.
	Filesystem string `json:"filesystem,omitempty"`
}

// Unit is a systemd unit to write, enable, disable or mask.
type Unit struct {
	Name     string   `json:"name"`
	Enabled  *bool    `json:"enabled,omitempty"`
	Mask     *bool    `json:"mask,omitempty"`
	Contents string   `json:"contents,omitempty"`
	Dropins  []Dropin `json:"dropins,omitempty"`
}

// Dropin amends a unit.
type Dropin struct {
	Name     string `json:"name"`
	Contents string `json:"contents,omitempty"`
}

// inline returns a resource that carries its content.
func inline(content []byte) Resource {
	return Resource{Source: "data:text/plain;charset=utf-8;base64," + base64.StdEncoding.EncodeToString(content)}
}

// Bytes returns the content of a resource that carries it.
func (r Resource) Bytes() ([]byte, error) {
	if r.Source == "" {
		return nil, nil
	}
	url, err := dataurl.DecodeString(r.Source)
	if err != nil {
		return nil, fmt.Errorf("invalid data URL: %w", err)
	}
	if r.Compression == "" {
		return url.Data, nil
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(url.Data))
	if err != nil {
		return nil, fmt.Errorf("invalid %s data: %w", r.Compression, err)
	}
	return io.ReadAll(unpacked)
}

// Parse reads a config, and rejects one that RHCOS would.
func Parse(data []byte) (Config, error) {
	var c Config
	if err := json.Unmarshal(data, &c); err != nil {
		return Config{}, fmt.Errorf("config is not valid: %w", err)
	}
	if !Supported(c.Ignition.Version) {
		return Config{}, fmt.Errorf("unsupported config version %q", c.Ignition.Version)
	}
	_, err := c.entries()
	return c, err
}

// Stub returns the user data that sends a host to an Ignition server.
func Stub(url string, ca []byte) ([]byte, error) {
	var c Config
	c.Ignition.Version = stubVersion
	c.Ignition.Config.Merge = []Resource{{Source: url}}
	c.Ignition.Security.TLS.CertificateAuthorities = []Resource{inline(ca)}
	return json.Marshal(c)
}

// Amend returns user data that has Ignition lay a config over all that the given user data brings.
func Amend(userData []byte, over Config) ([]byte, error) {
	if len(over.Storage.Files)+len(over.Systemd.Units) == 0 {
		return userData, nil
	}
	over.Ignition.Version = stubVersion
	last, err := json.Marshal(over)
	if err != nil {
		return nil, err
	}
	var c Config
	c.Ignition.Version = stubVersion
	c.Ignition.Config.Merge = []Resource{inline(userData), inline(last)}
	return json.Marshal(c)
}

// AddFile adds a file, or replaces the one at that path.
func (c *Config) AddFile(path string, content []byte) {
	c.addFile(File{Path: path, Contents: inline(content)})
}

func (c *Config) addFile(file File) {
	file.Overwrite = true
	c.Storage.Files = append(slices.DeleteFunc(c.Storage.Files, func(f File) bool { return f.Path == file.Path }), file)
}

// Merge lays another config's files, units and users over this one's.
func (c *Config) Merge(over Config) {
	for _, file := range over.Storage.Files {
		c.addFile(file)
	}
	for _, unit := range over.Systemd.Units {
		base := findOrAdd(&c.Systemd.Units, Unit{Name: unit.Name}, func(u Unit) bool { return u.Name == unit.Name })
		base.Enabled, base.Mask = cmp.Or(unit.Enabled, base.Enabled), cmp.Or(unit.Mask, base.Mask)
		if strings.TrimSpace(unit.Contents) != "" {
			base.Contents = unit.Contents
		}
		for _, dropin := range unit.Dropins {
			*findOrAdd(&base.Dropins, dropin, func(d Dropin) bool { return d.Name == dropin.Name }) = dropin
		}
	}
	for _, user := range over.Passwd.Users {
		base := findOrAdd(&c.Passwd.Users, User{Name: user.Name}, func(u User) bool { return u.Name == user.Name })
		base.PasswordHash = cmp.Or(user.PasswordHash, base.PasswordHash)
		for _, key := range user.SSHAuthorizedKeys {
			findOrAdd(&base.SSHAuthorizedKeys, key, func(k string) bool { return k == key })
		}
	}
}

// findOrAdd returns the list's first match, which is the blank item if there was none.
func findOrAdd[T any](list *[]T, blank T, matches func(T) bool) *T {
	if !slices.ContainsFunc(*list, matches) {
		*list = append(*list, blank)
	}
	return &(*list)[slices.IndexFunc(*list, matches)]
}

package ignition

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
)

const (
	unitDir  = "etc/systemd/system"
	wantsDir = unitDir + "/multi-user.target.wants"
)

type entry struct {
	content []byte
	mode    fs.FileMode
}

// entries returns every file that the config writes, by its path from the root.
func (c Config) entries() (map[string]entry, error) {
	entries := map[string]entry{}
	for _, file := range c.Storage.Files {
		if !path.IsAbs(file.Path) {
			return nil, fmt.Errorf("path not absolute: %q", file.Path)
		}
		content, err := file.Contents.Bytes()
		if err != nil {
			return nil, fmt.Errorf("file %s: %w", file.Path, err)
		}
		mode := fs.FileMode(0o644)
		if file.Mode != nil {
			mode = fs.FileMode(*file.Mode).Perm()
		}
		entries[strings.TrimPrefix(path.Clean(file.Path), "/")] = entry{content, mode}
	}
	for _, unit := range c.Systemd.Units {
		if unit.Contents != "" {
			entries[path.Join(unitDir, unit.Name)] = entry{[]byte(unit.Contents), 0o644}
		}
		for _, dropin := range unit.Dropins {
			entries[path.Join(unitDir, unit.Name+".d", dropin.Name)] = entry{[]byte(dropin.Contents), 0o644}
		}
	}
	return entries, nil
}

// Apply writes the config to a disk, and removes what only the previous config had.
func (c Config) Apply(disk *os.Root, previous Config) error {
	entries, err := c.entries()
	if err != nil {
		return err
	}
	if err := c.checkOwners(disk); err != nil {
		return err
	}
	stale, err := previous.entries()
	if err != nil {
		return err
	}
	for name := range stale {
		if _, kept := entries[name]; !kept {
			err = errors.Join(err, disk.RemoveAll(name))
		}
	}
	for _, unit := range previous.Systemd.Units {
		if unit.Enabled != nil {
			err = errors.Join(err, disk.RemoveAll(path.Join(wantsDir, unit.Name)))
		}
	}
	for name, e := range entries {
		err = errors.Join(err, disk.MkdirAll(path.Dir(name), 0o755), disk.WriteFile(name, e.content, e.mode), disk.Chmod(name, e.mode))
	}
	for _, unit := range c.Systemd.Units {
		if unit.Enabled == nil {
			continue
		}
		link := path.Join(wantsDir, unit.Name)
		err = errors.Join(err, disk.RemoveAll(link))
		if *unit.Enabled {
			err = errors.Join(err, disk.MkdirAll(wantsDir, 0o755), disk.Symlink(path.Join("/", unitDir, unit.Name), link))
		}
	}
	return err
}

// checkOwners fails, as the daemon does, on a file whose owner the host does not know.
func (c Config) checkOwners(disk *os.Root) error {
	for _, file := range c.Storage.Files {
		if file.User.Name == "" {
			continue
		}
		users, err := disk.ReadFile("etc/passwd")
		if err != nil {
			return err
		}
		if !strings.Contains("\n"+string(users), "\n"+file.User.Name+":") {
			return fmt.Errorf("failed to retrieve file ownership for file %q: unknown user %s", file.Path, file.User.Name)
		}
	}
	return nil
}

// Validate reports a file on the disk that differs from the config.
func (c Config) Validate(disk *os.Root) error {
	entries, err := c.entries()
	if err != nil {
		return err
	}
	for name, e := range entries {
		content, err := disk.ReadFile(name)
		if err != nil {
			return fmt.Errorf("could not stat file %q: %w", "/"+name, err)
		}
		if !bytes.Equal(content, e.content) {
			return fmt.Errorf("content mismatch for file %q", "/"+name)
		}
	}
	return nil
}

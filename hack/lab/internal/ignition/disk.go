package ignition

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"
)

const (
	unitDir  = "etc/systemd/system"
	wantsDir = unitDir + "/multi-user.target.wants"
)

type entry struct {
	content     []byte
	mode        fs.FileMode
	user, group Owner
	// masks is true for a link to the null device, which has none of the rest.
	masks bool
}

// entries returns every file that the config writes, by its path from the root. A unit or a drop-in without contents has none.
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
		mode := fs.FileMode(ptr.Deref(file.Mode, 0o644)).Perm()
		entries[strings.TrimPrefix(path.Clean(file.Path), "/")] = entry{content: content, mode: mode, user: file.User, group: file.Group}
	}
	for _, unit := range c.Systemd.Units {
		if masks := ptr.Deref(unit.Mask, false); masks || unit.Contents != "" {
			entries[path.Join(unitDir, unit.Name)] = entry{content: []byte(unit.Contents), mode: 0o644, masks: masks}
		}
		for _, dropin := range unit.Dropins {
			if dropin.Contents != "" {
				entries[path.Join(unitDir, unit.Name+".d", dropin.Name)] = entry{content: []byte(dropin.Contents), mode: 0o644}
			}
		}
	}
	return entries, nil
}

// Apply is Write and Prune for a host whose systemd cannot be asked. It enables a unit by the link that most units ask for.
func (c Config) Apply(disk *os.Root, previous Config) error {
	err := errors.Join(c.Write(disk), c.Prune(disk, previous))
	for _, unit := range slices.Concat(previous.Systemd.Units, c.Systemd.Units) {
		if unit.Enabled != nil {
			err = errors.Join(err, disk.RemoveAll(path.Join(wantsDir, unit.Name)))
		}
	}
	for _, unit := range c.Systemd.Units {
		if ptr.Deref(unit.Enabled, false) {
			link := path.Join(wantsDir, unit.Name)
			err = errors.Join(err, disk.MkdirAll(wantsDir, 0o755), disk.Symlink(path.Join("/", unitDir, unit.Name), link))
		}
	}
	return err
}

// Write puts the config's files and units on a disk. It stops at the first that fails.
func (c Config) Write(disk *os.Root) error {
	entries, err := c.entries()
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := entries[name].write(disk, name); err != nil {
			return err
		}
	}
	return nil
}

// write replaces a file at one stroke, and so does not follow a mask's link.
func (e entry) write(disk *os.Root, name string) error {
	user, userErr := e.user.resolve(disk, "user", "etc/passwd")
	group, groupErr := e.group.resolve(disk, "group", "etc/group")
	if err := errors.Join(userErr, groupErr); err != nil {
		return fmt.Errorf("failed to retrieve file ownership for file %q: %w", "/"+name, err)
	}
	if err := disk.MkdirAll(path.Dir(name), 0o755); err != nil {
		return fmt.Errorf("failed to create directory %q: %w", "/"+path.Dir(name), err)
	}
	draft := path.Join(path.Dir(name), "."+path.Base(name)+".new")
	var err error
	if e.masks {
		err = disk.Symlink(os.DevNull, draft)
	} else {
		err = errors.Join(disk.WriteFile(draft, e.content, e.mode), disk.Chmod(draft, e.mode), disk.Chown(draft, user, group))
	}
	if err == nil {
		err = disk.Rename(draft, name)
	}
	return errors.Join(err, disk.RemoveAll(draft))
}

// resolve returns the owner's ID from the host's list of that kind, or -1 to keep the writer's own.
func (o Owner) resolve(disk *os.Root, kind, list string) (int, error) {
	if o.ID != nil || o.Name == "" {
		return ptr.Deref(o.ID, -1), nil
	}
	known, err := disk.ReadFile(list)
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(known)) {
		if fields := strings.Split(line, ":"); len(fields) > 3 && fields[0] == o.Name {
			return strconv.Atoi(fields[2])
		}
	}
	return 0, fmt.Errorf("unknown %s %s", kind, o.Name)
}

// Prune removes what only the previous config had. Where the operating system has a default for a file, that comes back.
func (c Config) Prune(disk *os.Root, previous Config) error {
	entries, err := c.entries()
	if err != nil {
		return err
	}
	stale, err := previous.entries()
	for name := range stale {
		if _, kept := entries[name]; kept {
			continue
		}
		if original, missing := disk.ReadFile(path.Join("usr", name)); missing == nil && strings.HasPrefix(name, "etc/") {
			err = errors.Join(err, entry{content: original, mode: 0o644}.write(disk, name))
		} else if removeErr := disk.Remove(name); removeErr != nil && !errors.Is(removeErr, fs.ErrNotExist) {
			err = errors.Join(err, fmt.Errorf("unable to delete /%s: %w", name, removeErr))
		}
	}
	return err
}

// Validate reports a file on the disk that differs from the config.
func (c Config) Validate(disk *os.Root) error {
	entries, err := c.entries()
	if err != nil {
		return err
	}
	for name, e := range entries {
		if e.masks {
			// As in the original, the mask of a unit without contents is taken on trust.
			if link, _ := disk.Readlink(name); link != os.DevNull && len(e.content) > 0 {
				return fmt.Errorf("state validation: invalid unit masked setting. path: %q", "/"+name)
			}
			continue
		}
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

// Package cgroup names, makes room for and removes the control groups in which runc puts a lab's hosts.
package cgroup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const mount = "/sys/fs/cgroup"

// Group is a control group in every hierarchy.
type Group struct {
	// Path is what runc is given.
	Path string
	// Dirs are the directories that runc may create for it.
	Dirs []string
}

// New names a group, and makes room for runc to create it.
func New(ctx context.Context, name string) (Group, error) {
	if _, err := os.Stat(mount + "/cgroup.controllers"); err == nil {
		if err := vacateRoot(ctx); err != nil {
			return Group{}, fmt.Errorf("making room for the lab among this container's control groups (it must be privileged): %w", err)
		}
		// Version 2 gives no controllers to the children of a group that has processes, as ours does.
		return Group{Path: "/" + name, Dirs: []string{filepath.Join(mount, name)}}, nil
	}
	own, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return Group{}, fmt.Errorf("finding this process's control groups: %w", err)
	}
	return below(string(own), name), nil
}

// below names a version 1 group under the caller's own, whose limits then cover it.
func below(procCgroup, name string) Group {
	group := Group{Path: name}
	for line := range strings.Lines(procCgroup) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		hierarchy := strings.TrimPrefix(fields[1], "name=")
		if hierarchy == "" {
			hierarchy = "unified"
		}
		group.Dirs = append(group.Dirs, filepath.Join(mount, hierarchy, fields[2], name))
	}
	return group
}

// Child names a group inside this one.
func (g Group) Child(name string) Group {
	child := Group{Path: filepath.Join(g.Path, name)}
	for _, dir := range g.Dirs {
		child.Dirs = append(child.Dirs, filepath.Join(dir, name))
	}
	return child
}

// Thaw lets killed processes die: version 1 holds a frozen one for good.
func (g Group) Thaw() {
	for _, dir := range g.tree() {
		if state, err := os.OpenFile(filepath.Join(dir, "freezer.state"), os.O_WRONLY, 0); err == nil {
			_, _ = state.WriteString("THAWED") // it fails only if the group has just gone
			state.Close()
		}
	}
}

// Remove removes the group and all inside it. It fails while any holds a process.
func (g Group) Remove() error {
	for _, dir := range slices.Backward(g.tree()) {
		if err := os.Remove(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("removing a control group: %w", err)
		}
	}
	return nil
}

// tree lists the directories that exist, parents first.
func (g Group) tree() []string {
	var dirs []string
	for _, top := range g.Dirs {
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return nil
		})
	}
	return dirs
}

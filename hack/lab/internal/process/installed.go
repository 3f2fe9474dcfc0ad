package process

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// Installed is a copy of a program at a fixed path, for which another build can be put in.
type Installed struct {
	Path string
	from string
}

// Take copies a build to the path, unless it is there. It reports whether it has, in which case
// whatever runs the old copy must be restarted.
func (i *Installed) Take(build string) (bool, error) {
	if i.from == build {
		return false, nil
	}
	if err := CopyProgram(build, i.Path); err != nil {
		return false, fmt.Errorf("installing %s: %w", filepath.Base(build), err)
	}
	i.from = build
	return true, nil
}

// CopyProgram puts a copy of a program in place by a rename, so a process may be running the one before.
func CopyProgram(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	// Holding ForkLock keeps the descriptor out of any child, in which it would make the copy "busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	copied, err := os.OpenFile(to+".new", os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	if err := errors.Join(err, copied.Close()); err != nil {
		return err
	}
	return os.Rename(copied.Name(), to)
}

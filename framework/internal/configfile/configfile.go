// Package configfile reads the MachineConfigs, KubeletConfigs and ContainerRuntimeConfigs of a bug report, as people paste them.
//
// Such a file is full of secrets, so no error of this package quotes a value from it other than a name or a path.
package configfile

import (
	"cmp"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/internal/userfile"
)

const (
	// mostMiB leaves room in a rendered config, which must fit into etcd's 1.5 MiB with all of the worker pool's.
	mostMiB = 1
	// mostOfAKind is how many KubeletConfigs or ContainerRuntimeConfigs the operator takes for one pool.
	// mostObjects keeps the order of the pool's copies, whose names have two digits for it.
	mostOfAKind, mostObjects = 10, 50
)

// File is the value of the flag --config. Its zero value is no file.
type File struct {
	path string
	// Objects are in the order in which the operator would merge them. Each has only its name and its spec.
	Objects []state.Object
	// Names has the kind and the name of each.
	Names []string
	// Notes say what was left out or replaced.
	Notes []string
	// Digest is the same for two files that give a worker the same config, however they are written.
	Digest string
	// Secrets are the texts that must not appear in any output, should the cluster quote them.
	Secrets []string
}

// Set reads the file, and refuses one that is wrong or that could harm more than one worker.
func (f *File) Set(path string) error {
	data, err := userfile.Read(path, mostMiB)
	if err != nil {
		return err
	}
	read, err := Parse(data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	read.path = path
	*f = read
	return nil
}

func (f *File) String() string { return f.path }

// Type names the value in a command's help.
func (*File) Type() string { return "FILE" }

// Parse is [File.Set] for a file's content.
func Parse(data []byte) (File, error) {
	var f File
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return f, fmt.Errorf("decoding its text: %w", err)
	}
	documents, err := documentsOf(string(data))
	if err != nil {
		return f, err
	}
	var configs []config
	for _, each := range documents {
		found, err := f.configsIn(each)
		if err != nil {
			return f, fmt.Errorf("the document at line %d: %w", each.line, err)
		}
		configs = append(configs, found...)
	}
	if configs, err = f.inOrder(configs); err != nil {
		return f, err
	}
	if f.Digest, err = digestOf(configs); err != nil {
		return f, err
	}
	if err := f.makeSafe(configs); err != nil {
		return f, err
	}
	for _, each := range configs {
		f.Objects, f.Names = append(f.Objects, each.object), append(f.Names, each.String())
	}
	return f, nil
}

func (f *File) note(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}

// inOrder sorts MachineConfigs by name, as the operator does. The other kinds take effect in the order of their making.
// A report often has one config twice, for the masters and for the workers, and a pool that had both would get each kernel argument twice.
func (f *File) inOrder(all []config) (kept []config, _ error) {
	slices.SortStableFunc(all, func(a, b config) int {
		if a.kind == machineConfigKind && b.kind == machineConfigKind {
			return strings.Compare(a.object.GetName(), b.object.GetName())
		}
		return cmp.Compare(slices.Index(kinds, a.kind), slices.Index(kinds, b.kind))
	})
	counts := map[string]int{}
	for _, each := range all {
		same := slices.IndexFunc(kept, func(earlier config) bool { return earlier.kind == each.kind && earlier.spec == each.spec })
		switch {
		case same >= 0:
			f.note("%s is left out, as %s has the same spec", each, kept[same])
			continue
		case slices.ContainsFunc(kept, func(earlier config) bool { return earlier.String() == each.String() }):
			return nil, fmt.Errorf("it has two versions of %s: keep the one to test", each)
		}
		kept = append(kept, each)
		counts[each.kind]++
		if len(kept) > mostObjects {
			return nil, fmt.Errorf("it has more than %d configs", mostObjects)
		}
		if each.kind != machineConfigKind && counts[each.kind] > mostOfAKind {
			return nil, fmt.Errorf("it has more than %d of kind %s, which is all that a pool can take", mostOfAKind, each.kind)
		}
	}
	if len(kept) == 0 {
		return nil, errors.New("it holds no MachineConfig, KubeletConfig or ContainerRuntimeConfig")
	}
	return kept, nil
}

// digestOf is slow to compute on purpose. It goes into the results, whose reader may know all of the file but a password.
func digestOf(configs []config) (string, error) {
	const rounds, size = 200_000, 16
	var specs []string
	for _, each := range configs {
		specs = append(specs, each.kind, each.spec)
	}
	text, _ := json.Marshal(specs) // Strings always marshal.
	key, err := pbkdf2.Key(sha256.New, string(text), []byte("nodelife config-from-file"), rounds, size)
	if err != nil {
		return "", fmt.Errorf("computing its digest: %w", err)
	}
	return hex.EncodeToString(key), nil
}

package userfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// LoadArtifact decodes the file of that name in a run's artifact directory. The user may also have named the file itself.
// Decode is given UTF-8, and every error names the file.
func LoadArtifact[T any](dirOrFile, name string, mostMiB int64, decode func([]byte) (*T, error)) (*T, error) {
	path := dirOrFile
	if info, err := os.Stat(dirOrFile); err == nil && info.IsDir() {
		path = filepath.Join(dirOrFile, name)
	}
	data, err := Read(path, mostMiB)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w: name the --artifact-dir of a run, or its %s", path, fs.ErrNotExist, name)
	}
	if err != nil {
		return nil, err // It names the file.
	}
	// Windows editors add a byte order mark, and PowerShell's redirection writes UTF-16.
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, fmt.Errorf("%s: decoding the text: %w", path, err)
	}
	artifact, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return artifact, nil
}

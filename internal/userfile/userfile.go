// Package userfile bounds the memory that a file of the user's can take. The wrong file, such as a must-gather, is an easy slip.
package userfile

import (
	"fmt"
	"io"
	"os"
)

// SettingsMiB is far above the size of any file of settings, such as hosts, credentials or certificate authorities.
const SettingsMiB = 4

// Read returns the content of a file or a pipe, and refuses one that is larger than mostMiB.
func Read(path string, mostMiB int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	most := mostMiB << 20
	if info.Size() > most {
		return nil, &TooLargeError{path, mostMiB}
	}
	// A pipe or a device declares no size.
	data, err := io.ReadAll(io.LimitReader(file, most+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > most {
		return nil, &TooLargeError{path, mostMiB}
	}
	return data, nil
}

// TooLargeError is the refusal of a file for its size.
type TooLargeError struct {
	Path    string
	MostMiB int64
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("%s: it is larger than the %d MiB that such a file may be", e.Path, e.MostMiB)
}

package prove

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// KeepRecordings gzips the recording of each proof that holds into a directory, under the names of its fault and its lab.
func KeepRecordings(dir string, results []Result) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, r := range results {
		if !r.Holds {
			continue
		}
		from, to := filepath.Join(r.Faulty.Artifacts, "recording.json"), filepath.Join(dir, r.Fault+"_"+r.lab()+".json.gz")
		if err := compress(from, to); err != nil {
			return fmt.Errorf("keeping the recording of %s: %w", r.Fault, err)
		}
	}
	return nil
}

func compress(from, to string) error {
	plain, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err = writer.Write(plain)
	if err := errors.Join(err, writer.Close()); err != nil {
		return err
	}
	return os.WriteFile(to, packed.Bytes(), 0o644)
}

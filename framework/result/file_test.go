package result_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/nodelife/nodelife/framework/result"
)

// schema1 uses every field of schema 1. Never edit it: people keep results like it.
const schema1 = "testdata/schema-1.json"

func readSchema1(t *testing.T) []byte {
	t.Helper()
	data, err := os.ReadFile(schema1)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func loadBytes(t *testing.T, data []byte) (*result.Run, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, result.FileName), data, 0o600); err != nil {
		t.Fatal(err)
	}
	return result.Load(dir)
}

func TestLoadKeepsEveryFieldOfSchema1(t *testing.T) {
	run, err := result.Load(schema1)
	if err != nil {
		t.Fatal(err)
	}
	again, err := json.Marshal(run)
	if err != nil {
		t.Fatal(err)
	}
	var stored, loaded any
	if err := errors.Join(json.Unmarshal(readSchema1(t), &stored), json.Unmarshal(again, &loaded)); err != nil {
		t.Fatal(err)
	}
	if !survives(stored, loaded) {
		t.Errorf("a field of schema 1 was lost or changed:\n%s", again)
	}
}

// survives reports whether loaded holds all of stored. It may hold more.
func survives(stored, loaded any) bool {
	switch stored := stored.(type) {
	case map[string]any:
		fields, _ := loaded.(map[string]any)
		for key, value := range stored {
			if !survives(value, fields[key]) {
				return false
			}
		}
		return true
	case []any:
		items, _ := loaded.([]any)
		for i, value := range stored {
			if i >= len(items) || !survives(value, items[i]) {
				return false
			}
		}
		return true
	default:
		return stored == loaded
	}
}

func TestLoadReadsTheFileAsOtherToolsSaveIt(t *testing.T) {
	plain := readSchema1(t)
	utf16 := func(order unicode.Endianness) []byte {
		data, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(plain)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	want, err := result.Load(schema1)
	if err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{
		"BOM":           append([]byte("\ufeff"), plain...),
		"CRLF":          bytes.ReplaceAll(plain, []byte("\n"), []byte("\r\n")),
		"UTF-16LE":      utf16(unicode.LittleEndian),
		"UTF-16BE":      utf16(unicode.BigEndian),
		"unknown field": bytes.Replace(plain, []byte("{"), []byte(`{"added": [1],`), 1),
	} {
		if got, err := loadBytes(t, data); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestLoadSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "is empty",
		" \n":                                 "is empty",
		"\n<html>Sign in</html>":              "line 2 is not JSON",
		`[1]`:                                 "not a nodelife result",
		`null`:                                "not a nodelife result",
		`{"kind": "Node"}`:                    "not a nodelife result",
		`{"schema": 1, "findings": []}`:       "not the result of a run",
		`{"schema": 2, "verdict": {"a": 1}}`:  "newer nodelife (schema 2",
		`{"schema": 1, "verdict": "fine"}`:    `unknown verdict "fine"`,
		`{"schema": 1, "verdict": 1}`:         "damaged result",
		`{"schema": 1, "verdict": "passed"}x`: "text follows",
		`{"schema": 1, "verdict": "passed", "scenarios": [{"id": "a"}]}`: `scenario "a" has the unknown result`,
	} {
		_, err := loadBytes(t, []byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), result.FileName) {
			t.Errorf("%q: got %v, want the file's name and %q", text, err, want)
		}
	}
}

func TestLoadRecognisesTruncationAnywhere(t *testing.T) {
	whole := bytes.TrimSpace(readSchema1(t))
	for n := 1; n < len(whole); n += 13 {
		if _, err := loadBytes(t, whole[:n]); err == nil || !strings.Contains(err.Error(), "file is truncated") {
			t.Fatalf("cut at %d: got %v", n, err)
		}
	}
}

func TestLoadOfAMissingResult(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{dir, filepath.Join(dir, "absent")} {
		if _, err := result.Load(path); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "--artifact-dir") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestLoadRefusesAHugeFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "must-gather.tar")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 9<<30)); err != nil {
		t.Fatal(err)
	}
	if _, err := result.Load(path); err == nil || !strings.Contains(err.Error(), "must-gather.tar: it is larger than the 64 MiB") {
		t.Errorf("got %v", err)
	}
}

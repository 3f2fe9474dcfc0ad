// Package specpatch reads a user's merge patch, and applies it to the provider spec of a MachineSet's clone.
package specpatch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"

	configv1 "github.com/openshift/api/config/v1"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	k8syaml "sigs.k8s.io/yaml"

	"github.com/nodelife/nodelife/internal/userfile"
)

// mostBytes is some twenty times the size of a whole provider spec.
const mostBytes = 64 << 10

// Patch is a JSON merge patch (RFC 7386). It is a flag's value, and its zero value changes nothing.
type Patch struct {
	path string
	// JSON is the patch on one line, or "".
	JSON string
}

// Set reads the patch from a file of YAML or JSON.
func (p *Patch) Set(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), mostBytes+1))
	if err == nil {
		data, err = parse(data)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	*p = Patch{path, string(data)}
	return nil
}

func (p *Patch) String() string { return p.path }

// Type names the value in a command's help.
func (*Patch) Type() string { return "FILE" }

func parse(data []byte) ([]byte, error) {
	if len(data) > mostBytes {
		return nil, fmt.Errorf("it is larger than %d KiB", mostBytes>>10)
	}
	if err := userfile.CheckAliases(data); err != nil {
		return nil, err
	}
	// The conversion below would drop all documents but the first.
	documents := yaml.NewDecoder(bytes.NewReader(data))
	for count := 0; ; count++ {
		var document any
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		} else if count > 0 && document != nil {
			return nil, errors.New("it holds several documents, and a patch is one")
		}
	}
	data, err := k8syaml.YAMLToJSONStrict(data)
	if err != nil {
		return nil, err
	}
	var fields map[string]any
	if json.Unmarshal(data, &fields) != nil {
		return nil, errors.New("it is no merge patch, which is a map such as `instanceType: m6i.2xlarge`")
	}
	if len(fields) == 0 {
		return nil, errors.New("it changes nothing")
	}
	return data, nil
}

// Apply returns a provider spec with the patch applied. The Machine API ignores a key that it does not know,
// so a misspelt one would test the wrong worker. Apply refuses it, on a platform that it [Knows].
func (p Patch) Apply(platform configv1.PlatformType, spec []byte) ([]byte, error) {
	if p.JSON == "" {
		return spec, nil
	}
	patched, err := jsonpatch.MergePatch(spec, []byte(p.JSON))
	if err == nil && Knows(platform) {
		err = p.check(specTypes[platform], spec, patched)
	}
	if err != nil {
		return nil, fmt.Errorf("--provider-spec-patch does not fit a provider spec on %s: %w", platform, err)
	}
	return patched, nil
}

func (p Patch) check(specType reflect.Type, spec, patched []byte) error {
	var patch, existing any
	if err := errors.Join(json.Unmarshal([]byte(p.JSON), &patch), json.Unmarshal(spec, &existing)); err != nil {
		return err
	}
	if err := checkKeys("", patch, existing, specType); err != nil {
		return err
	}
	err := json.Unmarshal(patched, reflect.New(specType).Interface())
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s takes a value of type %s, and the patch gives it a %s", wrong.Field, wrong.Type, wrong.Value)
	}
	return err
}

// WhyUnchecked says why the patch's keys could not be checked on a platform, or returns "".
func (p *Patch) WhyUnchecked(platform configv1.PlatformType) string {
	if p.JSON == "" || Knows(platform) {
		return ""
	}
	return fmt.Sprintf("nodelife does not know the provider spec of %s, and the Machine API ignores a key that is misspelt", platform)
}

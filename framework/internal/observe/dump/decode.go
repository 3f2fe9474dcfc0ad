package dump

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/nodelife/nodelife/framework/state"
)

// decoded is what one file holds of the resource that its name promises.
type decoded struct {
	objects []state.Object
	// answered is true when the file speaks of the resource at all, if only by an empty list.
	answered bool
}

// header is what is needed to tell an object from a list, and ours from a namesake.
type header struct {
	metav1.TypeMeta `json:",inline"`
	Items           []json.RawMessage `json:"items"`
}

// decode reads YAML or JSON: single objects or lists, one document or several, in UTF-8 or, with a byte-order mark, UTF-16.
func decode(data []byte, r *resource) (found decoded, err error) {
	if data, err = toUTF8(data); err != nil {
		return found, err
	}
	next := documents(data)
	for {
		document, err := next()
		if errors.Is(err, io.EOF) {
			return found, nil
		}
		if err == nil && string(document) != "null" {
			err = found.add(document, r, false)
		}
		if err != nil {
			return decoded{}, err
		}
	}
}

func toUTF8(data []byte) ([]byte, error) {
	if len(data) == 0 || data[0] < 0xef {
		return data, nil
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

// documents returns a function that gives each document as JSON, and then io.EOF.
func documents(data []byte) func() (json.RawMessage, error) {
	if utilyaml.IsJSONBuffer(data) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		return func() (document json.RawMessage, err error) {
			err = decoder.Decode(&document)
			return document, err
		}
	}
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data)))
	return func() (json.RawMessage, error) {
		document, err := reader.Read()
		if err != nil {
			return nil, err
		}
		return toJSON(document)
	}
}

func (d *decoded) add(document json.RawMessage, r *resource, inList bool) error {
	var head header
	if err := json.Unmarshal(document, &head); err != nil {
		return errors.New("it holds something other than API objects")
	}
	group := head.GroupVersionKind().Group
	ours := group == r.group && head.Kind == r.kind
	switch {
	case !inList && (head.Kind == "List" || (group == r.group && head.Kind == r.kind+"List")):
		d.answered = d.answered || len(head.Items) == 0
		for _, item := range head.Items {
			if err := d.add(item, r, true); err != nil {
				return err
			}
		}
		return nil
	case head.Kind == "" && !inList: // The API leaves the kind out of the items of a typed list.
		return errors.New("it holds an object without a kind, as a file that was cut short does")
	case head.Kind != "" && !ours:
		return nil
	}
	object, err := r.decode(document)
	if err != nil {
		return err
	}
	d.answered = true
	if namespace := object.GetNamespace(); namespace == "" || namespace == r.namespace {
		d.objects = append(d.objects, object)
	}
	return nil
}

// decode uses today's types for every version: what the stages read has kept its place since OpenShift 4.1.
func (r *resource) decode(document json.RawMessage) (state.Object, error) {
	object := r.empty()
	if err := json.Unmarshal(document, object); err != nil {
		return nil, fmt.Errorf("it holds a malformed %s: %s", r.kind, strings.TrimPrefix(err.Error(), "json: "))
	}
	// YAML that is cut short may still parse.
	if object.GetName() == "" {
		return nil, fmt.Errorf("it holds a %s without a name, as a file that was cut short does", r.kind)
	}
	if node, ok := object.(*corev1.Node); ok && node.Status.Size() == (&corev1.NodeStatus{}).Size() {
		return nil, errors.New("it holds a Node without a status, as a file that was cut short does")
	}
	return object, nil
}

package dump

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
	"github.com/nodelife/nodelife/framework/state"
)

// item is one object, reduced.
type item struct {
	kind                      *snapshot.Kind
	namespace, name, revision string
	// written is the latest time in it that is by the control plane's clock.
	written time.Time
	add     func(*snapshot.Snapshot)
}

// decoded is what one file holds.
type decoded struct {
	place place
	items []item
	// answered holds the kinds that the file lists, even if a list is empty.
	answered []*snapshot.Kind
	// foreign counts the objects that are of no kind that is read, and foreignKind is the first one's.
	foreign     int
	foreignKind string
}

// A file whose path does not say what it holds is abandoned if this much of it has no object that an audit reads.
// Beside a must-gather's objects lie audit logs and metrics of gigabytes, in JSON too.
const (
	patienceBytes     = 8 << 20
	patienceDocuments = 100
)

var errForeign = errors.New("it holds nothing that an audit reads")

// asText converts UTF-16, which has a byte-order mark, and drops the mark of UTF-8.
func asText(source io.Reader) io.Reader {
	return transform.NewReader(source, unicode.BOMOverride(transform.Nop))
}

// decode reads YAML or JSON: single objects or lists, in one document or several.
func decode(source io.Reader, at place) (*decoded, error) {
	d := &decoded{place: at}
	text := &counter{from: asText(source), check: func(read int64) error {
		if at.flat && len(d.answered) == 0 && read > patienceBytes {
			return errForeign
		}
		return nil
	}}
	err := documents{object: d.object, list: d.list}.read(bufio.NewReaderSize(text, 2*sniffed))
	return d, err
}

func (d *decoded) answer(kind *snapshot.Kind) {
	if kind != nil && !slices.Contains(d.answered, kind) {
		d.answered = append(d.answered, kind)
	}
}

func (d *decoded) list(fields map[string]json.RawMessage, items int) error {
	var head metav1.TypeMeta
	// Either field may be missing.
	_ = json.Unmarshal(fields["kind"], &head.Kind)
	_ = json.Unmarshal(fields["apiVersion"], &head.APIVersion)
	switch {
	case head.Kind == "" && head.APIVersion != "": // oc writes the kind after the items.
		return errors.New("it holds a list without a kind, as a file that was cut short does")
	case items > 0:
	case head.Kind == "List" || head.Kind == "":
		d.answer(d.place.kind)
	default:
		head.Kind = strings.TrimSuffix(head.Kind, "List")
		d.answer(snapshot.KindOf(head.GroupVersionKind().GroupKind()))
	}
	return nil
}

func (d *decoded) object(document json.RawMessage, inList bool) error {
	var head metav1.TypeMeta
	if json.Unmarshal(document, &head) != nil {
		head = metav1.TypeMeta{}
	}
	kind := snapshot.KindOf(head.GroupVersionKind().GroupKind())
	if head.Kind == "" {
		kind = d.recognise(document, inList)
	}
	switch {
	case kind != nil && kind.OnlyName != "" && nameIn(document) != kind.OnlyName:
		if d.place.kind == kind {
			d.answer(kind) // The file would hold the one that counts, if that existed.
		}
	case kind != nil:
		return d.take(kind, document)
	case head.Kind == "" && !inList && (head.APIVersion != "" || !d.place.flat):
		return errors.New("it holds an object without a kind, as a file that was cut short does")
	}
	// Passing over a mistyped kind would pass over a node's trouble.
	if like := d.recognise(document, false); like != nil && isJudged(like) && like.Group == head.GroupVersionKind().Group {
		d.answer(like)
		return fmt.Errorf("it holds an object with the fields of a %s and the kind %q", like.Kind, head.Kind)
	}
	d.foreign++
	if d.foreignKind == "" {
		d.foreignKind = head.Kind
	}
	if !inList && d.foreign > patienceDocuments && len(d.answered) == 0 {
		return errForeign
	}
	return nil
}

// nameIn returns an object's name, or "" if it has none.
func nameIn(document json.RawMessage) string {
	var object struct{ Metadata struct{ Name string } }
	_ = json.Unmarshal(document, &object) // What is malformed has no name.
	return object.Metadata.Name
}

// recognise tells an object's kind by its fields.
// The API leaves the kind out of the items of a typed list, and an Insights archive leaves it out of every object.
func (d *decoded) recognise(document json.RawMessage, inList bool) *snapshot.Kind {
	var fields map[string]any
	if json.Unmarshal(document, &fields) != nil {
		return nil
	}
	has := func(path string) bool {
		_, found, _ := unstructured.NestedFieldNoCopy(fields, strings.Split(path, ".")...)
		return found
	}
	if !has("metadata.name") {
		return nil
	}
	if i := slices.IndexFunc(snapshot.Kinds, func(kind *snapshot.Kind) bool { return slices.ContainsFunc(kind.Marks, has) }); i >= 0 {
		return snapshot.Kinds[i]
	}
	if inList && d.place.kind != nil && !d.place.kind.Untyped {
		return d.place.kind
	}
	return nil
}

// take uses today's types for every version: what the stages read has kept its place since OpenShift 4.1.
func (d *decoded) take(kind *snapshot.Kind, document json.RawMessage) error {
	object, err := unmarshal(kind, document)
	if err != nil {
		d.answer(kind)
		return fmt.Errorf("it holds a malformed %s: %s", kind.Kind, strings.TrimPrefix(err.Error(), "json: "))
	}
	// YAML that is cut short may still parse.
	if object.GetName() == "" {
		return fmt.Errorf("it holds a %s without a name, as a file that was cut short does", kind.Kind)
	}
	// A manifest that lies among the saved objects says what somebody wanted, and not what is.
	isWritten := kind.Use == snapshot.Judged || kind.Namespace != "" || kind.Untyped
	if d.place.flat && isWritten && object.GetCreationTimestamp().Time.IsZero() {
		d.foreign++
		return nil
	}
	if namespace := object.GetNamespace(); kind.Namespace != "" && namespace != "" && namespace != kind.Namespace {
		if d.place.kind == kind {
			d.answer(kind)
		}
		return nil
	}
	d.answer(kind)
	if node, ok := object.(*corev1.Node); ok && node.Status.Size() == (&corev1.NodeStatus{}).Size() {
		return errors.New("it holds a Node without a status, as a file that was cut short does")
	}
	if found := newItem(kind, object); found.add != nil {
		d.items = append(d.items, found)
	}
	return nil
}

// unmarshal looks for rewritten times only in an object that does not decode as it is, or that has no Go type to refuse them.
func unmarshal(kind *snapshot.Kind, document json.RawMessage) (state.Object, error) {
	if object := kind.Empty(); !kind.Untyped && json.Unmarshal(document, object) == nil {
		return object, nil
	}
	object := kind.Empty()
	return object, json.Unmarshal(withAPITimes(document), object)
}

func newItem(kind *snapshot.Kind, object state.Object) item {
	found := item{kind: kind, name: object.GetName(), revision: object.GetResourceVersion()}
	switch {
	case kind.Use == snapshot.Judged:
		found.written = lastWritten(object)
	case kind.Use == snapshot.Explains, kind.Untyped:
		found.namespace = object.GetNamespace()
	}
	found.add = snapshot.Reduce(object)
	return found
}

// whyNothing says why a file gave nothing to judge.
func (d *decoded) whyNothing(err error) string {
	switch {
	case err != nil:
		return withoutPath(err).Error()
	case len(d.answered) > 0:
		return fmt.Sprintf("it holds %s, and no Node, Machine, CSR or pool", d.answered[0].Name)
	case d.foreignKind != "":
		return fmt.Sprintf("it holds objects of the kind %s, and no Node, Machine, CSR or pool", d.foreignKind)
	case d.foreign > 0:
		return "it holds no object that was read from a cluster"
	}
	return "it holds no objects"
}

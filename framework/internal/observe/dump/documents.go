package dump

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"

	"sigs.k8s.io/yaml"

	"github.com/nodelife/nodelife/internal/userfile"
)

// documents hands on the objects of a file one at a time, so that a list of any length takes little memory.
type documents struct {
	// object is called with each document that is no list, and with each item of a list.
	object func(object json.RawMessage, inList bool) error
	// list is called after a list's items, with its other fields and how many items its last piece had.
	list func(fields map[string]json.RawMessage, items int) error
}

var (
	// Either may follow comments. Text that starts otherwise, such as a table or a log, is not parsed.
	startsAsJSON = regexp.MustCompile(`^\s*[{\[]`)
	startsAsYAML = regexp.MustCompile(`^(\s*#.*\n)*\s*(---|%YAML|- |"?(apiVersion|kind|items|metadata|spec|status)"?:)`)

	errNotStructured = errors.New("it is neither YAML nor JSON of API objects: save them with oc get -o yaml or -o json")
)

const sniffed = 4096

func (d documents) read(text *bufio.Reader) error {
	start, err := text.Peek(sniffed)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(bytes.TrimSpace(start)) == 0:
		return errNoContent
	case startsAsJSON.Match(start):
		return d.readJSON(text)
	case startsAsYAML.Match(start):
		return d.readYAML(text)
	}
	return errNotStructured
}

func (d documents) readJSON(text io.Reader) error {
	decoder := json.NewDecoder(text)
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		switch token {
		case json.Delim('['):
			_, err = d.items(decoder)
		case json.Delim('{'):
			err = d.document(decoder)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errors.New("its JSON is cut short")
		}
		if err != nil {
			return err
		}
	}
}

// items reads the rest of an array.
func (d documents) items(decoder *json.Decoder) (n int, err error) {
	for ; decoder.More(); n++ {
		var item json.RawMessage
		if err := decoder.Decode(&item); err != nil {
			return n, err
		}
		if err := d.object(item, true); err != nil {
			return n, err
		}
	}
	_, err = decoder.Token()
	return n, err
}

// document reads the rest of an object, which is a list if it has items.
func (d documents) document(decoder *json.Decoder) error {
	fields, items := map[string]json.RawMessage{}, -1
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		if key == "items" {
			items, err = d.itemsField(decoder)
		} else {
			var value json.RawMessage
			err = decoder.Decode(&value)
			name, _ := key.(string)
			fields[name] = value
		}
		if err != nil {
			return err
		}
	}
	if _, err := decoder.Token(); err != nil {
		return err
	}
	if items >= 0 {
		return d.list(fields, items)
	}
	object, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return d.object(object, false)
}

func (d documents) itemsField(decoder *json.Decoder) (int, error) {
	switch token, err := decoder.Token(); {
	case err != nil, token == nil:
		return 0, err
	case token != json.Delim('['):
		return 0, errors.New("its items are not a list")
	}
	return d.items(decoder)
}

// yamlBatch is how much of a list is parsed at once. The parser needs some 25 times as much memory.
// An alias works only within a batch; oc writes none.
const yamlBatch = 1 << 20

var (
	separator = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)
	itemStart = regexp.MustCompile(`^ *-\s`)
)

func (d documents) readYAML(text *bufio.Reader) error {
	convert := func(piece []byte) error {
		if err := userfile.CheckAliases(piece); err != nil {
			return err
		}
		converted, err := yaml.YAMLToJSON(piece)
		if err != nil {
			return err
		}
		return d.readJSON(bytes.NewReader(converted))
	}
	var document yamlDocument
	for {
		line, readErr := text.ReadBytes('\n')
		var err error
		switch {
		case len(line) > 0 && line[0] != ' ' && separator.Match(line):
			err, document = convert(document.text), yamlDocument{text: line[3:]}
		case len(line) > 0 && line[0] == '%':
		default:
			err = document.add(line, convert)
		}
		switch {
		case err != nil:
			return err
		case errors.Is(readErr, io.EOF):
			return convert(document.text)
		case readErr != nil:
			return readErr
		}
	}
}

// yamlDocument collects a document's lines, and gives up the items of its list in batches.
type yamlDocument struct {
	text []byte
	// otherKey is true while the lines belong to a top-level key other than items.
	otherKey bool
	// dash is how the list's items start, once the first has, and itemsAt is where that is in text.
	dash    []byte
	itemsAt int
}

func (y *yamlDocument) add(line []byte, convert func([]byte) error) error {
	switch {
	case len(line) > 0 && !bytes.ContainsAny(line[:1], " -#\r\n"):
		y.otherKey, y.dash = string(bytes.TrimSpace(line)) != "items:", nil
	case y.otherKey:
	case y.dash == nil && itemStart.Match(line):
		y.dash, y.itemsAt = line[:bytes.IndexByte(line, '-')+1], len(y.text)
	case y.dash != nil && len(y.text) > yamlBatch && bytes.HasPrefix(line, y.dash):
		if err := convert(y.text[y.itemsAt:]); err != nil {
			return err
		}
		y.text = y.text[:y.itemsAt]
	}
	y.text = append(y.text, line...)
	return nil
}

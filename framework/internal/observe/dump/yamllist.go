package dump

import (
	"bytes"
	"encoding/json"

	"sigs.k8s.io/yaml"
)

// toJSON converts a YAML document. The parser needs some 25 times a document's size,
// so a list as oc writes it is converted an item at a time.
func toJSON(document []byte) (json.RawMessage, error) {
	if list, ok := listToJSON(document); ok {
		return list, nil
	}
	return yaml.YAMLToJSON(document)
}

// listToJSON gives up on anything unusual, which the parser then sees whole.
func listToJSON(document []byte) (json.RawMessage, bool) {
	rest, chunks := cutItems(document)
	var list map[string]any
	if len(chunks) == 0 || yaml.Unmarshal(rest, &list) != nil {
		return nil, false
	}
	if placeholder, ok := list["items"]; !ok || placeholder != nil {
		return nil, false
	}
	var items []json.RawMessage
	for _, chunk := range chunks {
		var some []json.RawMessage
		converted, err := yaml.YAMLToJSON(chunk)
		if err != nil || json.Unmarshal(converted, &some) != nil {
			return nil, false
		}
		items = append(items, some...)
	}
	list["items"] = items
	whole, err := json.Marshal(list)
	return whole, err == nil
}

// cutItems returns a document without the unindented entries of its top-level items, and each of those.
func cutItems(document []byte) (rest []byte, chunks [][]byte) {
	var inItems bool
	offset, start := 0, 0
	for line := range bytes.Lines(document) {
		content := bytes.TrimRight(line, "\r\n")
		switch {
		case inItems && bytes.HasPrefix(line, []byte("- ")):
			start, chunks = offset, append(chunks, line)
		case inItems && len(chunks) > 0 && (len(content) == 0 || line[0] == ' '):
			chunks[len(chunks)-1] = document[start : offset+len(line)]
		default:
			rest, inItems = append(rest, line...), string(content) == "items:" && len(chunks) == 0
		}
		offset += len(line)
	}
	return rest, chunks
}

package userfile

import (
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
)

// ErrAliases is the refusal of YAML that would grow far beyond its own size.
var ErrAliases = errors.New("its YAML aliases (*name) expand to far more than its own size: write the values out")

// The expanded text may have mostGrowth times the bytes of the written one, and at most mostAdded more.
const (
	mostGrowth = 50
	mostAdded  = 4 << 20
)

// CheckAliases returns [ErrAliases] for YAML that is not safe to decode. The parsers limit how many values
// aliases may add, but not how long those are. Any other error is the parser's.
func CheckAliases(text []byte) error {
	if !mayHaveAlias(text) {
		return nil
	}
	m := measure{most: min(mostGrowth*len(text), len(text)+mostAdded), anchored: map[*yaml.Node]int{}}
	decoder, total := yaml.NewDecoder(bytes.NewReader(text)), 0
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		total += m.size(&document)
		if total > m.most {
			return ErrAliases
		}
	}
}

// measure adds up the sizes of values without expanding them.
type measure struct {
	most int
	// anchored has the size of each value that an alias can stand for.
	anchored map[*yaml.Node]int
}

// size stops counting just above most, so that nested aliases cannot overflow it.
func (m measure) size(node *yaml.Node) int {
	if node.Kind == yaml.AliasNode {
		size, measured := m.anchored[node.Alias]
		if !measured { // The alias is inside the value that it stands for.
			return m.most + 1
		}
		return size
	}
	size := 1 + len(node.Value)
	for _, child := range node.Content {
		size = min(size+m.size(child), m.most+1)
	}
	if node.Anchor != "" {
		m.anchored[node] = size
	}
	return size
}

// mayHaveAlias spares a dump a second parse: oc writes no alias, though its scripts and addresses hold & and *.
func mayHaveAlias(text []byte) bool {
	if bytes.IndexByte(text, 0) >= 0 { // It is UTF-16, which only the parser reads.
		return true
	}
	anchors := namesAfter('&', text)
	for name := range namesAfter('*', text) {
		if anchors[name] {
			return true
		}
	}
	return false
}

func namesAfter(mark byte, text []byte) map[string]bool {
	names := map[string]bool{}
	for {
		_, rest, found := bytes.Cut(text, []byte{mark})
		if !found {
			return names
		}
		text = bytes.TrimLeft(rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")
		if name := rest[:len(rest)-len(text)]; len(name) > 0 {
			names[string(name)] = true
		}
	}
}

package configfile

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// secrets gathers what the operator, the daemon or systemd could quote of a config: a line of a file, or one word of it.
type secrets struct {
	texts []string
	// public holds the names and paths, which a failure must be able to give.
	public []string
	// size counts the bytes of all the contents.
	size int
}

// shortest keeps ordinary words from being masked wherever they occur.
const shortest = 8

var word = regexp.MustCompile(`[^\s=:,;"'<>()\[\]{}]+`)

func (s *secrets) addText(text string) {
	s.size += len(text)
	if !utf8.ValidString(text) {
		return // A program is not quoted as text.
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		s.texts = append(s.texts, line)
		for _, each := range word.FindAllString(line, -1) {
			// Words such as Degraded, of which reports are made, have no digit.
			if strings.ContainsAny(each, "0123456789") {
				s.texts = append(s.texts, each)
			}
		}
	}
}

// addSource keeps the address of a remote file. A data URL is masked by its shape.
func (s *secrets) addSource(source string) {
	if !strings.HasPrefix(source, "data:") {
		s.texts = append(s.texts, source)
	}
}

func (s *secrets) list() []string {
	slices.Sort(s.texts)
	public := strings.Join(s.public, "\n")
	shown := func(text string) bool { return len(text) < shortest || strings.Contains(public, text) }
	return slices.DeleteFunc(slices.Compact(s.texts), shown)
}

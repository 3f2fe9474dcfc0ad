package configfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	k8syaml "sigs.k8s.io/yaml"

	"github.com/nodelife/nodelife/internal/userfile"
)

// document is one YAML or JSON document of the file, as JSON, with the line at which it starts.
type document struct {
	line int
	json []byte
}

var (
	separator = regexp.MustCompile(`^(---|\.\.\.)\s*(#.*)?$`)
	// wrapping matches what people put around a config: the fences of Markdown and Jira, a shell's prompt, and a here-document.
	// A config's own text is indented further than any of them.
	wrapping = regexp.MustCompile("^( {0,3}(```|~~~)|" + `\{(code|noformat)(:.*)?\}\s*$|\$ |(cat|oc|kubectl) |# cat .*<<|EO[FL]\s*$)`)
	// expanding matches the start of a here-document in which a shell would replace $, ` and \.
	expanding = regexp.MustCompile(`<<-?\s*\w`)
	// ofAnObject tells a config, or a piece of one, from the prose and the logs around it.
	ofAnObject = regexp.MustCompile(`(?m)(^[\s-]*|[{,]\s*)"?(apiVersion|kind|spec|variant)"?\s*:`)
	// indentation, and the space after a key, are no-break spaces in text that was copied from a web page.
	indentation = regexp.MustCompile(`^[ \x{a0}]*(-[ \x{a0}]+)?([\w./-]+:\x{a0})?`)
)

// piece is the text between two separators or wrappings.
type piece struct {
	line    int
	text    strings.Builder
	expands bool
}

func documentsOf(text string) (documents []document, _ error) {
	pieces, wrapped := []*piece{{line: 1}}, false
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
		line = indentation.ReplaceAllStringFunc(line, func(spaces string) string { return strings.ReplaceAll(spaces, "\u00a0", " ") })
		switch last := pieces[len(pieces)-1]; {
		case separator.MatchString(line):
			pieces = append(pieces, &piece{line: i + 2, expands: last.expands})
		case wrapping.MatchString(line):
			pieces, wrapped = append(pieces, &piece{line: i + 2, expands: expanding.MatchString(line)}), true
		default:
			last.text.WriteString(line + "\n")
		}
	}
	for _, each := range pieces {
		text := each.text.String()
		if wrapped && !ofAnObject.MatchString(text) {
			continue
		}
		if each.expands && strings.ContainsAny(text, "$`\\") {
			return nil, fmt.Errorf("a shell would replace the $, ` or \\ in the here-document at line %d: keep only the config",
				each.line)
		}
		data, err := toJSON(text, each.line)
		if err != nil {
			return nil, err
		}
		if string(data) != "null" {
			documents = append(documents, document{each.line, data})
		}
	}
	return documents, nil
}

// toJSON converts as oc does, so that a mode of 0644 is an octal number.
func toJSON(text string, line int) ([]byte, error) {
	if json.Valid([]byte(text)) {
		return []byte(strings.TrimSpace(text)), nil
	}
	err := userfile.CheckAliases([]byte(text))
	if errors.Is(err, userfile.ErrAliases) {
		return nil, err
	}
	// The conversion would drop whatever follows a first document.
	for decoder := yaml.NewDecoder(strings.NewReader(text)); err == nil; {
		err = decoder.Decode(new(yaml.Node))
	}
	if !errors.Is(err, io.EOF) {
		return nil, withoutQuotes(err, line)
	}
	data, err := k8syaml.YAMLToJSONStrict([]byte(text))
	if err != nil {
		return nil, withoutQuotes(err, line)
	}
	return data, nil
}

// parserError takes a parser's message up to where it may start to quote the file.
var parserError = regexp.MustCompile(`line (\d+): ([a-zA-Z ]*)`)

func withoutQuotes(err error, firstLine int) error {
	parts := parserError.FindStringSubmatch(err.Error())
	if parts == nil {
		return fmt.Errorf("the document at line %d is neither YAML nor JSON", firstLine)
	}
	line, _ := strconv.Atoi(parts[1]) // The pattern admits only digits.
	what := strings.TrimSpace(parts[2])
	if strings.Contains(err.Error(), "already set") {
		what = "a key is there twice; is a line of --- missing between two documents?"
	}
	return fmt.Errorf("it is not valid YAML near line %d: %s", firstLine+line-1, what)
}

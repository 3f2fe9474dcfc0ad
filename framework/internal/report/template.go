package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
)

//go:embed summary.css
var styles string

// Template returns an empty page with the functions that every page of the suite's uses, and their style sheet as "styles".
func Template(name string) *template.Template {
	return template.New(name).Funcs(template.FuncMap{
		"styles":  func() template.CSS { return template.CSS(styles) },
		"text":    htmlText,
		"tooltip": tooltip,
		"mark":    mark,
		"short":   short,
		"seconds": Seconds,
		"trial":   Trial,
		"clock":   func(t time.Time) string { return t.UTC().Format(time.TimeOnly) },
		"date":    func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") },
	})
}

// Seconds writes a duration to the precision that a reader wants.
func Seconds(seconds float64) string { return short(duration(seconds)) }

// mark tells outcomes apart without colour.
func mark(o result.Outcome) string {
	return map[result.Outcome]string{
		result.Passed: "✓", result.Failed: "✕", result.Inconclusive: "?", result.Interrupted: "!", result.Skipped: "–",
	}[o]
}

// htmlText escapes text so that it stays text even if its entities are decoded once before it is
// parsed, as they are in Spyglass, which pastes the page into an iframe's srcdoc and escapes only
// quotes. The empty element after each "<" keeps it from opening a tag then.
func htmlText(v any) template.HTML {
	escaped := template.HTMLEscapeString(text.Printable(fmt.Sprint(v)))
	return template.HTML(strings.ReplaceAll(escaped, "&lt;", "&lt;<wbr>"))
}

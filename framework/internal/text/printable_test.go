package text

import "testing"

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"né <b> ✓\n\tx":      "né <b> ✓\n\tx",
		"a\r\nb\rc":          "a\nb\\rc",
		"\x1b[31m\x00\u009b": `\x1b[31m\x00\u009b`,
		"\u202eevil\uffff":   `\u202eevil\uffff`,
		"bad\xff":            "bad\ufffd",
	} {
		if got := Printable(text); got != want || Printable(got) != got {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestLines(t *testing.T) {
	const text = "\nfirst line\n\n  indented\tdetail\n"
	if got := OneLine(text); got != "first line indented detail" {
		t.Errorf("OneLine = %q", got)
	}
	if first, rest := SplitFirstLine(text); first != "first line" || rest != "  indented\tdetail" {
		t.Errorf("Split = %q, %q", first, rest)
	}
}

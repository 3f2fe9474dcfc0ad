package ote

import (
	"encoding/json"
	"fmt"
	"io"
)

// Format is a value of the protocol's -o flag.
type Format string

// The formats. Results cannot be written as Names.
const (
	JSON  Format = "json"
	JSONL Format = "jsonl"
	Names Format = "names"
)

// writeList writes each JSONL line with one call, so that it stays whole when stderr is merged in.
func writeList[T any](w io.Writer, format Format, items []T, name func(T) string) error {
	switch format {
	case JSON:
		return writeIndented(w, append([]T{}, items...))
	case JSONL:
		for _, item := range items {
			if err := encoder(w).Encode(item); err != nil {
				return fmt.Errorf("writing %s: %w", name(item), err)
			}
		}
	case Names:
		for _, item := range items {
			if _, err := fmt.Fprintln(w, name(item)); err != nil {
				return fmt.Errorf("writing %s: %w", name(item), err)
			}
		}
	default:
		return fmt.Errorf("unknown output format %q: use %s, %s or %s", format, JSON, JSONL, Names)
	}
	return nil
}

func writeIndented(w io.Writer, v any) error {
	enc := encoder(w)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}

// encoder leaves the && of CEL expressions readable.
func encoder(w io.Writer) *json.Encoder {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc
}

// Package providerspec reads and edits a Machine's provider spec as JSON, which keeps the fields that our types lack.
package providerspec

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
)

// Nonexistent is well-formed as a name, so that it gets as far as the provider.
const Nonexistent = "nodelife-does-not-exist"

// Set gives a top-level key a value.
func Set(providerSpec []byte, key string, value any) ([]byte, error) {
	var fields map[string]json.RawMessage
	err := json.Unmarshal(providerSpec, &fields)
	if err != nil {
		return nil, fmt.Errorf("reading the provider spec: %w", err)
	}
	if fields == nil {
		return nil, errors.New("the provider spec is empty")
	}
	// Providers decode without regard to case, so a second spelling could overrule ours.
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool { return strings.EqualFold(name, key) })
	if fields[key], err = json.Marshal(value); err != nil {
		return nil, fmt.Errorf("encoding %s: %w", key, err)
	}
	return json.Marshal(fields)
}

// Spoil makes a top-level key name something that does not exist, and returns the key too.
func Spoil(providerSpec []byte, key string) (spoiled []byte, field string, err error) {
	spoiled, err = Set(providerSpec, key, Nonexistent)
	return spoiled, key, err
}

package text

import (
	"encoding/json"
	"slices"
	"strings"
)

// redactedValue has no brackets, so that a label and a selector that hold it are still valid.
const redactedValue = "redacted"

// CleanMetadata returns the value of a label, an annotation or a taint without secrets. Here the name and the value are known
// exactly, so the rules are stricter than for free text: any word of the key counts, and so does any name in a JSON value.
func (r Redactor) CleanMetadata(key, value string) string {
	if isNamedSecret(key, value) {
		return redactedValue
	}
	return r.Clean(value)
}

func isNamedSecret(name string, value any) bool {
	switch typed := value.(type) {
	case nil, bool:
		return false
	case string:
		if typed == "" || typed == "true" || typed == "false" {
			return false
		}
		var nested any
		if strings.ContainsAny(typed, "{[") && json.Unmarshal([]byte(typed), &nested) == nil && isNamedSecret("", nested) {
			return true
		}
	case []any:
		if slices.ContainsFunc(typed, func(item any) bool { return isNamedSecret("", item) }) {
			return true
		}
	case map[string]any:
		if named, ok := typed["name"].(string); ok && isNamedSecret(named, typed["value"]) {
			return true
		}
		for key, item := range typed {
			if isNamedSecret(key, item) {
				return true
			}
		}
	}
	return hasSecretWord(name, value)
}

// hasSecretWord tries the name up to the end of each of its words, as in api-token-prod and secret.example.com/bmc.
func hasSecretWord(name string, value any) bool {
	word, _ := value.(string)
	for end := 1; end <= len(name); end++ {
		if end < len(name) && isAlphanumeric(name[end]) && !isUpper(name[end]) {
			continue
		}
		for _, kind := range []kind{kindOf(name[:end]), kindOf(strings.TrimSuffix(name[:end], "s"))} {
			if kind != ordinary && (kind != vague || isRandom(word) || longHex.MatchString(word)) {
				return true
			}
		}
	}
	return false
}

package text

import (
	"regexp"
	"strings"
	"unicode"
)

// kind is what a name says about its value.
type kind int

const (
	// ordinary names say nothing.
	ordinary kind = iota
	// password values can be anything, even several plain words.
	password
	// token values are one word.
	token
	// header values are a scheme and credentials, or a list of cookies.
	header
	// reference values are either a secret or the name of a Secret.
	reference
	// vague values are secret only if they look random: a taint has a key too.
	vague
)

// endings classify a name, in lower case and without punctuation, by how it ends. So secretName, tokenFile and
// passwordAuthentication are ordinary. The first that fits wins. One with a leading space must be a word of its own.
var endings = []struct {
	kind    kind
	endings []string
}{
	{ordinary, []string{"nopasswd", "publickey", "pubkey", "oldpwd"}},
	{password, []string{
		"password", "passwords", "passwd", "passphrase", "passcode", " pass", " pwd", " pw", " psk", "rootpw", "bindpw", "clientsecret",
	}},
	{header, []string{"authorization", "cookie", "cookies"}},
	{reference, []string{
		"datasecret", "credentialssecret", "credentialsecret", "pullsecret", "tlssecret", "certsecret", "bmcsecret", "configsecret",
		"credential", "credentials", " creds", "userdata",
	}},
	{token, []string{
		"token", "secret", " auth", " sig", "signature", "passwordhash", "passwdhash", "secretid", "secretvalue",
		"apikey", "accesskey", "accesskeyid", "accountkey", "secretkey", "privatekey", "clientkey", "sharedkey", "storagekey",
		"encryptionkey", "signingkey", "masterkey", "authkey", "sessionkey", "subscriptionkey", "tlskey", "keydata",
		"sessionid", "sessid", "soapsession", "cgiticket", "oauthproxy", "secretkeybase", "clientassertion",
		"dockerconfigjson", "dockercfg", "customdata", "ignitionconfigdata", "guestinfometadata",
	}},
	{vague, []string{" key", "session", "ticket", "kubeconfig"}},
}

// encodingSuffixes end names such as PASSWORD_B64 and password2, and do not change what the name is for.
var encodingSuffixes = []string{"base64", "b64", "1", "2"}

func kindOf(name string) kind {
	var buffer [64]byte
	letters, wordStarts := buffer[:0], uint64(0)
	for i := max(0, len(name)-len(buffer)); i < len(name); i++ {
		c := name[i]
		if !isAlphanumeric(c) {
			continue
		}
		if i == 0 || !isAlphanumeric(name[i-1]) || isUpper(c) && !isUpper(name[i-1]) {
			wordStarts |= 1 << len(letters)
		}
		letters = append(letters, byte(unicode.ToLower(rune(c))))
	}
	plain := string(letters)
	if plain == "secret" {
		return reference
	}
	for _, suffix := range encodingSuffixes {
		plain = strings.TrimSuffix(plain, suffix)
	}
	for _, group := range endings {
		for _, ending := range group.endings {
			ending, ownWord := strings.CutPrefix(ending, " ")
			if strings.HasSuffix(plain, ending) && (!ownWord || wordStarts&(1<<(len(plain)-len(ending))) != 0) {
				return group.kind
			}
		}
	}
	if strings.Contains(name, "PASSWORD_") && !aboutPassword.MatchString(name) {
		return password
	}
	return ordinary
}

// aboutPassword tells a setting about passwords from a variable that holds one, such as DB_PASSWORD_PROD.
var aboutPassword = regexp.MustCompile(`_(?:FILE|PATH|DIR|NAME|KEY|ENV|LENGTH|DAYS|POLICY|AUTH\w*|EXPIR\w*|REQUIRED|ENABLED)$`)

// namedSecrets finds the values of s whose names say that they are secret.
func namedSecrets(s string) []span {
	var found []span
	for i := 0; i < len(s); {
		if !isNameByte(s[i]) {
			i += escapeLength(s[i:])
			continue
		}
		from := i
		for i < len(s) && isNameByte(s[i]) {
			i++
		}
		// A name that ends in a full stop ends a sentence.
		if kind := kindOf(s[from:i]); kind != ordinary && s[i-1] != '.' {
			if value := (field{text: s, name: span{from, i}, kind: kind}).value(); value.to > value.from {
				found, i = append(found, value), value.to
			}
		}
	}
	return found
}

var escape = regexp.MustCompile(`^(?:\\[nrt]|\\u00[[:xdigit:]]{2}|%[23][[:xdigit:]])`)

// escapeLength is how much of s to pass over, so that the letters of an escape do not join the name after it.
func escapeLength(s string) int {
	if s[0] != '\\' && s[0] != '%' {
		return 1
	}
	return max(1, len(escape.FindString(ahead(s))))
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

func isAlphanumeric(c byte) bool { return isUpper(c) || 'a' <= c && c <= 'z' || '0' <= c && c <= '9' }

func isNameByte(c byte) bool { return isAlphanumeric(c) || c == '_' || c == '-' || c == '.' }

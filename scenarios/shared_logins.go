package scenarios

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"fmt"
)

// This file has the SSH keys and passwords that scenarios give to a worker. They let nobody in.

// hashOfNoPassword matches no password, as no hash that crypt makes has an asterisk.
const hashOfNoPassword = "*nodelife"

// loginOfNobody gives core a new SSH key, and the password hash unless that is "". The key is random bytes, so it has no private half.
func loginOfNobody(passwordHash string) string {
	public := make([]byte, ed25519.PublicKeySize)
	rand.Read(public)
	const header = "\x00\x00\x00\x0bssh-ed25519\x00\x00\x00\x20" // Each part follows its length.
	key := "ssh-ed25519 " + base64.StdEncoding.EncodeToString(append([]byte(header), public...)) + " nodelife"
	user := fmt.Sprintf(`"name": "core", "sshAuthorizedKeys": [%q]`, key)
	if passwordHash != "" {
		user += fmt.Sprintf(`, "passwordHash": %q`, passwordHash)
	}
	return `"passwd": {"users": [{` + user + `}]}`
}

package aws

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// The account's keys. They are dummies, spelled to be easy to search for.
const (
	accessKeyID = "AKIALABDUMMYKEYID000"
	// controlPlaneKeyID stands for the IAM role of the control-plane instances, which the cloud controller uses.
	controlPlaneKeyID = "AKIALABDUMMYMASTER00"
	secretAccessKey   = "lab-dummy-secret-aws-access-key"
)

var errAuthFailure = &apiError{http.StatusUnauthorized, "AuthFailure", "AWS was not able to validate the provided access credentials"}

var authorization = regexp.MustCompile(
	`^AWS4-HMAC-SHA256 Credential=([^/]+)/(\d{8})/[^,]+, ?SignedHeaders=([^,]+), ?Signature=([0-9a-f]+)$`,
)

// authenticate checks a request's Signature Version 4, so that a wrong secret key or
// region is refused and not only a wrong key ID.
func authenticate(r *http.Request, body []byte) (keyID string, err error) {
	parts := authorization.FindStringSubmatch(r.Header.Get("Authorization"))
	if parts == nil || parts[1] != accessKeyID && parts[1] != controlPlaneKeyID {
		return "", errAuthFailure
	}
	if !hmac.Equal([]byte(parts[4]), []byte(signature(r, body, parts[2], parts[3]))) {
		return "", errAuthFailure
	}
	return parts[1], nil
}

func signature(r *http.Request, body []byte, day, signedHeaders string) string {
	var headers strings.Builder
	for name := range strings.SplitSeq(signedHeaders, ";") {
		value := strings.Join(r.Header.Values(name), ",")
		switch name {
		case "host":
			value = r.Host
		case "content-length":
			value = strconv.Itoa(len(body))
		}
		fmt.Fprintf(&headers, "%s:%s\n", name, strings.Join(strings.Fields(value), " "))
	}
	query := strings.ReplaceAll(r.URL.Query().Encode(), "+", "%20")
	canonical := strings.Join([]string{r.Method, r.URL.EscapedPath(), query, headers.String(), signedHeaders, digest(body)}, "\n")

	scope := []string{day, region, "ec2", "aws4_request"}
	text := strings.Join([]string{
		"AWS4-HMAC-SHA256",
		r.Header.Get("X-Amz-Date"),
		strings.Join(scope, "/"),
		digest([]byte(canonical)),
	}, "\n")
	key := []byte("AWS4" + secretAccessKey)
	for _, part := range append(scope, text) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return hex.EncodeToString(key)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

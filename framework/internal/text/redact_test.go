package text

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
)

// In these spellings § stands for a secret of one word.
var oneWord = []string{
	`{"auths":{"quay.io":{"auth":"§","email":"me@example.test"}}}`, `{"identitytoken": "§"}`, `{'api_key': '§'}`, `{"apiKey" : "§"}`,
	`{&quot;token&quot;:&quot;§&quot;}`, `%7B%22auth%22%3A%22§%22%7D`, `{:token=>"§"}`, `env["API_TOKEN"] = "§"`,
	"    client-key-data: §\n    user: admin", "  .dockerconfigjson: §", "  tls.key: §", "token: §", "auth: §", "token-secret: §",
	"passwordHash: §", `{"passwd":{"users":[{"name":"core","passwordHash":"§"}]}}`, "secret: §", `"secret":"§"`, "pullSecret: '§'",
	"aws_secret_access_key = §", "aws_session_token=§",
	"AWS_SECRET_ACCESS_KEY=§", "export AZURE_CLIENT_SECRET=§", "azure_client_secret: §",
	"DB_PASS=§", "PGPASSWORD=§ psql", "PASSWORD_B64=§", "api_key=§", "vcenter.example.test.password: §", "login with password: § failed",
	"govc --password § ls", "govc -password § ls", "oc --token=§ get nodes", "oc --token § get nodes", "x --client-secret § --tenant t",
	`args: ["--api-key", "§", "-v"]`, "args:\n- --token\n- §\n- -v",
	"oc login -u kubeadmin -p § https://api:6443", "sshpass -p § ssh core@n",
	"curl -sk -u admin:§ https://bmc/", "curl --user 'admin:§' https://bmc/",
	"curl -ku admin:§ x", "ipmitool -I lanplus -U root -P § power on",
	"skopeo copy --src-creds me:§ a b", "machine host.test login me password §",
	"Authorization: Bearer §", "authorization: basic §", "Proxy-Authorization: Negotiate §", "Authorization: §", "Authorization: token §",
	`Authorization: Digest username="me", response="§"`, "Authorization: AWS4-HMAC-SHA256 Credential=a/b, SignedHeaders=host, Signature=§",
	`curl -H "X-Auth-Token: §" https://bmc/`, "X-Api-Key: §", "vmware-api-session-id: §", "x-amz-security-token:§",
	"Cookie: a=b; id=§; c=d", `Set-Cookie: vmware_soap_session="§"; Path=/; HttpOnly`,
	"sent vmware_soap_session=§", "JSESSIONID=§; Path=/",
	"DefaultEndpointsProtocol=https;AccountName=a;AccountKey=§;EndpointSuffix=core.test", "Endpoint=sb://a/;SharedAccessKey=§",
	"Server=db;Uid=me;Pwd=§;", "postgres://me:§@db:5432/x", "http://me:p@§@proxy:3128", "http://me:p/§@proxy:3128", "me:§@tcp(db:3306)/x",
	"GOVC_URL=admin@vsphere.local:§@vcenter.test", "https://blob/log?sv=1&sig=§&se=2", "https://s3/x?X-Amz-Signature=§&a=b",
	"grant_type=client_credentials&client_secret=§&scope=x", "redirect=x%3Faccess_token%3D§%26a%3Db",
	`<Property oe:key="guestinfo.ignition.config.data" oe:value="§"/>`, "<SessionToken>§</SessionToken>",
	`<key>guestinfo.userdata</key><value xsi:type="xsd:string">§</value>`, "<userData><value>§</value></userData>",
	"govc vm.change -e guestinfo.ignition.config.data=§", "{Key:guestinfo.ignition.config.data Value:§}", "UserData=§&Version=1",
	`{"userData":"§"}`, `"customData": "§"`, `"source":"data:,§"`, "source: data:text/plain;charset=utf-8;base64,§", "data:;base64,§",
	"data:text/plain,a%20§", "\x1b[36mtoken\x1b[0m=§", `{"token":"§`,
	"the password is §", "the password is: §", "session=§",
	"_oauth_proxy=§|1|a", "echo core:§ | chpasswd", "mysql -u me -p§", "DB_PASSWORD_PROD=§",
}

// In these § can also be several words.
var manyWords = []string{
	`{"password":"§"}`, `password = "§"`, `password='§'`,
	"password: §\nuser: me", "  password = §\nuser = me", "GOVC_PASSWORD=§\nHOME=/root",
	"password: |\n  §\n  §\nuser: me", "a:\n  token: >-\n    §\n\n    §\n  user: me",
	"password:\n  §\nuser: me", "password = \"\"\"\n§\n\"\"\"",
	"n1 sh[1]: password: |\nn1 sh[1]:   §\nn1 sh[1]: user: me", "password: \"a\n  §\"", "password: 'it''s §'", `password="a\"§"`,
	`x --password "§" y`, `x --password='§' y`, "{User:me Password:§ Host:h}", "&{User:me Password:§}", "map[password:§ user:me]",
	`Password: (string) (len=8) "§"`, "Server=db;Password=§;User=me", "Server=db;Pwd={a;§};", `with password "§"`,
	"<password>§</password>", `<vim:password xsi:type="string">§</vim:password>`, "<Password><![CDATA[§]]></Password>",
	`<login user="me" password="§"/>`, "<password>\n  §\n</password>", `{"name":"DB_PASSWORD","value":"§"}`,
	"- name: DB_PASSWORD\n  value: \"§\"", `"source":"data:,§"`, "password: b'§'", `<entry key="password">§</entry>`,
	fmt.Sprintf("%v", http.Header{"Authorization": {"Basic §"}}), fmt.Sprintf("%q", http.Header{"X-Auth-Token": {"§"}}),
	fmt.Sprintf("%#v", http.Header{"Cookie": {"a=§"}}), fmt.Sprintf("%q", map[string]string{"password": "§"}),
	fmt.Sprintf("%#v", struct{ User, BearerToken string }{"me", "§"}),
}

var diagnoses = []string{
	"node ip-10-0-1-23.us-east-2.compute.internal wants rendered-worker-5f1c2e8a9b7d4c3e2f1a0b9c8d7e6f5a",
	"quay.io/openshift/auth@sha256:" + strings.Repeat("0a1b2c3d", 8), "docker://busybox@sha256:" + strings.Repeat("0a1b2c3d", 8),
	"docker://registry.test:5000/ocp@sha256:0a1b", "registry.test/team/auth:v4.20.1", "commit 3a366590a1b2c3d4e5f60718293a4b5c6d7e8f90",
	"uid=0b6f3c1e-7d2a-4c59-9e1b-2f6a8d4c7e10 bootID: 6c1e0b6f-7d2a-4c59-9e1b-2f6a8d4c7e10",
	"providerID: aws:///us-east-2a/i-0123456789abcdef0",
	"azure:///subscriptions/0b6f3c1e/resourceGroups/rg/providers/Microsoft.Compute/virtualMachines/worker-1", "csr-7z7f6 is Pending",
	`secret "worker-user-data" not found`, `failed to get user data secret: Secret "worker-user-data" not found`, "secretName: x",
	`secret="openshift-machine-api/worker-user-data"`, "secret: worker-user-data", "userDataSecret:\n  name: worker-user-data",
	`"userDataSecret":{"name":"worker-user-data"}`, "UserDataSecret:&LocalObjectReference{Name:worker-user-data,}",
	"credentialsSecret: aws-cloud-credentials", "userDataSecret: worker-user-data",
	"--secret worker-user-data", "secret/pull-secret created",
	"error getting secret openshift-machine-api/aws-cloud-credentials: not found", "secretKeyRef:\n  key: password\n  name: vsphere-creds",
	"token has expired", "invalid bearer token: token has expired", `password authentication failed for user "me"`, "Unauthorized",
	"refreshing the token: Unauthorized",
	"failed to fetch token: context deadline exceeded", `getting a token: Post "https://sts.test/": EOF`,
	"ExpiredToken: The security token included in the request is expired", "token: oauth2: cannot fetch token: 401 Unauthorized",
	"getting AWS credentials: failed to refresh cached credentials, no EC2 IMDS role found", "reading the password: permission denied",
	"getting credentials: DefaultAzureCredential: failed to acquire a token", "checking the signature: crypto/rsa: verification error",
	"authorization: user cannot list nodes", "basic authentication is off", `WWW-Authenticate: Bearer realm="https://quay.io/v2/auth"`,
	"node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule", "example.test/token=gpu:NoSchedule", "key=dedicated value=infra",
	"{Key:node.kubernetes.io/unreachable Value: Effect:NoExecute}", `{"key":"ToBeDeletedByClusterAutoscaler","value":"1700000000"}`,
	"wrong login (check GOVC_PASSWORD)", "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
	"GOVC_PASSWORD is not set", "GOVC_PASSWORD: not set",
	"--password is required", "--token-file /var/run/token", "podman login --password-stdin", "use --token <token> here", "token=$TOKEN",
	"open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory", "/etc/passwd: line 3 is damaged",
	"client-key: /var/lib/kubelet/pki/kubelet-client-current.pem", "--kubeconfig=/etc/kubernetes/kubeconfig",
	"PWD=/root", "ssh -p 22 core@n",
	"automountServiceAccountToken: false", "serviceAccountToken:\n  expirationSeconds: 3607", "PasswordAuthentication no", "NOPASSWD: ALL",
	"guestinfo.ignition.config.data.encoding=base64", `password="" user=me`, "password= user=me",
	"Token:<nil>", "metadata:,a", "bypass=cache",
	`failed to fetch token: serviceaccounts "default" is forbidden`, "getting a token: i/o timeout",
	"worker-auth: NotReady", "dial oauth-auth:6443",
	"DB_PASSWORD_FILE=db.txt", "the password is incorrect", "session=12",
	"--- PASS: TestA (0.1s)",
	"Started session-12.scope - Session 12 of User core.", "Started Forward Password Requests to Wall Directory Watch.",
}

func assertStable(t *testing.T, r Redactor, s string) string {
	t.Helper()
	got := r.Clean(s)
	if again := r.Clean(got); again != got {
		t.Errorf("%q became %q, and then %q", s, got, again)
	}
	return got
}

// wrappings puts s in a log, and quotes it as loggers do.
func wrappings(s string) []string {
	asJSON, _ := json.Marshal(map[string]string{"msg": s})
	return []string{s, "first line\n" + s + "\nlast line", "err=" + strconv.Quote(s), string(asJSON), strconv.Quote(string(asJSON))}
}

func assertRemoved(t *testing.T, spelling, secret string) {
	t.Helper()
	for _, text := range wrappings(strings.ReplaceAll(spelling, "§", secret)) {
		got := assertStable(t, Redactor{}, text)
		for word := range strings.FieldsSeq(secret) {
			if strings.Contains(got, word[:5]) || strings.Contains(got, word[len(word)-5:]) {
				t.Errorf("%s\nbecame %s", text, got)
				return
			}
		}
		if strings.HasSuffix(text, "last line") && !strings.HasSuffix(got, "\nlast line") {
			t.Errorf("%q lost its last line: %q", text, got)
		}
	}
}

func TestEverySpellingOfASecretIsRemoved(t *testing.T) {
	for _, spelling := range append(oneWord, manyWords...) {
		assertRemoved(t, spelling, "hunter22")
	}
	for _, spelling := range []string{"secret: §", `{"secret":"§"}`, "credentials = §"} {
		assertRemoved(t, spelling, "correct-horse-battery")
	}
	for _, spelling := range manyWords {
		assertRemoved(t, spelling, "Zq7!x#Wy$k%Jv*(p)@r^")
		assertRemoved(t, spelling, "correct horse battery")
	}
}

func TestASecretWithAKnownShapeNeedsNoName(t *testing.T) {
	encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	// The tokens are put together here, so that no scanner takes this file for a leak.
	random := strings.Repeat("Zq7Xw", 8)
	secrets := []string{
		"$6$rounds=4096$salt$" + random, "$y$j9T$salt$" + random, "$2b$10$" + random, "AKIA" + strings.ToUpper(random[:16]), random,
		"IQoJb3JpZ2lu" + random, "ghp_" + random, "github_pat_" + random, "glpat-" + random, "xoxb-" + random, "AIza" + random,
		"abc8Q~" + random[:34], "sha256~" + random, "hvs." + random, encode(`{"auths":{"quay.io":{"auth":"x"}}}`), "H4sIAAAA" + random,
	}
	for _, kind := range []string{"", "RSA ", "EC ", "DSA ", "OPENSSH ", "ENCRYPTED "} {
		secrets = append(secrets, encode("-----BEGIN "+kind+"PRIVATE KEY-----\n"+random))
	}
	for _, secret := range secrets {
		assertRemoved(t, "saw § there", secret)
	}
	if got := (Redactor{}).Clean(random + random + "\nZq==\n-----END RSA PRIVATE KEY-----\nnext"); strings.Contains(got, "Zq") {
		t.Errorf("the end of a key became %q", got)
	}
}

func TestOnlyTheSecretIsRemoved(t *testing.T) {
	for _, spelling := range []string{
		`{"auth":"§","email":"me"}`, `msg="{\"password\":\"§\",\"node\":\"n1\"}" node=n1`, "password=§ node=n1", "x --password § --node n1",
		"{User:me Password:§ Host:n1}", "map[token:§]", "a:\n  password: |\n    §\n  node: n1", "<password>§</password><node>n1</node>",
		"AccountName=a;AccountKey=§;Suffix=b", `Get "https://blob/log?sv=1&sig=§&se=2": EOF`, `Get "https://blob/log?sig=§": EOF`,
		"Authorization: Bearer § was refused by n1", `{"source":"data:,§","path":"/etc/x"}`, "(token=§)", "curl -u § https://bmc/",
	} {
		if got := (Redactor{}).Clean(strings.ReplaceAll(spelling, "§", "hunter22")); got != strings.ReplaceAll(spelling, "§", redacted) {
			t.Errorf("%s became %s", spelling, got)
		}
	}
}

func TestWhatADiagnosisNeedsIsKept(t *testing.T) {
	for _, diagnosis := range diagnoses {
		for _, text := range wrappings(diagnosis) {
			if got := (Redactor{}).Clean(text); got != text {
				t.Errorf("%s\nbecame %s", text, got)
			}
		}
	}
}

func TestAKnownValueIsRemovedInEveryEncoding(t *testing.T) {
	r := NewRedactor([]string{`MY_API_KEY=a "b"&c`, "A_TOKEN=redact", "PWD=/home/me"})
	const text = `a "b"&c, a+%22b%22%26c, a \"b\"\u0026c, YSAiYiImYw==, redact, /home/me`
	if got, want := assertStable(t, r, text), strings.Repeat(redacted+", ", 5)+"/home/me"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRandomSecretsLeaveALogAndItsDiagnosesStay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	spellings := append(oneWord, manyWords...)
	for range 2000 {
		const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/_-"
		secret := []byte{"QXZ"[random.IntN(3)], "0123456789"[random.IntN(10)]}
		for range 6 + random.IntN(1<<random.IntN(11)) {
			secret = append(secret, alphabet[random.IntN(len(alphabet))])
		}
		spelling := spellings[random.IntN(len(spellings))]
		if strings.Contains(spelling, "@") {
			secret = []byte(strings.ReplaceAll(string(secret), "/", "%2F"))
		}
		first, last := diagnoses[random.IntN(len(diagnoses))]+"\n", "\n"+diagnoses[random.IntN(len(diagnoses))]
		text := first + strings.ReplaceAll(spelling, "§", string(secret)) + last
		got := assertStable(t, Redactor{}, text)
		if strings.Contains(got, string(secret[:6])) || strings.Contains(got, string(secret[len(secret)-6:])) ||
			!strings.HasPrefix(got, first) || !strings.HasSuffix(got, last) {
			t.Errorf("%q\nbecame %q", text, got)
		}
	}
}

var fragments = []string{
	"password", "token", "secret", "key", "Cookie", "Authorization", "--password",
	"value", "Bearer ", "data:,", "://", "@", "curl ", "-u ",
	"=", ":", ": ", " ", "  ", "\n", `\n`, `"`, `\"`, "'", `\`, "[",
	"]", "{", "}", "<", ">", "</", "|", ";", "&", ",", "/", "\x1b", "\xff",
	"a", "hunter22", redacted,
}

func TestAnyTextSettlesWithoutBeingDropped(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		text := "n1 "
		for range 1 + random.IntN(25) {
			text += fragments[random.IntN(len(fragments))]
		}
		if got := assertStable(t, Redactor{}, text); !strings.HasPrefix(got, "n1 ") {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestTimeIsLinear(t *testing.T) {
	const slow = time.Second / 4
	took := func(unit string, size int) time.Duration {
		text, best := strings.Repeat(unit, size/len(unit)), time.Hour
		// A pause of the process only ever adds time, so a slow measurement is taken again and the best one counts.
		for try := 0; try < 3 && best > slow; try++ {
			start := time.Now()
			Redactor{}.Clean(text)
			best = min(best, time.Since(start))
		}
		return best
	}
	for _, unit := range []string{
		"key=", `key="`, "key=[", "token ", "token=a&", "/token:",
		"secret=a-z,", "<token>", "<token>a ", "password:a ", `token:\n `, "key: |\n ",
		"Cookie: a=b ", "curl ", "curl -u a ", "data:,", "://a:b", "://a:b@", "-----BEGIN PRIVATE KEY-----", `\`, "a", "  password: a b=",
	} {
		// Sixteen times the text takes 256 times as long if time is quadratic. The margin is for a busy machine.
		if small, large := took(unit, 1<<10), took(unit, 16<<10); large > 100*small && large > slow {
			t.Errorf("%q repeated: 1 KiB took %v and 16 KiB took %v", unit, small, large)
		}
	}
}

func BenchmarkCleanALogOf2000Lines(b *testing.B) {
	var log strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&log, "I0302 10:00:00.000000 1 controller.go:%d] %s\n", i, diagnoses[i%len(diagnoses)])
	}
	for b.Loop() {
		Redactor{}.Clean(log.String())
	}
}

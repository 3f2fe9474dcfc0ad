package aws

import (
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/providertest"
)

func signed(t *testing.T, body string) *http.Request {
	r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "https://ec2.test/", strings.NewReader(body))
	r.Header.Set("X-Amz-Date", "20260101T000000Z")
	const header = "AWS4-HMAC-SHA256 Credential=%s/20260101/%s/ec2/aws4_request, SignedHeaders=host;x-amz-date, Signature=%s"
	r.Header.Set("Authorization", fmt.Sprintf(header, accessKeyID, region, signature(r, []byte(body), "20260101", "host;x-amz-date")))
	return r
}

func send(e *ec2, r *http.Request) string {
	w := httptest.NewRecorder()
	e.ServeHTTP(w, r)
	return w.Body.String()
}

func launchNamed(t *testing.T, e *ec2, name string) string {
	t.Helper()
	var answer reservationXML
	providertest.Must(t, xml.Unmarshal([]byte(send(e, signed(t, "Action=RunInstances&MinCount=1&MaxCount=1&ImageId="+imageID+
		"&TagSpecification.1.ResourceType=instance&TagSpecification.1.Tag.1.Key=Name&TagSpecification.1.Tag.1.Value="+name))), &answer))
	return answer.Instances[0].ID
}

func TestOnlyAnIntactSignatureIsAccepted(t *testing.T) {
	s, _ := providertest.New(t)
	e := newEC2(t.Context(), s)
	providertest.Contains(t, send(e, signed(t, "Action=DescribeInstances")), "<DescribeInstancesResponse")
	for name, spoil := range map[string]func(string) string{
		"unsigned":      func(string) string { return "" },
		"other key ID":  func(header string) string { return strings.Replace(header, "AKIA", "AKIB", 1) },
		"other request": func(string) string { return signed(t, "Action=CreateTags").Header.Get("Authorization") },
	} {
		t.Run(name, func(t *testing.T) {
			r := signed(t, "Action=DescribeInstances")
			r.Header.Set("Authorization", spoil(r.Header.Get("Authorization")))
			providertest.Contains(t, send(e, r), "<Code>AuthFailure</Code>")
		})
	}
}

func TestAFilteredPageCanBeEmptyAndNotTheLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := providertest.New(t)
		e := newEC2(t.Context(), s)
		for _, name := range []string{"a", "b", "ours-1", "not-ours-2", "ours-3"} {
			launchNamed(t, e, name)
		}
		var pages [][]string
		for token := ""; len(pages) == 0 || token != ""; {
			var answer describeXML
			const query = "Action=DescribeInstances&MaxResults=5&Filter.1.Name=tag:Name&Filter.1.Value.1=ours-*&NextToken="
			body := query + url.QueryEscape(token)
			providertest.Must(t, xml.Unmarshal([]byte(send(e, signed(t, body))), &answer))
			var names []string
			for _, r := range answer.Reservations {
				names = append(names, r.Instances[0].Tags[0].Value)
			}
			pages, token = append(pages, names), answer.NextToken
		}
		providertest.Equal(t, "pages", pages, "[[] [ours-1] [ours-3]]")
	})
}

func TestStatesAndRefusals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := providertest.New(t)
		e := newEC2(t.Context(), s)
		id := launchNamed(t, e, "a")
		expect := func(action, fragment string) {
			t.Helper()
			providertest.Contains(t, send(e, signed(t, "Action="+action+"&InstanceId.1="+id+"&InstanceId="+id)), fragment)
		}
		expect("StopInstances", "IncorrectInstanceState")
		providertest.Settle()
		expect("GetConsoleOutput", base64.StdEncoding.EncodeToString([]byte("ip-10-0-0-10.us-west-2.compute.internal login:")))
		expect("StopInstances", "<name>stopping</name>")
		expect("StartInstances", "IncorrectInstanceState")
		providertest.Settle()
		expect("DescribeInstances", "<name>stopped</name>")
		expect("DescribeInstances&MaxResults=5", "InvalidParameterCombination")
		expect("DescribeInstances&Filter.1.Name=colour", "InvalidParameterValue")
		expect("TerminateInstances&DryRun=true", "DryRunOperation")
		expect("TerminateInstances", "<name>shutting-down</name>")
		providertest.Settle()
		expect("DescribeInstances", "<name>terminated</name>")
		id = "i-00000000000000000"
		expect("DescribeInstances", "InvalidInstanceID.NotFound")
	})
}

func TestFilterWildcards(t *testing.T) {
	for _, c := range []struct {
		pattern, value string
		want           bool
	}{
		{"a*", "abc", true}, {"a*", "ba", false}, {"a?c", "abc", true}, {"a.c", "abc", false}, {`a\*`, "a*", true}, {`a\*`, "ab", false},
	} {
		providertest.Equal(t, c.pattern+" against "+c.value, matchesAny([]string{c.pattern}, c.value), c.want)
	}
}

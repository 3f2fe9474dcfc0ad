package aws

import (
	"context"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/power"
)

// pageSize is far below any MaxResults, as EC2's contract allows, so that a caller
// that reads one page misses something even in a lab of three instances.
const pageSize = 2

// ServeHTTP answers the EC2 query API.
func (e *ec2) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	requestID := string(uuid.NewUUID())
	action, answer, err := e.call(r)
	root, status := xml.Name{Space: "http://ec2.amazonaws.com/doc/2016-11-15/", Local: action + "Response"}, http.StatusOK
	if err != nil {
		refusal, ok := errors.AsType[*apiError](err)
		if !ok {
			refusal = &apiError{http.StatusInternalServerError, "InternalError", err.Error()}
		}
		root, status = xml.Name{Local: "Response"}, refusal.status
		answer = errorXML{Code: refusal.code, Message: refusal.message, RequestID: requestID}
	}
	w.Header().Set("Content-Type", "text/xml;charset=UTF-8")
	w.Header().Set("X-Amzn-Requestid", requestID)
	w.WriteHeader(status)
	if err := xml.NewEncoder(w).EncodeElement(answer, xml.StartElement{Name: root}); err != nil {
		slog.Warn("writing an EC2 answer", "error", err)
	}
}

func (e *ec2) call(r *http.Request) (action string, answer any, err error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return "", nil, fmt.Errorf("reading the request: %w", err)
	}
	keyID, err := authenticate(r, body)
	if err != nil {
		return "", nil, err
	}
	form, err := url.ParseQuery(r.URL.RawQuery + "&" + string(body))
	if err != nil {
		return "", nil, badRequest("MalformedQueryString", "%v", err)
	}
	action = form.Get("Action")
	handler, ok := map[string]func(context.Context, url.Values) (any, error){
		"DescribeInstances":             e.describeInstances,
		"DescribeAvailabilityZones":     describeZones,
		"DescribeSubnets":               e.describeSubnets,
		"DescribeInstanceTypes":         describeInstanceTypes,
		"DescribeImages":                describeImages,
		"DescribeNetworkInterfaces":     acknowledge,
		"ModifyInstanceMetadataOptions": acknowledge,
		"RunInstances":                  e.runInstances,
		"CreateTags":                    e.createTags,
		"GetConsoleOutput":              e.getConsoleOutput,
		"StartInstances":                e.changeState((*power.Host).Start, power.Stopping, power.Deleting, power.Deleted),
		"StopInstances":                 e.changeState((*power.Host).Stop, power.Starting, power.Deleting, power.Deleted),
		"TerminateInstances":            e.changeState((*power.Host).Delete),
	}[action]
	if !ok {
		return "", nil, badRequest("InvalidAction", "The action %s is not valid for this web service.", action)
	}
	if keyID == controlPlaneKeyID && e.site.Faults.Active(fault.CloudControllerForbidden) {
		return "", nil, &apiError{http.StatusForbidden, "UnauthorizedOperation",
			"You are not authorized to perform this operation. No identity-based policy allows the ec2:" + action + " action"}
	}
	if form.Get("DryRun") == "true" {
		return "", nil, &apiError{http.StatusPreconditionFailed, "DryRunOperation", "Request would have succeeded, but DryRun flag is set."}
	}
	answer, err = handler(r.Context(), form)
	return action, answer, err
}

// list reads the parameters named by format for 1, 2 and so on.
func list(form url.Values, format string) []string {
	var values []string
	for n := 1; form.Has(fmt.Sprintf(format, n)); n++ {
		values = append(values, form.Get(fmt.Sprintf(format, n)))
	}
	return values
}

func tagsIn(form url.Values, prefix string) map[string]string {
	tags := map[string]string{}
	for n, key := range list(form, prefix+".%d.Key") {
		tags[key] = form.Get(fmt.Sprintf("%s.%d.Value", prefix, n+1))
	}
	return tags
}

var instanceID = regexp.MustCompile(`^i-([0-9a-f]{8}|[0-9a-f]{17})$`)

func (e *ec2) byID(ids ...string) ([]instance, error) {
	if len(ids) == 0 {
		return nil, badRequest("MissingParameter", "The request must contain the parameter InstanceId")
	}
	var instances []instance
	for _, id := range ids {
		if !instanceID.MatchString(id) {
			return nil, badRequest("InvalidInstanceID.Malformed", "Invalid id: %q", id)
		}
		found := e.find(func(i instance) bool { return i.id == id })
		if len(found) == 0 {
			return nil, badRequest("InvalidInstanceID.NotFound", "The instance ID '%s' does not exist", id)
		}
		instances = append(instances, found...)
	}
	return instances, nil
}

func (e *ec2) describeInstances(_ context.Context, form url.Values) (any, error) {
	match, err := parseFilters(form)
	if err != nil {
		return nil, err
	}
	instances := e.find(func(instance) bool { return true })
	if ids := list(form, "InstanceId.%d"); len(ids) > 0 {
		if form.Has("MaxResults") {
			return nil, badRequest("InvalidParameterCombination", "The parameter instancesSet cannot be used with the parameter maxResults")
		}
		if instances, err = e.byID(ids...); err != nil {
			return nil, err
		}
	}
	var answer describeXML
	// Filters apply after paging, so a page can be empty and still have a successor.
	if instances, answer.NextToken, err = page(instances, form); err != nil {
		return nil, err
	}
	for _, i := range instances {
		if match(i) {
			answer.Reservations = append(answer.Reservations, reservation(i))
		}
	}
	return answer, nil
}

func describeZones(context.Context, url.Values) (any, error) { //nolint:unparam // Every action has this signature.
	var answer zonesXML
	for n, zone := range zones {
		answer.Zones = append(answer.Zones, zoneXML{Name: zone, ID: fmt.Sprint("usw2-az", n+1), Type: "availability-zone"})
	}
	return answer, nil
}

func page(all []instance, form url.Values) (items []instance, next string, err error) {
	if !form.Has("MaxResults") && !form.Has("NextToken") {
		return all, "", nil
	}
	if limit, _ := strconv.Atoi(form.Get("MaxResults")); form.Has("MaxResults") && (limit < 5 || limit > 1000) {
		return nil, "", badRequest("InvalidParameterValue",
			"Value ( %d ) for parameter maxResults is invalid. Expecting a value between 5 and 1000.", limit)
	}
	if token := form.Get("NextToken"); token != "" {
		start := slices.IndexFunc(all, func(i instance) bool { return pageToken(i) == token })
		if start < 0 {
			return nil, "", badRequest("InvalidParameterValue", "Unable to parse pagination token")
		}
		all = all[start:]
	}
	if len(all) > pageSize {
		return all[:pageSize], pageToken(all[pageSize]), nil
	}
	return all, "", nil
}

func pageToken(first instance) string { return base64.StdEncoding.EncodeToString([]byte(first.id)) }

func (e *ec2) runInstances(ctx context.Context, form url.Values) (any, error) {
	if form.Get("MinCount") != "1" {
		return nil, badRequest("InstanceLimitExceeded", "The lab launches one instance per request.")
	}
	userData, err := base64.StdEncoding.DecodeString(form.Get("UserData"))
	if err != nil {
		return nil, badRequest("InvalidParameterValue", "Invalid BASE64 encoding of user data.")
	}
	request := launchRequest{
		image:         form.Get("ImageId"),
		instanceType:  "m1.small",
		subnetID:      e.subnets[0].id,
		wantsPublicIP: form.Get("NetworkInterface.1.AssociatePublicIpAddress") == "true",
		userData:      userData,
		tags:          map[string]string{},
	}
	if form.Has("InstanceType") {
		request.instanceType = form.Get("InstanceType")
	}
	if id := form.Get("SubnetId") + form.Get("NetworkInterface.1.SubnetId"); id != "" {
		request.subnetID = id
	}
	if n := slices.Index(list(form, "TagSpecification.%d.ResourceType"), "instance"); n >= 0 {
		request.tags = tagsIn(form, fmt.Sprintf("TagSpecification.%d.Tag", n+1))
	}
	launched, err := e.launch(ctx, request)
	if err != nil {
		return nil, err
	}
	return reservation(launched), nil
}

func (e *ec2) createTags(_ context.Context, form url.Values) (any, error) {
	instances, err := e.byID(list(form, "ResourceId.%d")...)
	for _, i := range instances {
		e.tag(i.id, tagsIn(form, "Tag"))
	}
	return returnXML{true}, err
}

func (e *ec2) getConsoleOutput(_ context.Context, form url.Values) (any, error) {
	instances, err := e.byID(form.Get("InstanceId"))
	if err != nil {
		return nil, err
	}
	answer := consoleXML{InstanceID: instances[0].id, Timestamp: time.Now().UTC().Format(timeLayout)}
	if instances[0].state == power.Deleted {
		return answer, nil
	}
	text, err := instances[0].host.Console()
	const limit = 64 << 10
	answer.Output = base64.StdEncoding.EncodeToString([]byte(text[max(0, len(text)-limit):]))
	return answer, err
}

// changeState handles an action that EC2 refuses while an instance is in one of the given states.
func (e *ec2) changeState(
	change func(*power.Host, context.Context) <-chan struct{}, refused ...power.State,
) func(context.Context, url.Values) (any, error) {
	return func(_ context.Context, form url.Values) (any, error) {
		instances, err := e.byID(list(form, "InstanceId.%d")...)
		if err != nil {
			return nil, err
		}
		for _, i := range instances {
			if slices.Contains(refused, i.state) {
				verb := strings.ToLower(strings.TrimSuffix(form.Get("Action"), "Instances"))
				return nil, badRequest("IncorrectInstanceState", "The instance '%s' is not in a state from which it can %s.", i.id, verb)
			}
		}
		var answer changesXML
		for _, i := range instances {
			change(i.host, e.life)
			answer.Changes = append(answer.Changes, changeXML{i.id, states[i.host.State()], states[i.state]})
		}
		return answer, nil
	}
}

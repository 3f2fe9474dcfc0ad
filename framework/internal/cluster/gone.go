package cluster

import (
	"io"
	"net/http"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/client-go/rest"
)

// Gone stands for a cluster that no longer exists, so that an adapter can still be built from
// the user's own settings. Nothing is found in it, and nothing is dialled.
func Gone(infraID string, platform configv1.PlatformType) (*Connection, error) {
	c := &Connection{
		Config: &rest.Config{Host: "gone.invalid", Transport: nothingThere{}},
		Infrastructure: &configv1.Infrastructure{Status: configv1.InfrastructureStatus{
			InfrastructureName: infraID, PlatformStatus: &configv1.PlatformStatus{Type: platform},
		}},
	}
	return c, c.makeClients()
}

type nothingThere struct{}

func (nothingThere) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Path == "/api/v1/nodes" { // A list is empty, not missing.
		return &http.Response{
			StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}},
			Body: io.NopCloser(strings.NewReader(`{"apiVersion":"v1","kind":"NodeList"}`)), Request: req,
		}, nil
	}
	return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody, Request: req}, nil
}

package cluster

import (
	"errors"
	"net/http"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// ErrReadOnly is wrapped by the refusal of a write through a [ReadOnly] client.
var ErrReadOnly = errors.New("this client only reads: make changes with a scenario's Create, Patch and Delete, so that they are undone")

// ReadOnly holds clients whose transport refuses every write.
type ReadOnly struct {
	Kube    kubernetes.Interface
	Dynamic dynamic.Interface
}

func readOnlyClients(config *rest.Config, client *http.Client) (ReadOnly, error) {
	refusing := *client
	refusing.Transport = readOnlyTransport{client.Transport}
	kube, kubeErr := kubernetes.NewForConfigAndClient(config, &refusing)
	untyped, untypedErr := dynamic.NewForConfigAndClient(config, &refusing)
	return ReadOnly{Kube: kube, Dynamic: untyped}, errors.Join(kubeErr, untypedErr)
}

type readOnlyTransport struct{ next http.RoundTripper }

func (t readOnlyTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodGet {
		return t.next.RoundTrip(req)
	}
	if req.Body != nil {
		req.Body.Close()
	}
	return nil, ErrReadOnly
}

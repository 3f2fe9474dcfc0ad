package baremetal

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
)

//go:embed baremetalhost.crd.yaml
var hostCRD []byte

var hostKind = schema.GroupVersionKind{Group: "metal3.io", Version: "v1alpha1", Kind: "BareMetalHost"}

type hostState string

const (
	stateNone                  hostState = ""
	stateRegistering           hostState = "registering"
	stateInspecting            hostState = "inspecting"
	statePreparing             hostState = "preparing"
	stateAvailable             hostState = "available"
	stateProvisioning          hostState = "provisioning"
	stateProvisioned           hostState = "provisioned"
	stateExternallyProvisioned hostState = "externally provisioned"
	stateDeprovisioning        hostState = "deprovisioning"
	statePoweringOff           hostState = "powering off before delete"
	stateDeleting              hostState = "deleting"
)

// host is the part of a BareMetalHost that the lab uses. Changes are patches, so the rest survives.
type host struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              hostSpec   `json:"spec"`
	Status            hostStatus `json:"status,omitzero"`
}

type hostSpec struct {
	Online                bool                    `json:"online"`
	BootMACAddress        string                  `json:"bootMACAddress"`
	BMC                   bmc                     `json:"bmc"`
	ExternallyProvisioned bool                    `json:"externallyProvisioned,omitempty"`
	ConsumerRef           *corev1.ObjectReference `json:"consumerRef,omitempty"`
	UserData              *corev1.SecretReference `json:"userData,omitempty"`
	CustomDeploy          *customDeploy           `json:"customDeploy,omitempty"`
}

type bmc struct {
	Address                        string `json:"address"`
	CredentialsName                string `json:"credentialsName"`
	DisableCertificateVerification bool   `json:"disableCertificateVerification"`
}

type customDeploy struct {
	Method string `json:"method"`
}

type hostStatus struct {
	OperationalStatus string `json:"operationalStatus"`
	ErrorType         string `json:"errorType"`
	ErrorMessage      string `json:"errorMessage"`
	PoweredOn         bool   `json:"poweredOn"`
	Provisioning      struct {
		State hostState `json:"state"`
	} `json:"provisioning"`
	Hardware *hardware `json:"hardware,omitempty"`
}

type hardware struct {
	Hostname string `json:"hostname"`
	NICs     []nic  `json:"nics"`
}

type nic struct {
	Name string `json:"name"`
	MAC  string `json:"mac"`
	IP   string `json:"ip,omitempty"`
}

func (h *host) state() hostState { return h.Status.Provisioning.State }

// hosts reads and writes the BareMetalHosts of the Machine API's namespace.
type hosts struct{ client client.Client }

// installCRD returns once the API server serves BareMetalHosts.
func (hs hosts) installCRD(ctx context.Context) error {
	if err := install.CreateYAML(ctx, hs.client, hostCRD); err != nil {
		return err
	}
	return hs.await(ctx, "the BareMetalHost API", func([]host) bool { return true })
}

func (hs hosts) await(ctx context.Context, what string, done func([]host) bool) error {
	var listErr error
	if err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		var all []host
		all, listErr = hs.list(ctx)
		return listErr == nil && done(all), nil
	}); err != nil {
		return fmt.Errorf("waiting for %s: %w", what, cmp.Or(listErr, err))
	}
	return nil
}

func (hs hosts) list(ctx context.Context) ([]host, error) {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(hostKind.GroupVersion().WithKind(hostKind.Kind + "List"))
	if err := hs.client.List(ctx, &list, client.InNamespace(install.MachineNamespace)); err != nil {
		return nil, fmt.Errorf("listing BareMetalHosts: %w", err)
	}
	all := make([]host, len(list.Items))
	for i, item := range list.Items {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &all[i]); err != nil {
			return nil, fmt.Errorf("reading BareMetalHost %s: %w", item.GetName(), err)
		}
	}
	return all, nil
}

func (hs hosts) create(ctx context.Context, h host) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&h)
	if err != nil {
		return fmt.Errorf("encoding BareMetalHost %s: %w", h.Name, err)
	}
	return install.Create(ctx, hs.client, &unstructured.Unstructured{Object: content})
}

// patch merges fields into a host, or into its status if that is what they hold.
func (hs hosts) patch(ctx context.Context, h *host, fields object) error {
	data, err := json.Marshal(fields)
	if err != nil {
		return fmt.Errorf("encoding a patch for BareMetalHost %s: %w", h.Name, err)
	}
	var target unstructured.Unstructured
	target.SetGroupVersionKind(hostKind)
	target.SetNamespace(h.Namespace)
	target.SetName(h.Name)
	patch := client.RawPatch(types.MergePatchType, data)
	if fields["status"] != nil {
		err = hs.client.Status().Patch(ctx, &target, patch)
	} else {
		err = hs.client.Patch(ctx, &target, patch)
	}
	if err != nil {
		return fmt.Errorf("patching BareMetalHost %s: %w", h.Name, err)
	}
	return nil
}

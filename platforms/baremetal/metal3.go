package baremetal

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/instance"
	"github.com/nodelife/nodelife/platforms/internal/setting"
)

const (
	machineNamespace = "openshift-machine-api"
	providerScheme   = "baremetalhost:///"
)

var hostResource = schema.GroupVersionResource{Group: "metal3.io", Version: "v1alpha1", Resource: "baremetalhosts"}

// bareMetalHost is the part of Metal3's type that is read here.
type bareMetalHost struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		BMC struct {
			Address         string `json:"address"`
			CredentialsName string `json:"credentialsName"`
			Insecure        bool   `json:"disableCertificateVerification"`
		} `json:"bmc"`
		BootMAC               string                  `json:"bootMACAddress"`
		Consumer              *corev1.ObjectReference `json:"consumerRef"`
		ExternallyProvisioned bool                    `json:"externallyProvisioned"`
	} `json:"spec"`
	Status struct {
		PoweredOn    bool   `json:"poweredOn"`
		ErrorMessage string `json:"errorMessage"`
		ErrorType    string `json:"errorType"`
		Provisioning struct {
			State string `json:"state"`
		} `json:"provisioning"`
		Hardware struct {
			Hostname string `json:"hostname"`
			NICs     []struct {
				IP  string `json:"ip"`
				MAC string `json:"mac"`
			} `json:"nics"`
		} `json:"hardware"`
	} `json:"status"`
}

// listBareMetalHosts covers every namespace, since a hub cluster keeps the hosts of others.
// A cluster without the API has none.
func (a *adapter) listBareMetalHosts(ctx context.Context) ([]bareMetalHost, error) {
	list, err := a.cluster.Dynamic.Resource(hostResource).List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("listing BareMetalHosts: %w", err)
	}
	hosts := make([]bareMetalHost, len(list.Items))
	for i, item := range list.Items {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &hosts[i]); err != nil {
			return nil, fmt.Errorf("reading BareMetalHost %s: %w", item.GetName(), err)
		}
	}
	return hosts, nil
}

func (a *adapter) AvailableHosts(ctx context.Context, providerSpec []byte) ([]string, error) {
	selector, err := hostSelector(providerSpec)
	if err != nil {
		return nil, fmt.Errorf("reading the provider spec's hostSelector: %w", err)
	}
	hosts, err := a.listBareMetalHosts(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, h := range hosts {
		if h.Namespace == machineNamespace && h.available() && selector.Matches(labels.Set(h.Labels)) {
			names = append(names, h.Name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// hostSelector is not a LabelSelector: its operators are those of a selector string, such as "in" and "!".
func hostSelector(providerSpec []byte) (labels.Selector, error) {
	var spec struct {
		HostSelector struct {
			MatchLabels      map[string]string
			MatchExpressions []struct {
				Key, Operator string
				Values        []string
			}
		}
	}
	if err := json.Unmarshal(providerSpec, &spec); err != nil {
		return nil, err
	}
	selector := labels.SelectorFromSet(spec.HostSelector.MatchLabels)
	for _, e := range spec.HostSelector.MatchExpressions {
		requirement, err := labels.NewRequirement(e.Key, selection.Operator(strings.ToLower(e.Operator)), e.Values)
		if err != nil {
			return nil, err
		}
		selector = selector.Add(*requirement)
	}
	return selector, nil
}

func (h bareMetalHost) available() bool {
	state := h.Status.Provisioning.State
	return (state == "available" || state == "ready") && !h.inUse() && h.Status.ErrorMessage == "" && h.DeletionTimestamp == nil
}

func (h bareMetalHost) inUse() bool {
	state := h.Status.Provisioning.State
	return h.Spec.Consumer != nil || h.Spec.ExternallyProvisioned || state == "provisioning" || state == "provisioned"
}

// id is the providerID without its UID.
func (h bareMetalHost) id() string { return providerScheme + h.Namespace + "/" + h.Name }

// identity is what tells this host from others, in the hosts file's terms.
func (h bareMetalHost) identity() host {
	out := host{name: h.Name, nodeName: h.Status.Hardware.Hostname, macs: []string{strings.ToLower(h.Spec.BootMAC)}}
	for _, nic := range h.Status.Hardware.NICs {
		out.ips = instance.AddIP(out.ips, nic.IP)
		out.macs = append(out.macs, strings.ToLower(nic.MAC))
	}
	out.bmc, _ = parseBMC(h.Spec.BMC.Address, "ipmi", "") // An address that cannot be read matches nothing.
	return out
}

// describe treats the installed system as the instance: it is gone once the host is released.
// The operator's error message is left out, since it may quote an image's URL.
func (h bareMetalHost) describe() platform.Instance {
	state := h.Status.Provisioning.State
	out := platform.Instance{
		ID: h.id(), Name: h.Name, State: platform.Pending, Detail: state + ", powered off",
		PrivateIPs: h.identity().ips, DNSNames: instance.AddName(nil, h.Status.Hardware.Hostname),
	}
	if h.Status.PoweredOn {
		out.Detail = state + ", powered on"
	}
	if h.Status.ErrorType != "" {
		out.Detail += ", " + h.Status.ErrorType
	}
	switch {
	case !h.inUse() && state != "deprovisioning":
		out.State = platform.Gone
	case state == "unmanaged":
		// Nothing watches the power of a host that has no BMC details, so a member is taken to run.
		out.State, out.Detail = platform.Running, state
	case state != "provisioned" && state != "externally provisioned":
	case h.Status.PoweredOn:
		out.State = platform.Running
	default:
		out.State = platform.Stopped
	}
	return out
}

// bmcOf returns the BMC details with which the cluster itself manages the host.
func (a *adapter) bmcOf(ctx context.Context, h bareMetalHost) (bmc, error) {
	source := "spec.bmc of BareMetalHost " + h.Name
	if h.Spec.BMC.Address == "" {
		return bmc{source: source}, nil
	}
	b, err := parseBMC(h.Spec.BMC.Address, "ipmi", "")
	if err != nil {
		return bmc{}, setting.Wrong(source, "the address %w", err)
	}
	secret, err := a.cluster.Kube.CoreV1().Secrets(h.Namespace).Get(ctx, h.Spec.BMC.CredentialsName, metav1.GetOptions{})
	if err != nil {
		return bmc{}, fmt.Errorf("reading the BMC credentials of BareMetalHost %s: %w", h.Name, err)
	}
	b.user, b.password = strings.TrimSpace(string(secret.Data["username"])), strings.TrimSpace(string(secret.Data["password"]))
	b.insecure, b.source = h.Spec.BMC.Insecure, source
	return b, nil
}

package baremetal

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/controller/machine"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/machineapi"
)

const hostAnnotation = "metal3.io/BareMetalHost"

// providerSpec is BareMetalMachineProviderSpec, which is not in openshift/api.
type providerSpec struct {
	metav1.TypeMeta `json:",inline"`
	Image           struct {
		URL      string `json:"url"`
		Checksum string `json:"checksum"`
	} `json:"image"`
	CustomDeploy customDeploy            `json:"customDeploy"`
	UserData     *corev1.SecretReference `json:"userData,omitempty"`
	HostSelector struct {
		MatchLabels      map[string]string                 `json:"matchLabels,omitempty"`
		MatchExpressions []metav1.LabelSelectorRequirement `json:"matchExpressions,omitempty"`
	} `json:"hostSelector"`
}

// selector reads hostSelector, whose operators are those of a selector string and not of a LabelSelector.
func (spec *providerSpec) selector() (labels.Selector, error) {
	selector := labels.SelectorFromSet(spec.HostSelector.MatchLabels)
	for _, expression := range spec.HostSelector.MatchExpressions {
		operator := selection.Operator(strings.ToLower(string(expression.Operator)))
		requirement, err := labels.NewRequirement(expression.Key, operator, expression.Values)
		if err != nil {
			return nil, fmt.Errorf("reading hostSelector: %w", err)
		}
		selector = selector.Add(*requirement)
	}
	return selector, nil
}

// actuator stands in for cluster-api-provider-baremetal.
type actuator struct {
	client client.Client
	hosts  hosts
}

func consumerRef(namespace, machineName string) *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: machinev1.GroupVersion.String(), Kind: "Machine", Namespace: namespace, Name: machineName}
}

// hostOf returns nil if the Machine consumes no host.
func (a actuator) hostOf(ctx context.Context, m *machinev1.Machine) (*host, error) {
	all, err := a.hosts.list(ctx)
	at := slices.IndexFunc(all, func(h host) bool { return ptr.Equal(h.Spec.ConsumerRef, consumerRef(m.Namespace, m.Name)) })
	if at < 0 {
		return nil, err
	}
	return &all[at], nil
}

// Exists is false until the host is provisioned, so a Machine has no addresses before that.
func (a actuator) Exists(ctx context.Context, m *machinev1.Machine) (bool, error) {
	h, err := a.hostOf(ctx, m)
	return h != nil && (h.state() == stateProvisioned || h.state() == stateExternallyProvisioned), err
}

func (a actuator) Create(ctx context.Context, m *machinev1.Machine) error {
	spec, err := machineapi.DecodeSpec[providerSpec](m)
	if err != nil {
		return err
	}
	if spec.CustomDeploy.Method == "" {
		return machine.InvalidMachineConfiguration("Missing fields from ProviderSpec: [CustomDeploy.Method]")
	}
	h, err := a.hostOf(ctx, m)
	if err == nil && h == nil {
		h, err = a.claim(ctx, m, spec)
	}
	if err != nil {
		return err
	}
	// With no host the Machine carries an error and yet has not failed: one may still come.
	base := client.MergeFrom(m.DeepCopy())
	m.Status.ErrorReason, m.Status.ErrorMessage = nil, nil
	if h == nil {
		m.Status.ErrorReason = ptr.To(machinev1.InsufficientResourcesMachineError)
		m.Status.ErrorMessage = ptr.To("No available BareMetalHost found")
	}
	if err := a.client.Status().Patch(ctx, m, base); err != nil {
		return fmt.Errorf("patching the status of machine %s: %w", m.Name, err)
	}
	if h == nil {
		return machineapi.ErrNotYet
	}
	return machineapi.Publish(ctx, a.client, m, hostReport(h))
}

func hostReport(h *host) machineapi.Report {
	return machineapi.Report{State: string(h.state()), Annotations: map[string]string{hostAnnotation: h.Namespace + "/" + h.Name}}
}

// claim takes a free host at random, or returns nil if there is none.
func (a actuator) claim(ctx context.Context, m *machinev1.Machine, spec *providerSpec) (*host, error) {
	selector, err := spec.selector()
	if err != nil {
		return nil, err
	}
	all, err := a.hosts.list(ctx)
	free := slices.DeleteFunc(all, func(h host) bool {
		return h.state() != stateAvailable || h.Spec.ConsumerRef != nil || h.DeletionTimestamp != nil ||
			h.Status.ErrorMessage != "" || h.Spec.ExternallyProvisioned || !selector.Matches(labels.Set(h.Labels))
	})
	if len(free) == 0 {
		return nil, err
	}
	h := &free[rand.IntN(len(free))]
	return h, a.hosts.patch(ctx, h, object{"spec": object{
		"consumerRef":  consumerRef(m.Namespace, m.Name),
		"customDeploy": spec.CustomDeploy,
		"userData":     spec.UserData,
		"online":       true,
	}})
}

func (a actuator) Update(ctx context.Context, m *machinev1.Machine) error {
	h, err := a.hostOf(ctx, m)
	if err != nil {
		return err
	}
	if h == nil || h.Status.Hardware == nil {
		return fmt.Errorf("host not found for machine %s", m.Name)
	}
	report := hostReport(h)
	report.ProviderID = fmt.Sprintf("baremetalhost:///%s/%s/%s", h.Namespace, h.Name, h.UID)
	for _, nic := range h.Status.Hardware.NICs {
		report.Addresses = append(report.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: nic.IP})
	}
	report.Addresses = append(report.Addresses,
		corev1.NodeAddress{Type: corev1.NodeHostName, Address: h.Status.Hardware.Hostname},
		corev1.NodeAddress{Type: corev1.NodeInternalDNS, Address: h.Status.Hardware.Hostname})
	if err := machineapi.Publish(ctx, a.client, m, report); err != nil || m.Status.NodeRef == nil {
		return err
	}
	return a.setNodeProviderID(ctx, m.Status.NodeRef.Name, report.ProviderID)
}

// setNodeProviderID does what a cloud controller would; bare metal has none.
func (a actuator) setNodeProviderID(ctx context.Context, name, providerID string) error {
	var node corev1.Node
	if err := a.client.Get(ctx, client.ObjectKey{Name: name}, &node); err != nil || node.Spec.ProviderID != "" {
		return client.IgnoreNotFound(err)
	}
	base := client.MergeFrom(node.DeepCopy())
	node.Spec.ProviderID = providerID
	if err := a.client.Patch(ctx, &node, base); err != nil {
		return fmt.Errorf("setting the provider ID of node %s: %w", name, err)
	}
	return nil
}

// Delete asks for the host to be deprovisioned, and lets go of it only afterwards.
func (a actuator) Delete(ctx context.Context, m *machinev1.Machine) error {
	h, err := a.hostOf(ctx, m)
	if h == nil {
		return err
	}
	if h.Spec.CustomDeploy != nil || h.Spec.Online {
		if err := a.hosts.patch(ctx, h, object{"spec": object{"customDeploy": nil, "userData": nil, "online": false}}); err != nil {
			return err
		}
		return machineapi.ErrNotYet
	}
	if slices.Contains([]hostState{stateProvisioning, stateProvisioned, stateDeprovisioning}, h.state()) || h.Status.PoweredOn {
		return machineapi.ErrNotYet
	}
	return a.hosts.patch(ctx, h, object{"spec": object{"consumerRef": nil}})
}

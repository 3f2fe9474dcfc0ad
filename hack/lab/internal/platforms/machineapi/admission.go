package machineapi

import (
	machinev1 "github.com/openshift/api/machine/v1beta1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// machineSetPolicy holds the MachineSet webhook's rules that a clone can break.
func machineSetPolicy() []client.Object {
	policy, binding := newPolicy("validation.machineset.machine.openshift.io", []string{"machinesets"},
		admissionv1.Validation{
			Expression: `oldObject == null || object.spec.?selector == oldObject.spec.?selector`,
			Message:    "spec.selector: Forbidden: selector is immutable",
		},
		admissionv1.Validation{
			Expression: `object.spec.?selector.?matchLabels.orValue({}).all(key,
				object.spec.?template.?metadata.?labels[?key] == optional.of(object.spec.selector.matchLabels[key]))`,
			Message: "spec.template.metadata.labels: Invalid value: `selector` does not match template `labels`",
		})
	return []client.Object{policy, binding}
}

// AzurePolicy holds the Azure rule of both webhooks: no public address in a cluster
// whose DNS config has no public zone.
func AzurePolicy() []client.Object {
	policy, binding := newPolicy("azure.validation.machine.openshift.io", []string{"machines", "machinesets"},
		admissionv1.Validation{
			Expression: `has(params.spec.publicZone) || object.metadata.?deletionTimestamp.hasValue() ||
				!variables.spec.?providerSpec.?value.?publicIP.orValue(false)`,
			Message: "providerSpec.publicIP: Forbidden: publicIP is not allowed in Azure disconnected installation",
		})
	policy.Spec.Variables = []admissionv1.Variable{{
		Name:       "spec",
		Expression: `request.kind.kind == "MachineSet" ? dyn(object).spec.template.spec : dyn(object).spec`,
	}}
	policy.Spec.ParamKind = &admissionv1.ParamKind{APIVersion: "config.openshift.io/v1", Kind: "DNS"}
	binding.Spec.ParamRef = &admissionv1.ParamRef{Name: "cluster", ParameterNotFoundAction: ptr.To(admissionv1.AllowAction)}
	return []client.Object{policy, binding}
}

func newPolicy(name string, resources []string, rules ...admissionv1.Validation) (*admissionv1.ValidatingAdmissionPolicy, *admissionv1.ValidatingAdmissionPolicyBinding) {
	for i := range rules {
		// A webhook's refusal is a 403.
		rules[i].Reason = ptr.To(metav1.StatusReasonForbidden)
	}
	policy := &admissionv1.ValidatingAdmissionPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			// As the webhooks are registered.
			FailurePolicy: ptr.To(admissionv1.Ignore),
			MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{
				RuleWithOperations: admissionv1.RuleWithOperations{
					Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
					Rule: admissionv1.Rule{
						APIGroups:   []string{machinev1.GroupName},
						APIVersions: []string{machinev1.GroupVersion.Version},
						Resources:   resources,
					},
				},
			}}},
			Validations: rules,
		},
	}
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName:        name,
			ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
		},
	}
	return policy, binding
}

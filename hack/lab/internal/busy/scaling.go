package busy

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
	"github.com/nodelife/nodelife/hack/lab/internal/openshift"
)

const (
	// neighbourLabel is on the Nodes of the neighbours' MachineSets.
	neighbourLabel  = "example.com/batch"
	machineSetLabel = "machine.openshift.io/cluster-api-machineset"

	candidateTaint   = "DeletionCandidateOfClusterAutoscaler"
	toBeDeletedTaint = "ToBeDeletedByClusterAutoscaler"
	// unneededTime is how long the autoscaler waits before it removes an unneeded node. The real default is ten minutes.
	unneededTime = 5 * time.Second
)

// clusterAutoscaler belongs to the neighbours, so a run has to use it as it is.
const clusterAutoscaler = `
apiVersion: autoscaling.openshift.io/v1
kind: ClusterAutoscaler
metadata: {name: default}
spec:
  scaleDown: {enabled: true, delayAfterAdd: 10s, unneededTime: 5s}
`

// machineSets are the neighbours' own. Between them they have one worker at most.
type machineSets struct {
	*Cluster
	manual, autoscaled *machinev1.MachineSet
}

// createMachineSets returns nil where neighbours cannot add a worker: without MachineSets, and on
// bare metal, where they would have no host but the spare that the suite needs.
func (c *Cluster) createMachineSets(ctx context.Context) (*machineSets, error) {
	var infra configv1.Infrastructure
	var all machinev1.MachineSetList
	if err := errors.Join(c.oc.Get(ctx, client.ObjectKey{Name: "cluster"}, &infra), c.oc.List(ctx, &all)); err != nil {
		return nil, fmt.Errorf("looking for a MachineSet to copy: %w", err)
	}
	i := slices.IndexFunc(all.Items, func(set machinev1.MachineSet) bool { return set.Status.ReadyReplicas > 0 })
	if i < 0 || infra.Status.PlatformStatus.Type == configv1.BareMetalPlatformType {
		return nil, nil
	}
	emptyCopy := func(suffix string) *machinev1.MachineSet {
		source, name := all.Items[i].DeepCopy(), infra.Status.InfrastructureName+suffix
		set := &machinev1.MachineSet{
			ObjectMeta: metav1.ObjectMeta{Namespace: source.Namespace, Name: name, Labels: source.Labels, Annotations: source.Annotations},
			Spec:       source.Spec,
		}
		set.Spec.Replicas = new(int32(0))
		set.Spec.Selector.MatchLabels[machineSetLabel], set.Spec.Template.Labels[machineSetLabel] = name, name
		set.Spec.Template.Spec.Labels = map[string]string{neighbourLabel: ""}
		return set
	}
	// These names sort after those of the installer's MachineSets, so the first set is still one of the installer's.
	sets := &machineSets{c, emptyCopy("-workload"), emptyCopy("-workload-auto")}
	metav1.SetMetaDataAnnotation(&sets.autoscaled.ObjectMeta, "machine.openshift.io/cluster-api-autoscaler-node-group-min-size", "0")
	metav1.SetMetaDataAnnotation(&sets.autoscaled.ObjectMeta, "machine.openshift.io/cluster-api-autoscaler-node-group-max-size", "1")
	err := errors.Join(
		c.oc.Create(ctx, sets.manual),
		c.oc.Create(ctx, sets.autoscaled),
		openshift.Apply(ctx, c.oc, strings.NewReader(clusterAutoscaler)),
	)
	if err != nil {
		return nil, fmt.Errorf("creating the neighbours' MachineSets: %w", err)
	}
	return sets, nil
}

// plan adds a worker and removes it again, as oc scale does or as the cluster autoscaler does.
func (m *machineSets) plan(_ context.Context, choice int) (*deed, error) {
	kind, set, tool := Scale, m.manual, m.oc
	if choice%2 == 0 {
		kind, set, tool = Autoscale, m.autoscaled, m.autoscaler
	}
	shrunk := false
	return &deed{
		kind: kind, target: set.Name,
		do: func(ctx context.Context) error {
			if err := scale(ctx, tool, set, 1); err != nil {
				return err
			}
			// A Machine that goes before it has its Node is not drained, though a tenant may just have arrived.
			return await(ctx, 2*time.Minute, func(ctx context.Context) error { return m.joined(ctx, set) })
		},
		undo: func(ctx context.Context) error {
			if !shrunk {
				if err := m.shrink(ctx, tool, set); err != nil {
					return err
				}
				shrunk = true
			}
			return m.gone(ctx, set)
		},
	}, nil
}

func scale(ctx context.Context, tool client.Client, set *machinev1.MachineSet, replicas int32) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var size autoscalingv1.Scale
		if err := tool.SubResource("scale").Get(ctx, set.DeepCopy(), &size); err != nil {
			return err
		}
		size.Spec.Replicas = replicas
		return tool.SubResource("scale").Update(ctx, set.DeepCopy(), client.WithSubResourceBody(&size))
	})
}

func members(ctx context.Context, reader client.Reader, set *machinev1.MachineSet) ([]machinev1.Machine, error) {
	var machines machinev1.MachineList
	err := reader.List(ctx, &machines, client.InNamespace(set.Namespace), client.MatchingLabels{machineSetLabel: set.Name})
	return machines.Items, err
}

func (m *machineSets) joined(ctx context.Context, set *machinev1.MachineSet) error {
	machines, err := members(ctx, m.config.Cache, set)
	if err != nil || len(machines) == 0 || machines[0].Status.NodeRef == nil {
		return errors.Join(err, errors.New("the worker has no Node"))
	}
	var node corev1.Node
	err = m.config.Cache.Get(ctx, client.ObjectKey{Name: machines[0].Status.NodeRef.Name}, &node)
	if err != nil || !kube.NodeReady(&node) {
		return errors.Join(err, errors.New("the worker is not Ready"))
	}
	// The daemon's first sync ends with an uncordon, which must not fall into the drain.
	if _, finished := node.Annotations[machineconfig.Reason]; !finished {
		return errors.New("the worker's machine-config daemon has not finished")
	}
	return nil
}

func (m *machineSets) shrink(ctx context.Context, tool client.Client, set *machinev1.MachineSet) error {
	machines, err := members(ctx, m.oc, set)
	if err != nil {
		return err
	}
	for _, machine := range machines {
		if machine.Status.NodeRef != nil {
			err = errors.Join(err, m.withdrawQueue(ctx, machine.Status.NodeRef.Name))
		}
		if set == m.autoscaled {
			err = errors.Join(err, m.condemn(ctx, &machine))
		}
	}
	if err != nil {
		return err
	}
	return scale(ctx, tool, set, 0)
}

// withdrawQueue deletes a replica of queue that came before the Node had its label, and that no drain could move.
func (m *machineSets) withdrawQueue(ctx context.Context, node string) error {
	var pods corev1.PodList
	err := m.oc.List(ctx, &pods, client.InNamespace(tenantNamespace), client.MatchingLabels{"app": "queue"},
		client.MatchingFields{"spec.nodeName": node})
	for _, pod := range pods.Items {
		m.mu.Lock()
		m.withdrawn.Insert(pod.UID)
		m.mu.Unlock()
		err = errors.Join(err, client.IgnoreNotFound(m.oc.Delete(ctx, &pod)))
	}
	return err
}

// condemn marks a Machine and its Node as the autoscaler does before it lowers the replicas.
func (m *machineSets) condemn(ctx context.Context, machine *machinev1.Machine) error {
	if node := machine.Status.NodeRef; node != nil {
		if err := m.taint(ctx, node.Name, candidateTaint, corev1.TaintEffectPreferNoSchedule); err != nil {
			return err
		}
		sleep(ctx, unneededTime)
		if err := m.taint(ctx, node.Name, toBeDeletedTaint, corev1.TaintEffectNoSchedule); err != nil {
			return err
		}
	}
	mark := merge(`{"metadata":{"annotations":{"machine.openshift.io/delete-machine":%q}}}`, time.Now().String())
	return client.IgnoreNotFound(m.autoscaler.Patch(ctx, machine, mark))
}

func (m *machineSets) taint(ctx context.Context, name, key string, effect corev1.TaintEffect) error {
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var node corev1.Node
		err := m.autoscaler.Get(ctx, client.ObjectKey{Name: name}, &node)
		if err != nil || slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key }) {
			return err
		}
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: strconv.FormatInt(time.Now().Unix(), 10), Effect: effect})
		return m.autoscaler.Update(ctx, &node)
	}))
}

// gone fails while anything is left of the set's worker. It deletes the worker's CSRs, which
// Kubernetes would do an hour later, so that whatever remains on a paused lab is the suite's.
func (m *machineSets) gone(ctx context.Context, set *machinev1.MachineSet) error {
	machines, err := members(ctx, m.config.Cache, set)
	if err != nil || len(machines) > 0 {
		return errors.Join(err, errors.New("the worker's Machine is still there"))
	}
	var nodes corev1.NodeList
	var csrs certificatesv1.CertificateSigningRequestList
	err = errors.Join(m.config.Cache.List(ctx, &nodes), m.config.Cache.List(ctx, &csrs))
	if slices.ContainsFunc(nodes.Items, func(node corev1.Node) bool { return m.Added(node.Name) }) {
		return errors.New("the worker's Node is still there")
	}
	for _, csr := range csrs.Items {
		if m.Added(subjectOf(&csr)) {
			err = errors.Join(err, client.IgnoreNotFound(m.oc.Delete(ctx, &csr)))
		}
	}
	return err
}

// subjectOf returns the name of the Node that a CSR is for, or "" if it cannot be read.
func subjectOf(csr *certificatesv1.CertificateSigningRequest) string {
	block, _ := pem.Decode(csr.Spec.Request)
	if block == nil {
		return ""
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(request.Subject.CommonName, "system:node:")
}

// noteHosts remembers every name of the neighbours' workers. A Machine lists its names before its Node can register.
func (c *Cluster) noteHosts(ctx context.Context) error {
	var machines machinev1.MachineList
	err := c.config.Cache.List(ctx, &machines)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, machine := range machines.Items {
		_, labelled := machine.Spec.Labels[neighbourLabel]
		// The suite's clone of a neighbour's set would have the label too.
		if _, cloned := machine.Labels[suiteLabel]; !labelled || cloned {
			continue
		}
		c.hosts.Insert(machine.Name)
		for _, address := range machine.Status.Addresses {
			if address.Address != "" {
				c.hosts.Insert(strings.ToLower(address.Address))
			}
		}
	}
	return err
}

package change

import (
	"context"
	"fmt"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/state"
)

func (c *Client) addressOfSet(namespace, name string) ledger.Object {
	api := c.Cluster.MachineAPIOf(namespace)
	return ledger.Object{Group: api.Group, Version: api.Version, Resource: "machinesets", Namespace: namespace, Name: name}
}

// isStillOurs reports whether a run's clone exists, and nobody has adopted it.
func (c *Client) isStillOurs(ctx context.Context, entry ledger.Entry) (bool, error) {
	address := c.addressOfSet(entry.MachineSet.Namespace(), entry.MachineSet.Name)
	found, err := c.clientFor(address).Get(ctx, address.Name, metav1.GetOptions{})
	if err != nil || !ours(found, entry) {
		return false, cluster.IgnoreNotFound(err)
	}
	why, err := c.whyAdopted(ctx, found, entry.Run)
	return why == "", err
}

// drainOthers moves other people's pods off a clone's Node.
func (c *Client) drainOthers(ctx context.Context, entry ledger.Entry, name string) error {
	node := c.Timeline.Find(state.Named(name)).Node
	list := func(ctx context.Context) ([]corev1.Pod, error) { return c.OthersPods(ctx, name) }
	found, err := list(ctx)
	if len(found) == 0 || node == nil || !state.IsReady(node) {
		return err
	}
	if isOurs, err := c.isStillOurs(ctx, entry); !isOurs {
		return err
	}
	if err := Cordon(ctx, c.Cluster.Kube, name); err != nil {
		return err
	}
	return c.evictOnce(ctx, node, found, list)
}

// emptyMirrored removes the Machines of a clone that has a mirror, before the clone goes and takes the mirror with it.
// Some releases of Cluster API never finish deleting a Machine whose set has gone.
func (c *Client) emptyMirrored(ctx context.Context, entry ledger.Entry) error {
	if isOurs, err := c.isStillOurs(ctx, entry); !isOurs {
		return err
	}
	machines, err := c.machinesOfClone(ctx, entry)
	if err != nil {
		return err
	}
	for _, machine := range machines {
		if err := c.awaitMoved(ctx, machine.Name); err != nil {
			return err
		}
	}
	if err := c.Scale(ctx, entry, 0); err != nil {
		return err
	}
	return c.removeAllMachines(ctx, entry)
}

// awaitMoved waits for a Machine's move between the APIs to end. One that is deleted on its way stays paused in both, with its instance.
func (c *Client) awaitMoved(ctx context.Context, name string) error {
	limited, cancel := c.bounded(ctx)
	defer cancel()
	client := c.Cluster.Machines(state.MachineNamespace)
	var last *machinev1.Machine
	err := cluster.Until(limited, client.Untyped, name, func(stored *unstructured.Unstructured) bool {
		if stored == nil {
			return true
		}
		machine, err := client.Decode(stored, nil)
		if err != nil {
			return false
		}
		last = machine
		return !clusterapi.IsMoving(machine)
	})
	switch {
	case err != nil && last == nil:
		return fmt.Errorf("reading Machine %s: %w", name, err)
	case err != nil && last.Status.AuthoritativeAPI == machinev1.MachineAuthorityMigrating:
		return fmt.Errorf("the Machine %s is still Migrating, and cannot be deleted until one API has it: %w", name, err)
	}
	return nil // A move that has never begun does no harm.
}

// handOverTemplate takes the run's mark off a clone's template, if it has one, for a set that is somebody else's.
func (c *Client) handOverTemplate(ctx context.Context, template *ledger.Object, set string) error {
	if template == nil {
		return nil
	}
	what := fmt.Sprintf("%s: MachineSet %s needs it", template, set)
	return c.handOver(ctx, c.clientFor(*template), &metav1.ObjectMeta{Name: template.Name}, what)
}

// templateOfClone returns the address of a clone's template in Cluster API, or nil if it has none. For a clone in
// the Machine API, that is the template of the mirror which OpenShift may have made. It must be read before the clone is deleted.
func (c *Client) templateOfClone(ctx context.Context, entry ledger.Entry) (*ledger.Object, error) {
	if entry.MachineSet.Template != nil || !c.Cluster.Serves(clusterapi.Group) {
		return entry.MachineSet.Template, nil
	}
	mirror, err := c.Cluster.MachineSets(state.ClusterAPINamespace).Get(ctx, entry.MachineSet.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("looking for a mirror in Cluster API: %w", err)
	}
	kind, err := c.templateKind(ctx, mirror)
	address := addressOf(kind, mirror)
	address.Name = clusterapi.TemplateOf(mirror).Name
	return &address, err
}

// removeFromClusterAPI ends the removal of a clone that has a template, once its Machines have gone.
// It waits for the set to go from both APIs, and deletes whatever OpenShift's operator has left of a mirror.
func (c *Client) removeFromClusterAPI(ctx context.Context, entry ledger.Entry, template ledger.Object) error {
	name := entry.MachineSet.Name
	for _, namespace := range slices.Compact([]string{entry.MachineSet.Namespace(), state.ClusterAPINamespace}) {
		if err := c.removeByName(ctx, c.addressOfSet(namespace, name)); err != nil {
			return err
		}
	}
	// A mirror's template does not bear the run's mark, but is named after the set.
	if !strings.HasPrefix(template.Name, name) {
		return nil
	}
	sets, err := c.Cluster.MachineSets(state.ClusterAPINamespace).ByName(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("looking for other users of %s: %w", template, err)
	}
	for _, set := range sets {
		if clusterapi.TemplateOf(set).Name == template.Name { // Somebody has copied the clone.
			return c.handOverTemplate(ctx, &template, set.Name)
		}
	}
	return c.removeByName(ctx, template)
}

func (c *Client) removeByName(ctx context.Context, address ledger.Object) error {
	client := c.clientFor(address)
	err := cluster.IgnoreNotFound(client.Delete(ctx, address.Name, metav1.DeleteOptions{}))
	if err == nil {
		err = cluster.Until(ctx, client, address.Name, func(now *unstructured.Unstructured) bool { return now == nil })
	}
	if err != nil {
		return fmt.Errorf("removing %s: %w", address, err)
	}
	return nil
}

// isClusterAPIsCluster is true of the owner that Cluster API gives to every set, template and health check.
func isClusterAPIsCluster(owner metav1.OwnerReference) bool {
	return owner.Kind == "Cluster" && strings.HasPrefix(owner.APIVersion, clusterapi.Group+"/")
}

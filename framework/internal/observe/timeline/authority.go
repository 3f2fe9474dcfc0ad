package timeline

import (
	"context"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/state"
)

// chooser takes an event of any of a kind's watches, and returns the event for the timeline. The object is nil if there is none.
type chooser func(object state.Object, deleted bool) (_ state.Object, gone bool)

// informOfClusterAPI watches what Cluster API has in place of one of the Machine API's kinds.
// It returns the chooser that the Machine API's watch must share, or nil for a kind that has no mirrors.
func (f *feed) informOfClusterAPI(ctx context.Context, c *cluster.Connection, kind store.Resource) (choose chooser) {
	watch := func(group, plural string) {
		client := c.Dynamic.Resource(c.Preferred(group).WithResource(plural)).Namespace(state.ClusterAPINamespace)
		list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, options)
		}
		// A user of the Machine API need not have any right there. A scenario on Cluster API's workers asks for its own.
		optional := store.Resource{Name: state.Kind(plural + "." + group), Evidence: true}
		f.inform(ctx, optional, &cache.ListWatch{ListWithContextFunc: list, WatchFuncWithContext: client.Watch},
			&unstructured.Unstructured{}, &mirror{kind: kind.Name, choose: choose})
	}
	switch kind.Name {
	case state.MachineSets:
		choose = byAuthority[*machinev1.MachineSet]()
	case state.Machines:
		choose = withComplaints(byAuthority[*machinev1.Machine]())
		if c.Serves(clusterapi.InfrastructureGroup) {
			watch(clusterapi.InfrastructureGroup, clusterapi.ProviderMachines(c.Platform()))
		}
	default:
	}
	watch(clusterapi.Group, kind.Plural)
	return choose
}

// byAuthority makes one object of a Machine or a MachineSet and its mirror, which come through two watches.
// The timeline sees the authoritative side, and sees it go only once both sides have.
func byAuthority[T clusterapi.Mirrored]() chooser {
	old, twins := map[string]T{}, map[string]T{}
	return func(object state.Object, deleted bool) (state.Object, bool) {
		name, side := object.GetName(), old
		if state.ByClusterAPI(object) {
			side = twins
		}
		// Anything but a side only has the object of that name shown again.
		typed, isSide := object.(T)
		if isSide && deleted {
			delete(side, name)
		} else if isSide {
			side[name] = typed
		}
		switch now := clusterapi.Authoritative(old[name], twins[name]); {
		case now != nil:
			return now.DeepCopyObject().(state.Object), false // Applying an object trims it, and this one may be shown again.
		case isSide:
			return object, true
		}
		return nil, false
	}
}

// withComplaints adds to a chooser of Machines what the provider's objects say is wrong.
func withComplaints(choose chooser) chooser {
	complaints := map[string]string{}
	return func(object state.Object, deleted bool) (state.Object, bool) {
		name := object.GetName()
		if providers, is := object.(*unstructured.Unstructured); is {
			if complaints[name] = clusterapi.ComplaintOf(providers); deleted {
				delete(complaints, name)
			}
		}
		chosen, gone := choose(object, deleted)
		if chosen == nil {
			return nil, false
		}
		return clusterapi.WithComplaint(chosen.(*machinev1.Machine), complaints[name]), gone
	}
}

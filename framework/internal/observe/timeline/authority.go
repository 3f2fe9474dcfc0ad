package timeline

import (
	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/state"
)

// chooser takes an event of either API, and returns the event for the timeline. The object is nil if there is none.
type chooser func(object state.Object, deleted bool) (_ state.Object, gone bool)

// byAuthority makes one object of a Machine or a MachineSet and its mirror, which come through two watches.
// The timeline sees the authoritative side, and sees it go only once both sides have.
func byAuthority[T clusterapi.Mirrored]() chooser {
	old, twins, shown := map[string]T{}, map[string]T{}, map[string]bool{}
	return func(object state.Object, deleted bool) (state.Object, bool) {
		name, side := object.GetName(), old
		if state.ByClusterAPI(object) {
			side = twins
		}
		side[name] = object.(T)
		if deleted {
			delete(side, name)
		}
		now := clusterapi.Authoritative(old[name], twins[name])
		switch {
		case now == nil && shown[name]:
			delete(shown, name)
			return object, true
		case now == nil, old[name] == nil && !shown[name] && clusterapi.IsPaused(now):
			return nil, false // A mirror may be heard of before its original.
		}
		shown[name] = true
		return now.DeepCopyObject().(state.Object), false // Applying an object trims it, and this one may be shown again.
	}
}

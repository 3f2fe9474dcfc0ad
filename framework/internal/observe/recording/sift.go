package recording

import (
	"crypto/sha256"

	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/state"
)

// sifter turns a cluster's events into a recording's.
type sifter struct {
	scrubber scrubber
	// latest holds a digest of each object's last recorded form, so that a mere heartbeat adds no event.
	latest map[[2]string][sha256.Size]byte
}

func newSifter(redactor text.Redactor) sifter {
	return sifter{scrubber{redactor, map[[2]string]string{}}, map[[2]string][sha256.Size]byte{}}
}

// sift reports whether the event changes anything that a stage reads.
func (s sifter) sift(kind state.Kind, event store.Event) (_ Event, changed bool) {
	object, essence := s.scrubber.object(event.Object)
	key := [2]string{string(kind), event.Object.GetName()}
	digest := sha256.Sum256([]byte(essence))
	if object == nil || (!event.Deleted && s.latest[key] == digest) {
		return Event{}, false
	}
	if event.Deleted {
		delete(s.latest, key)
	} else {
		s.latest[key] = digest
	}
	return Event{Kind: kind, Object: object, Deleted: event.Deleted, NearOutage: event.NearOutage}, true
}

package dump

import (
	"cmp"
	"errors"
	"slices"

	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
)

// part is what one gathering holds.
type part struct {
	origin
	items []item
	logs  []snapshot.Log
	// answered holds the kinds of which a file was read, and damaged those of which one was not.
	answered, damaged []*snapshot.Kind
	// unreadable lists the files that a verdict needs, and passedOver the other damaged ones.
	unreadable, passedOver []Unreadable
	// used counts the files that were read or listed.
	used int
	// nothing says why a file that is a part of its own gave nothing to judge.
	nothing string
}

// has reports whether the part has a file of a kind, readable or not.
func (p *part) has(kind *snapshot.Kind) bool {
	return slices.Contains(p.answered, kind) || slices.Contains(p.damaged, kind)
}

func isJudged(kind *snapshot.Kind) bool { return kind.Use == snapshot.Judged }

func isNeeded(kind *snapshot.Kind) bool { return isJudged(kind) || kind.Use == snapshot.Describes }

func (p *part) hasJudged() bool {
	return slices.ContainsFunc(p.answered, isJudged) || slices.ContainsFunc(p.damaged, isJudged)
}

// store takes in one file. An empty one is what a request that timed out leaves: unknown, but not corrupt.
func (p *part) store(path string, found *decoded, err error) {
	p.nothing = found.whyNothing(err)
	promised := found.place.kind
	if err == nil && len(found.answered) > 0 {
		p.used++
		p.items = append(p.items, found.items...)
		p.answered = union(p.answered, found.answered...)
		return
	}
	if found.place.flat && (err == nil || errors.Is(err, errForeign)) {
		return // It is some other file of that name.
	}
	kinds := found.answered
	if promised != nil {
		kinds = union(kinds, promised)
	}
	p.damaged = union(p.damaged, kinds...)
	if err == nil || errors.Is(err, errNoContent) || len(kinds) == 0 {
		return
	}
	p.used++
	file := Unreadable{Path: path, Reason: withoutPath(err).Error()}
	if slices.ContainsFunc(kinds, isNeeded) {
		p.unreadable = append(p.unreadable, file)
	} else {
		p.passedOver = append(p.passedOver, file)
	}
}

func union(kinds []*snapshot.Kind, more ...*snapshot.Kind) []*snapshot.Kind {
	for _, kind := range more {
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// absorb adds another gathering of the same cluster.
func (p *part) absorb(other *part) {
	p.items = append(p.items, other.items...)
	p.logs = append(p.logs, other.logs...)
	p.used += other.used
	p.unreadable = append(p.unreadable, other.unreadable...)
	p.passedOver = append(p.passedOver, other.passedOver...)
	p.answered = union(p.answered, other.answered...)
	p.damaged = union(p.damaged, other.damaged...)
}

// fill adds to a snapshot the latest revision of each object that wanted accepts, as dumps hold some objects twice.
func (p *part) fill(s *snapshot.Snapshot, wanted func(*snapshot.Kind) bool) {
	type key struct {
		kind            *snapshot.Kind
		namespace, name string
	}
	latest := map[key]*item{}
	for i := range p.items {
		found := &p.items[i]
		if !wanted(found.kind) {
			continue
		}
		k := key{found.kind, found.namespace, found.name}
		known := latest[k]
		if known == nil || cmp.Or(len(found.revision)-len(known.revision), cmp.Compare(found.revision, known.revision)) >= 0 {
			latest[k] = found
		}
	}
	for _, found := range latest {
		found.add(s)
	}
}

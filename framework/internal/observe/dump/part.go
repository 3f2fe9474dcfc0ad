package dump

import (
	"cmp"
	"errors"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/framework/state"
)

// part is what one gathering holds.
type part struct {
	origin
	cluster        *state.Cluster
	infrastructure *configv1.Infrastructure
	version        *configv1.ClusterVersion
	// newest is the latest time that any object mentions.
	newest time.Time

	// answered holds the resources of which a file was read, and damaged those of which one was not.
	answered, damaged map[*resource]bool
	unreadable        []Unreadable
	// revisions holds each object's resourceVersion, as dumps hold some objects twice.
	revisions map[objectKey]string
}

type objectKey struct {
	resource *resource
	name     string
}

func newPart(from origin) *part {
	return &part{
		origin: from, cluster: state.New(""),
		answered: map[*resource]bool{}, damaged: map[*resource]bool{}, revisions: map[objectKey]string{},
	}
}

// has reports whether the part has a file of a resource, readable or not.
func (p *part) has(r *resource) bool { return p.answered[r] || p.damaged[r] }

// store takes in one file. An empty one is what a request that timed out leaves: unknown, but not corrupt.
func (p *part) store(path string, r *resource, found decoded, err error) {
	if err != nil && !errors.Is(err, errNoContent) {
		p.unreadable = append(p.unreadable, Unreadable{Path: path, Reason: withoutPath(err).Error()})
	}
	if !found.answered {
		p.damaged[r] = true
		return
	}
	p.answered[r] = true
	for _, object := range found.objects {
		if p.supersedes(objectKey{r, object.GetName()}, object.GetResourceVersion()) {
			p.add(object)
		}
	}
}

// supersedes reports whether a revision is the latest of its object so far, and notes it.
func (p *part) supersedes(key objectKey, revision string) bool {
	known, ok := p.revisions[key]
	if ok && cmp.Or(len(revision)-len(known), cmp.Compare(revision, known)) < 0 {
		return false
	}
	p.revisions[key] = revision
	return true
}

func (p *part) add(object state.Object) {
	p.newest = state.Latest(p.newest, lastMention(object))
	switch typed := object.(type) {
	case *configv1.Infrastructure:
		p.infrastructure = typed
	case *configv1.ClusterVersion:
		p.version = typed
	default:
		p.cluster.Add(object)
	}
}

// absorb adds another gathering of the same cluster.
func (p *part) absorb(other *part) {
	p.infrastructure, p.version = cmp.Or(p.infrastructure, other.infrastructure), cmp.Or(p.version, other.version)
	p.newest = state.Latest(p.newest, other.newest)
	p.unreadable = append(p.unreadable, other.unreadable...)
	for _, r := range resources {
		p.answered[r], p.damaged[r] = p.answered[r] || other.answered[r], p.damaged[r] || other.damaged[r]
	}
	p.cluster.Merge(other.cluster, func(kind state.Kind, name string) bool {
		key := objectKey{resourceOf(kind), name}
		return p.supersedes(key, other.revisions[key])
	})
}

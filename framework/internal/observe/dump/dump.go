// Package dump reads the state of a cluster's nodes from a must-gather, an oc adm inspect folder
// or CI's gather-extra. It streams archives, and opens only the few files that the stages need.
package dump

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/nodelife/nodelife/framework/state"
)

// Dump is what a dump holds.
type Dump struct {
	// Cluster has the dump's clock as Taken, and says which kinds are missing.
	Cluster *state.Cluster
	// ID and Version are empty without a ClusterVersion.
	ID, Version string
	// Unreadable lists the files that were needed and could not be read, by path.
	Unreadable []Unreadable
}

// Unreadable is a file that is corrupt or could not be opened.
type Unreadable struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// errNoDump is the error for a folder or file that holds no dump.
var errNoDump = errors.New("not a must-gather, an oc adm inspect folder or a gather-extra")

// Read reads a directory, or a tar, tar.gz or zip file whatever it is called.
// A corrupt file within it is no error: it is listed, and what it might have held is unknown.
func Read(ctx context.Context, path string) (*Dump, error) {
	dump, err := read(ctx, defaultLimits, func(visit visitor) error { return walk(path, visit) })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return dump, nil
}

// decodeAside is the size up to which files are decoded while the archive is read on.
// Larger ones go one at a time, as decoding takes many times a file's size.
const decodeAside = 1 << 20

// reader collects the files of one walk.
type reader struct {
	meter    meter
	decoders errgroup.Group
	// inner is an archive within the dump, to point at if there is nothing else.
	inner string

	// stamps holds the spans of the timestamp files, by folder.
	stamps map[string]span

	mu    sync.Mutex
	parts map[origin]*part
}

func read(ctx context.Context, limits limits, walk func(visitor) error) (*Dump, error) {
	r := &reader{meter: meter{limits: limits}, stamps: map[string]span{}, parts: map[origin]*part{}}
	r.decoders.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	err := walk(func(file entry) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return r.visit(file)
	})
	_ = r.decoders.Wait() // A decoder's error is kept with its file.
	cut, isCut := errors.AsType[*cutShort](err)
	if err != nil && (!isCut || len(r.parts) == 0) {
		return nil, err
	}
	dump, err := assemble(r.parts, r.stamps)
	switch {
	case err != nil && isCut:
		return nil, cut
	case errors.Is(err, errNoDump) && r.inner != "":
		return nil, fmt.Errorf("%w, but it holds the archive %s: name that instead", err, r.inner)
	case err != nil:
		return nil, err
	case isCut:
		dump.Unreadable = append(dump.Unreadable, Unreadable{Path: cut.at, Reason: cut.Error()})
		for _, r := range judgedResources() {
			dump.Cluster.Gaps[r.judged] = state.Partial
		}
	}
	return dump, nil
}

func (r *reader) visit(file entry) error {
	if err := r.meter.pass(file); err != nil {
		return err
	}
	place := locate(file.path)
	switch place.role {
	case archive:
		r.inner = file.path
	case timestamp:
		// Without a readable one, the objects' own times are the clock.
		if data, err := content(file, place, maxTimestampBytes); err == nil {
			r.stamps[place.root] = parseSpan(data)
		}
	case bystander:
		r.with(place, func(*part) {})
	case objects:
		return r.readObjects(file, place)
	}
	return nil
}

func (r *reader) readObjects(file entry, place place) error {
	data, err := content(file, place, r.meter.limits.objectFile(place))
	if _, refused := errors.AsType[*limitError](err); refused {
		return err
	}
	if err := r.meter.keep(len(data)); err != nil {
		return err
	}
	store := func() error {
		var found decoded
		if err == nil {
			found, err = decode(data, place.resource)
		}
		r.with(place, func(p *part) { p.store(file.path, place.resource, found, err) })
		return nil
	}
	if len(data) > decodeAside {
		return store()
	}
	r.decoders.Go(store)
	return nil
}

func (r *reader) with(place place, change func(*part)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.parts[place.origin] == nil {
		r.parts[place.origin] = newPart(place.origin)
	}
	change(r.parts[place.origin])
}

// content returns a file's bytes, unzipped if need be.
func content(file entry, place place, limit int64) ([]byte, error) {
	tooLarge := &limitError{fmt.Sprintf("%s is larger than %s", file.path, size(limit))}
	if file.size > limit {
		return nil, tooLarge
	}
	opened, err := file.open()
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	var source io.Reader = opened
	if place.gzipped && file.size > 0 {
		if source, err = gunzip(source); err != nil {
			return nil, err
		}
	}
	data, err := io.ReadAll(io.LimitReader(source, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, err
}

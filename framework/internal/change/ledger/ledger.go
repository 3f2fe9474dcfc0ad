// Package ledger writes down each change to a cluster before it is made, so that any
// later process can undo it. It lives in the cluster, with a copy in the artifact directory.
package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/nodelife/nodelife/framework/internal/cluster"
)

// Ledger is safe for concurrent use. Only the holder of the cluster's lease may change it.
type Ledger struct {
	// CopyFailed, if set before the first change, is told whenever the copy cannot be written.
	// The change stands all the same: a full disk must not keep anything from being undone.
	CopyFailed func(error)

	cluster *cluster.Connection
	stored  configMap
	copyDir string
	mark    string

	// writing orders writes, which may be slow; mu guards doc, so that readers need not wait for them.
	writing sync.Mutex
	mu      sync.Mutex
	doc     Document
	lastID  int

	// names holds what NewName has returned.
	names sync.Map
}

// Open reads the cluster's ledger. With an empty copyDir it keeps no copy.
func Open(ctx context.Context, c *cluster.Connection, copyDir string) (*Ledger, error) {
	doc, stored, err := read(ctx, c)
	if err != nil {
		return nil, err
	}
	l := &Ledger{cluster: c, copyDir: copyDir, mark: rand.String(5), doc: doc}
	l.stored = configMap{client: c.Kube.CoreV1().ConfigMaps(metav1.NamespaceDefault), last: stored}
	for _, entry := range doc.Entries {
		l.lastID = max(l.lastID, entry.ID)
	}
	return l, nil
}

// Mark is what this run labels its objects with.
func (l *Ledger) Mark() string { return l.mark }

// Name starts the name of everything that this run creates.
func (l *Ledger) Name() string { return NameOf(l.mark) }

// NewName returns a name for a new object, which the run has given to no other.
// Its ending is short, so chance alone would let two lanes of a large run share a MachineSet or a pool.
func (l *Ledger) NewName() string {
	for {
		name := l.Name() + "-" + rand.String(3)
		if _, taken := l.names.LoadOrStore(name, true); !taken {
			return name
		}
	}
}

// NameOf starts the name of everything that the run with that mark created.
func NameOf(mark string) string { return "nodelife-" + mark }

// Entries returns the open entries, oldest first.
func (l *Ledger) Entries() []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.doc.Entries)
}

// Own returns the open entries that this run wrote, oldest first.
func (l *Ledger) Own() []Entry {
	return slices.DeleteFunc(l.Entries(), func(entry Entry) bool { return entry.Run != l.mark })
}

// Entry returns an open entry as it stands now.
func (l *Ledger) Entry(id int) (Entry, bool) {
	for _, entry := range l.Entries() {
		if entry.ID == id {
			return entry, true
		}
	}
	return Entry{}, false
}

// Record stores the intent to make a change. The change may be made only if it succeeds.
func (l *Ledger) Record(ctx context.Context, entry Entry) (Entry, error) {
	if entry.Run == "" {
		entry.Run, entry.At = l.mark, l.cluster.Now()
	}
	err := l.change(ctx, true, func(entries []Entry) []Entry {
		l.lastID++
		entry.ID = l.lastID
		return append(entries, entry)
	})
	return entry, err
}

// Amend replaces an open entry's details. Edit must replace what the entry points to, not change it.
func (l *Ledger) Amend(ctx context.Context, id int, edit func(*Entry)) error {
	return l.change(ctx, true, func(entries []Entry) []Entry {
		for i := range entries {
			if entries[i].ID == id {
				edit(&entries[i])
			}
		}
		return entries
	})
}

// Close drops entries whose change was seen gone or restored.
func (l *Ledger) Close(ctx context.Context, ids ...int) error {
	return l.change(ctx, false, func(entries []Entry) []Entry {
		return slices.DeleteFunc(entries, func(entry Entry) bool { return slices.Contains(ids, entry.ID) })
	})
}

// change edits the entries and stores them. A failed write may still have reached the API, so an added entry stays in memory
// whether or not the write succeeds, and a removed entry leaves memory only after a successful write.
func (l *Ledger) change(ctx context.Context, adds bool, edit func([]Entry) []Entry) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	doc := l.doc
	doc.Entries = edit(slices.Clone(doc.Entries))
	doc.Schema = schemaOf(doc.Entries)
	err := l.store(ctx, doc)
	if err == nil || adds {
		l.mu.Lock()
		l.doc = doc
		l.mu.Unlock()
	}
	if err != nil {
		return fmt.Errorf("writing the ledger: %w", err)
	}
	return nil
}

// store writes the copy last, so that a process which has lost the lease does not write that either.
func (l *Ledger) store(ctx context.Context, doc Document) error {
	var content []byte
	if len(doc.Entries) > 0 {
		var err error
		if content, err = json.Marshal(doc); err != nil {
			return err
		}
	}
	if err := l.stored.write(ctx, string(content)); err != nil {
		return err
	}
	if l.copyDir != "" {
		if err := WriteCopy(l.copyDir, doc); err != nil && l.CopyFailed != nil {
			l.CopyFailed(err)
		}
	}
	return nil
}

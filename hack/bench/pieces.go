package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/nodelife/nodelife/framework/result"
)

// suitePiece is one run of the suite on a lab of its own, which takes less than 40 minutes. Its result is kept.
type suitePiece struct {
	name  string
	flags []string
}

// pieceStore is the directory that has the results of the pieces that are done.
type pieceStore string

// openPieceStore names the store after the suite's and the lab's binaries, so that no figure is summed from two versions.
func openPieceStore() (pieceStore, error) {
	sum := sha256.New()
	for _, program := range []string{"nodelife", "nodelife-lab"} {
		content, err := os.ReadFile(beside(program))
		if err != nil {
			return "", err
		}
		sum.Write(content)
	}
	dir := beside(filepath.Join("bench-pieces", fmt.Sprintf("%.8x", sum.Sum(nil))))
	return pieceStore(dir), os.MkdirAll(dir, 0o755)
}

func (s pieceStore) path(p suitePiece) string { return filepath.Join(string(s), p.name+".json") }

// load returns nil for a piece that is not done.
func (s pieceStore) load(p suitePiece) (run *result.Run, _ error) {
	data, err := os.ReadFile(s.path(p))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return run, json.Unmarshal(data, &run)
}

// save leaves no half of a file if the program is killed.
func (s pieceStore) save(p suitePiece, run *result.Run) error {
	data, err := json.Marshal(run)
	if err != nil {
		return err
	}
	partial := s.path(p) + ".partial"
	if err := os.WriteFile(partial, data, 0o644); err != nil {
		return err
	}
	return os.Rename(partial, s.path(p))
}

// advance runs at most that many of the pieces that are not done. It returns the results of all that are done, in their order.
func (s pieceStore) advance(
	ctx context.Context, pieces []suitePiece, most int, perform func(context.Context, suitePiece) (*result.Run, error),
) (done []*result.Run, _ error) {
	for _, p := range pieces {
		run, err := s.load(p)
		if err == nil && run == nil && most > 0 {
			most--
			say("running the piece %s", p.name)
			if run, err = perform(ctx, p); err == nil {
				err = s.save(p, run)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("piece %s: %w", p.name, err)
		}
		if run != nil {
			done = append(done, run)
		}
	}
	say("%d of %d pieces are done, and kept in %s", len(done), len(pieces), s)
	return done, nil
}

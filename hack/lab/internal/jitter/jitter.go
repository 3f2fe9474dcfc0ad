// Package jitter lengthens the lab's delays by chance, so that races come out in another order.
// It is off unless the lab was given a seed.
package jitter

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"
)

const (
	// most is of the order of a boot, so that any two of its steps can swap.
	most     = 3 * time.Second
	seedFile = "jitter-seed"
)

// Seed turns jitter on for the lab's programs, which all run from its share.
func Seed(share string, seed uint64) error {
	return os.WriteFile(filepath.Join(share, seedFile), strconv.AppendUint(nil, seed, 10), 0o644)
}

var (
	mu     sync.Mutex
	source *rand.Rand
)

// Start reads the seed beside this program, if there is one. Call it before changing the root directory.
func Start() {
	self, _ := os.Executable()
	text, _ := os.ReadFile(filepath.Join(filepath.Dir(self), seedFile))
	if seed, err := strconv.ParseUint(string(text), 10, 64); err == nil {
		mu.Lock()
		defer mu.Unlock()
		source = rand.New(rand.NewPCG(seed, 0))
	}
}

// Add returns a delay with this program's next jitter. Most are short, and a few long.
func Add(delay time.Duration) time.Duration {
	mu.Lock()
	defer mu.Unlock()
	if source == nil {
		return delay
	}
	chance := source.Float64()
	return delay + time.Duration(chance*chance*float64(most))
}

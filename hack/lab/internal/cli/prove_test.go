package cli

import (
	"reflect"
	"testing"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
)

// Faults share slices of proofs, so leaving out one fault's must not touch another's.
func TestAFaultThatIsNamedAloneKeepsItsProofs(t *testing.T) {
	for _, f := range fault.Catalogue() {
		if len(f.Proofs) == 0 {
			continue
		}
		chosen, err := new(proveOptions).choose([]string{f.Name})
		if err != nil || len(chosen) != 1 || !reflect.DeepEqual(chosen[0].Proofs[0], f.Proofs[0]) {
			t.Errorf("%s: chose %+v: %v", f.Name, chosen, err)
		}
	}
}

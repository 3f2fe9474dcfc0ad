package fault

import "testing"

func TestNoFaultHasAnothersLikelyCause(t *testing.T) {
	owners := map[string]string{}
	for name, cause := range likelyCauses {
		if _, err := Find(name); err != nil {
			t.Error(err)
		}
		if other := owners[cause]; other != "" {
			t.Errorf("%s and %s have the same likely cause", name, other)
		}
		owners[cause] = name
	}
}

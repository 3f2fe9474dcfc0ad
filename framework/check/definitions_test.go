package check_test

import (
	"slices"
	"testing"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/stage"
)

func TestEveryStageIsDefinedOnceAndInOrder(t *testing.T) {
	var defined []stage.Stage
	for _, definition := range check.Definitions() {
		defined = append(defined, definition.Stage)
		if definition.Judge == nil || definition.Timeout <= 0 {
			t.Errorf("%s lacks a judge or a timeout", definition.Stage)
		}
	}
	if !slices.Equal(defined, stage.All()) {
		t.Errorf("got %v, want %v", defined, stage.All())
	}
}

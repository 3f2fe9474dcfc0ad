package wait

import (
	"fmt"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/framework/stage"
)

// DefaultSettle is how long all stages must hold together, unless the user says otherwise.
const DefaultSettle = time.Minute

// Budgets holds the time that each stage may spend as the first unmet one.
type Budgets map[stage.Stage]time.Duration

// DefaultBudgets fit real clusters. All but the long three stay under the 15 minutes after
// which a kubelet files a fresh CSR, which would hide an approval race.
func DefaultBudgets(platform configv1.PlatformType) Budgets {
	budgets := Budgets{}
	for _, s := range stage.All() {
		budgets[s] = 10 * time.Minute
	}
	long := 20 * time.Minute
	switch platform {
	case configv1.BareMetalPlatformType, configv1.NonePlatformType, configv1.ExternalPlatformType:
		long = time.Hour
	}
	budgets[stage.Instance], budgets[stage.Boot], budgets[stage.Removed] = long, long, long
	return budgets
}

// Grace is how long a stage may stay hopeless: two minutes of a ten-minute budget.
func (b Budgets) Grace(s stage.Stage) time.Duration { return min(b[s]/5, 2*time.Minute) }

// Set reads "STAGE=DURATION", or several separated by commas. With String and Type it makes Budgets a flag.
func (b Budgets) Set(value string) error {
	for item := range strings.SplitSeq(value, ",") {
		name, text, ok := strings.Cut(strings.TrimSpace(item), "=")
		if !ok {
			return fmt.Errorf("%q is not STAGE=DURATION, such as boot=30m", item)
		}
		s, err := stage.Parse(name)
		if err != nil {
			return err
		}
		budget, err := time.ParseDuration(text)
		if err != nil || budget <= 0 {
			return fmt.Errorf("%q is not a positive duration, such as 90s or 30m", text)
		}
		b[s] = budget
	}
	return nil
}

func (b Budgets) String() string {
	var items []string
	for _, s := range stage.All() {
		if budget, ok := b[s]; ok {
			items = append(items, fmt.Sprintf("%s=%s", s, budget))
		}
	}
	return strings.Join(items, ",")
}

// Type names the flag's value in help text.
func (Budgets) Type() string { return "STAGE=DURATION" }

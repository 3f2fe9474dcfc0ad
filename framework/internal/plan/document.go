package plan

// schema is the version of the JSON. A new field does not change it.
const schema = 1

// document is a plan. Its text has been cleaned of secrets.
type document struct {
	Schema int `json:"schema"`
	// Error says why there is no plan.
	Error   string   `json:"error,omitempty"`
	Cluster *subject `json:"cluster,omitempty"`
	// Scenarios are in the order in which they were selected.
	Scenarios []entry   `json:"scenarios,omitempty"`
	Estimate  *estimate `json:"estimate,omitempty"`
}

// subject is the cluster, and what holds for every scenario on it.
type subject struct {
	ID       string `json:"id"`
	Server   string `json:"server"`
	Version  string `json:"version"`
	Image    string `json:"image"`
	Platform string `json:"platform"`
	// Notes are about the workers, the provider, and other runs.
	Notes []note `json:"notes"`
}

type note struct {
	Topic string `json:"topic"`
	Text  string `json:"text"`
}

// outcome is what the preflight would decide now.
type outcome string

const (
	runs         outcome = "runs"
	skipped      outcome = "skipped"
	couldNotTest outcome = "could not test"
)

// entry is one scenario. Only one that runs has more than an ID, an outcome and a reason.
type entry struct {
	ID      string  `json:"id"`
	Outcome outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	// NeedsConsent is true if it runs only with --allow-disruption, which was not given.
	NeedsConsent bool    `json:"needsConsent,omitempty"`
	StartMinute  float64 `json:"startMinute"`
	Minutes      float64 `json:"minutes"`
	// Workers is the most that it adds at a time.
	Workers int `json:"workers"`
	// Alone says why it does not run beside others. It is empty in a serial run.
	Alone    string   `json:"alone,omitempty"`
	Effects  []string `json:"effects,omitempty"`
	Cautions []string `json:"cautions,omitempty"`

	// named is true if the user asked for this very scenario.
	named bool
	// reaches holds those of the effects that say whose nodes and health checks it touches.
	reaches []string
}

func (e entry) instanceHours() float64 { return e.Minutes * float64(e.Workers) / 60 }

// estimate is for the scenarios that run.
type estimate struct {
	Parallel        int `json:"parallel"`
	MaxExtraWorkers int `json:"maxExtraWorkers"`
	// Lanes is the most scenarios that run at once.
	Lanes         int     `json:"lanes"`
	Minutes       float64 `json:"minutes"`
	SerialMinutes float64 `json:"serialMinutes"`
	InstanceHours float64 `json:"instanceHours"`
}

package change

import (
	"cmp"
	"context"
	"maps"
	"os"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/rest"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/conclusion"
	"github.com/nodelife/nodelife/framework/internal/configfile"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/observe/timeline"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Adapters returns the adapter for a cluster's platform, or nil if there is none.
type Adapters func(platform.Cluster) platform.Adapter

// For returns a cluster's adapter, which takes its settings from the environment.
func (a Adapters) For(c *cluster.Connection) platform.Adapter {
	if a == nil {
		return nil
	}
	return a(platform.Cluster{Infrastructure: c.Infrastructure, Kube: c.ReadOnly.Kube, Dynamic: c.ReadOnly.Dynamic, Getenv: os.Getenv})
}

// Client is safe for concurrent use once its fields are set.
type Client struct {
	*wait.Waiter
	Cluster *cluster.Connection
	// Adapter is nil on a platform that has none.
	Adapter platform.Adapter
	// Traits are the adapter's, or else the defaults of the platform's type.
	Traits platform.Traits
	// Stages are those that the suite has added to the built-in ones.
	Stages []check.Definition
	// Ledger is nil until the lease is held, and so for commands that only read.
	Ledger *ledger.Ledger
	// Image overrides the machine-config daemon's image for pods.
	Image string
	// OSImage is only for the scenarios that ask for it.
	OSImage string
	// Source says what is cloned. Cloned, if set, is told the name of each MachineSet that has been.
	Source Source
	Cloned func(source string)
	// ConfigFile is what the user gave as --config.
	ConfigFile configfile.File
	// Unchecked, if set, is told of each claim that could not be checked.
	Unchecked func(claim string)
	// LeftAlone, if set, is told of each object that undoing leaves because somebody has adopted it.
	LeftAlone func(what string)

	spaceMu sync.Mutex
	space   *pods.Space

	// first is the client that this one was made beside, if it was. It holds what they have in common.
	first *Client
	own   common
}

// common is what all the clients of one run must agree on.
type common struct {
	// spaces counts the namespaces that the run has asked for.
	spaces   atomic.Int32
	provider providerProof
	grants   grants
	// pausing orders the pausing and resuming of health checks, of which one may cover the workers of several scenarios.
	pausing sync.Mutex
}

func (c *Client) common() *common { return &cmp.Or(c.first, c).own }

// ForLane returns a client of the same run for a scenario that runs beside others. It has a namespace of its own,
// and the caller gives it its own Progress, Cloned, Unchecked and LeftAlone.
func (c *Client) ForLane() *Client {
	return &Client{
		Waiter:  &wait.Waiter{Timeline: c.Timeline, Timeouts: c.Timeouts, MetalTimeouts: c.MetalTimeouts, Recorder: c.Recorder.ForLane()},
		Cluster: c.Cluster, Adapter: c.Adapter, Traits: c.Traits, Stages: c.Stages, Ledger: c.Ledger, Image: c.Image, Source: c.Source,
		ConfigFile: c.ConfigFile, OSImage: c.OSImage, first: cmp.Or(c.first, c),
	}
}

// Settings are what a suite and its user decide about a [Client].
type Settings struct {
	Adapters Adapters
	Stages   []check.Definition
	// Timeouts replace the defaults of the stages that they name.
	Timeouts   wait.Timeouts
	Image      string
	Source     Source
	ConfigFile configfile.File
	OSImage    string
	// Recorder may be nil.
	Recorder *recording.Recorder
}

// Open connects and starts the timeline, which runs until ctx ends. It changes nothing.
func Open(ctx context.Context, config *rest.Config, settings Settings) (*Client, error) {
	c, err := cluster.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	line, err := timeline.Start(ctx, c, settings.Recorder)
	if err != nil {
		return nil, err
	}
	client := &Client{
		Cluster:    c,
		Adapter:    settings.Adapters.For(c),
		Stages:     settings.Stages,
		Image:      settings.Image,
		Source:     settings.Source,
		ConfigFile: settings.ConfigFile,
		OSImage:    settings.OSImage,
	}
	client.Traits = facts.TraitsOf(client.Adapter, c.Platform())
	line.Update(func(all *state.Cluster) { all.Described = &client.Traits })
	settings.Recorder.Describe(c.Platform(), client.Traits)
	client.Waiter = &wait.Waiter{
		Timeline:      line,
		Timeouts:      wait.DefaultTimeouts(client.Traits, client.Stages...),
		MetalTimeouts: wait.MetalTimeouts(settings.Timeouts, client.Stages...),
		Recorder:      settings.Recorder,
	}
	maps.Copy(client.Timeouts, settings.Timeouts)
	return client, nil
}

// Definition returns the definition of a built-in or an added stage.
func (c *Client) Definition(of stage.Stage) check.Definition {
	return check.DefinitionOf(of, c.Stages...)
}

// NoteUnchecked says that a claim at a stage could not be checked, and why.
func (c *Client) NoteUnchecked(at stage.Stage, claim, why string) {
	if c.Unchecked != nil {
		c.Unchecked(conclusion.Unchecked{Stage: at, Claim: claim, Why: text.Line(why)}.String())
	}
}

// Act makes a change to something that another entry will remove or restore.
func (c *Client) Act(ctx context.Context, scenario, what string, act func() error) error {
	if _, err := c.Ledger.Record(ctx, ledger.Entry{Scenario: scenario, Act: &ledger.Act{What: what}}); err != nil {
		return err
	}
	return act()
}

package scenario

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/platform"
)

// ConfigFile is for [Env.ConfigFromFile].
var ConfigFile = Need{
	Name: "config-file",
	Effect: "runs whatever the file of --config holds as root on that worker; " +
		"if the config fails, its pool is Degraded until cleanup, and the machine-config operator is not Upgradeable",
	Check: func(_ context.Context, c *Cluster) error {
		if len(c.client.ConfigFile.Objects) == 0 {
			return platform.NotApplicable("it takes a file of MachineConfigs: pass --config FILE")
		}
		return nil
	},
}

// TakesConfigFile reports whether the scenario reads --config.
func (s Scenario) TakesConfigFile() bool { return s.lists(ConfigFile) }

// ConfigFromFile returns the config that the user gave with --config, for [Pool.Apply]. The scenario must need [ConfigFile].
func (e *Env) ConfigFromFile() Config {
	if !e.scenario.TakesConfigFile() {
		e.Must("read --config", errors.New("the scenario does not list scenario.ConfigFile among its Needs"))
	}
	file := e.client.ConfigFile
	e.Observe("the file has %s", strings.Join(file.Names, ", "))
	for _, note := range file.Notes {
		e.Observe("%s", note)
	}
	return ConfigOf(slices.Clone(file.Objects)...)
}

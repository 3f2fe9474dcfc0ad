package check

import "github.com/nodelife/nodelife/framework/stage"

// Log is a source of text that explains a failure. It never decides one.
type Log string

// The logs that the suite can collect.
const (
	ConsoleLog  Log = "console"
	ApproverLog Log = "machine-approver"
	DaemonLog   Log = "machine-config-daemon"
	// ConfigNodeLog holds the conditions of the MachineConfigNode, which tell how far an update has got.
	ConfigNodeLog Log = "machine-config-node"
	EventsLog     Log = "events"
	KubeletLog    Log = "kubelet"
	RuntimeLog    Log = "container-runtime"
	NetworkLog    Log = "ovnkube-controller"

	ConfigControllerLog  Log = "machine-config-controller"
	ConfigServerLog      Log = "machine-config-server"
	ConfigOperatorLog    Log = "machine-config-operator"
	MachineControllerLog Log = "machine-controller"
	MachineSetLog        Log = "machineset-controller"
	NodeLinkLog          Log = "nodelink-controller"
	CloudControllerLog   Log = "cloud-controller-manager"
	// ClusterAPILog is that of Cluster API's own controllers, and of its provider.
	ClusterAPILog Log = "cluster-api"
	// IgnitionServerLog is that of a hosted control plane.
	IgnitionServerLog Log = "ignition-server"
)

// logsOf holds the logs that bear on each built-in stage.
var logsOf = map[stage.Stage][]Log{
	stage.Instance:       {MachineControllerLog, MachineSetLog, ClusterAPILog, ConsoleLog, EventsLog},
	stage.Boot:           {ConsoleLog, ConfigServerLog, IgnitionServerLog, KubeletLog},
	stage.ClientCSR:      {ApproverLog, MachineControllerLog, ClusterAPILog},
	stage.Registered:     {KubeletLog, ConsoleLog},
	stage.CloudProvider:  {CloudControllerLog, EventsLog},
	stage.MachineLink:    {NodeLinkLog, MachineControllerLog, ClusterAPILog, EventsLog},
	stage.Ready:          {KubeletLog, RuntimeLog, NetworkLog, ConsoleLog, EventsLog},
	stage.ServingCSR:     {ApproverLog, KubeletLog},
	stage.MachineConfig:  {DaemonLog, ConfigNodeLog, ConfigControllerLog, ConfigOperatorLog},
	stage.HostConfig:     {DaemonLog, ConfigNodeLog},
	stage.KubeletService: {KubeletLog, ConsoleLog},
	stage.Workload:       {KubeletLog, RuntimeLog, NetworkLog, EventsLog},
	stage.ServiceNetwork: {NetworkLog},
	stage.DNS:            {NetworkLog},
	stage.Identity:       {KubeletLog, CloudControllerLog},
	stage.Drain:          {MachineControllerLog, ClusterAPILog, ConfigControllerLog, KubeletLog, EventsLog},
	stage.Removed:        {MachineControllerLog, ClusterAPILog, EventsLog},
}

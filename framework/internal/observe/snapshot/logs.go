package snapshot

import (
	"cmp"
	"io"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/logline"
	"github.com/nodelife/nodelife/framework/state"
)

const cloudControllerNamespace = "openshift-cloud-controller-manager"

// Logger is a program whose log may explain a finding.
type Logger struct {
	Source logline.Source
	// Namespace is "" for a program of a hosted control plane, which runs in the namespace of its cluster's Machines.
	Namespace string
	// Pods is in the name of each of its pods.
	Pods, Container string
	// keep is how many bytes are kept of one log. There may be thousands of daemons, and a controller speaks of every node.
	keep int
}

const keptOfController = 4 << 20

var loggers = []Logger{
	{logline.Daemon, state.MCONamespace, state.DaemonName + "-", state.DaemonName, 10 << 10},
	{logline.Network, "openshift-ovn-kubernetes", "ovnkube-node-", "ovnkube-controller", 4 << 10},
	{logline.Controller, state.MCONamespace, "machine-config-controller-", "machine-config-controller", keptOfController},
	{logline.ConfigServer, state.MCONamespace, "machine-config-server-", "machine-config-server", 64 << 10},
	{logline.ConfigOperator, state.MCONamespace, "machine-config-operator-", "machine-config-operator", 64 << 10},
	{logline.Approver, facts.ApproverNamespace, "machine-approver-", "machine-approver-controller", keptOfController},
	{logline.MachineAPI, state.MachineNamespace, "machine-api-controllers-", "machine-controller", keptOfController},
	{logline.MachineSets, state.MachineNamespace, "machine-api-controllers-", "machineset-controller", 64 << 10},
	{logline.NodeLink, state.MachineNamespace, "machine-api-controllers-", "nodelink-controller", keptOfController},
	{logline.ClusterAPI, state.ClusterAPINamespace, "-controller-manager-", "manager", keptOfController},
	{logline.CloudController, cloudControllerNamespace, "-cloud-controller-manager-", "cloud-controller-manager", keptOfController},
	{logline.IgnitionServer, "", "ignition-server-", "ignition-server", 16 << 10},
}

// LoggersOf returns the programs in a pod whose logs are read.
func LoggersOf(namespace, pod string) (found []Logger) {
	for _, l := range loggers {
		if cmp.Or(l.Namespace, namespace) == namespace && strings.Contains(pod, l.Pods) {
			found = append(found, l)
		}
	}
	return found
}

// Log holds the gist of one container's log.
type Log struct {
	Logger         Logger
	Namespace, Pod string
	Lines          []logline.Line
}

// worksFor is false of a controller of one API for Machines, and a host of the other. That controller only complains of the host.
func (l *Log) worksFor(host state.Host) bool {
	switch l.Logger.Source {
	case logline.Approver:
		return strings.HasPrefix(l.Pod, "machine-approver-capi-") == host.ByClusterAPI()
	case logline.MachineAPI, logline.MachineSets, logline.NodeLink:
		return !host.ByClusterAPI()
	case logline.ClusterAPI:
		return host.ByClusterAPI()
	default:
		return true
	}
}

// Read keeps the gist of a pod's log. On an error it returns what came before.
func (l Logger) Read(namespace, pod string, from io.Reader) (Log, error) {
	lines, err := logline.Log{Source: l.Source, Form: logline.PodLog{}, MostBytes: l.keep}.Read(from)
	return Log{Logger: l, Namespace: namespace, Pod: pod, Lines: lines}, err
}

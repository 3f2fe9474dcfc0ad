// Package mcd stands in for the machine-config daemon. It runs in a pod on every node.
package mcd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// Paths from the host's root.
var initialFile = strings.TrimPrefix(machineconfig.InitialAnnotationsFile, "/")

const (
	usedInitialFile = "etc/machine-config-daemon/node-annotation.json.bak"
	currentFile     = "etc/machine-config-daemon/currentconfig"
	// imageFile names the layered image that the host boots.
	imageFile = "etc/machine-config-daemon/currentimage"
	// forceFile is how an administrator has the daemon update a host that does not match its config.
	forceFile = "run/machine-config-daemon-force"
)

type daemon struct {
	name string
	// reader has the pod's identity, and writer the kubelet's.
	reader client.Reader
	writer client.Client
	disk   *os.Root
	faults provider.Faults
	// drainPoll is how often the daemon looks for the controller's acknowledgement.
	drainPoll time.Duration
	reboot    func(context.Context) error
	// run runs one of the host's commands. Its error is what the command has printed.
	run func(ctx context.Context, command string, args ...string) error

	// mu keeps the drift monitor from a disk that is being written.
	mu sync.Mutex
	// started is true once this process has been through its first sync. Only
	// that sync looks at the disk, so only a new process can repair a new Node.
	started bool
}

// sync makes the host match its Node's annotations. If that fails, it marks the Node Degraded with the reason.
func (d *daemon) sync(ctx context.Context, _ string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	node, err := d.node(ctx)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	if d.started {
		err = d.update(ctx, node)
	} else {
		err = d.firstSync(ctx, node)
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	const maxReason = 2000
	klog.Errorf("Marking Degraded due to: %v", err)
	reason := err.Error()
	return errors.Join(err, d.annotate(ctx, node, map[string]string{
		machineconfig.State:  machineconfig.Degraded,
		machineconfig.Reason: reason[:min(len(reason), maxReason)],
	}))
}

func (d *daemon) firstSync(ctx context.Context, node *corev1.Node) error {
	if node.Annotations[machineconfig.CurrentConfig] == "" {
		annotations, err := d.initialAnnotations()
		if err != nil {
			return err
		}
		if err := d.annotate(ctx, node, annotations); err != nil {
			return err
		}
	}
	current, desired, err := d.configs(ctx, node)
	if err != nil {
		return err
	}
	// After an update's reboot the disk is ahead of the Node.
	if onDisk, err := d.onDisk(); err == nil {
		current = onDisk
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := d.rpmOstree("cleanup", "-r"); err != nil {
		return fmt.Errorf("failed to remove rollback: %w", err)
	}
	if d.forced() {
		klog.Infof("Skipping on-disk validation; /%s present", forceFile)
		return d.apply(ctx, node, current, desired)
	}
	config, err := d.held(current)
	if err != nil {
		return err
	}
	if err := d.validate(config); err != nil {
		return err
	}
	klog.Info("Validated on-disk state")
	if err := d.store(current); err != nil {
		return err
	}
	if err := d.disk.Rename(initialFile, usedInitialFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if current.Name != desired.Name || config.layered != node.Annotations[machineconfig.DesiredImage] {
		return d.apply(ctx, node, current, desired)
	}
	if err := d.complete(ctx, node, current.Name); err != nil {
		return err
	}
	d.started = true
	return nil
}

// initialAnnotations come from Ignition's file on a first boot. A Node that
// was registered again has lost them, and gets only its current config and image back.
func (d *daemon) initialAnnotations() (map[string]string, error) {
	data, err := d.disk.ReadFile(initialFile)
	if errors.Is(err, fs.ErrNotExist) && !d.faults.Active(fault.MCDNoDiskFallback) {
		current, err := d.onDisk()
		if err != nil {
			return nil, err
		}
		klog.Infof("Setting initial node config based on current configuration on disk: %s", current.Name)
		image, err := d.image()
		return map[string]string{machineconfig.CurrentConfig: current.Name, machineconfig.CurrentImage: image}, err
	}
	var annotations map[string]string
	if err == nil {
		err = json.Unmarshal(data, &annotations)
	}
	if err != nil {
		return nil, fmt.Errorf("failed to read initial annotations from %q: %w", machineconfig.InitialAnnotationsFile, err)
	}
	klog.Infof("Setting initial node config: %s", annotations[machineconfig.CurrentConfig])
	return annotations, nil
}

func (d *daemon) update(ctx context.Context, node *corev1.Node) error {
	current, desired, err := d.configs(ctx, node)
	if err == nil && !d.forced() {
		err = d.drift()
	}
	switch {
	case err != nil:
		return err
	case current.Name != desired.Name, node.Annotations[machineconfig.CurrentImage] != node.Annotations[machineconfig.DesiredImage]:
		return d.apply(ctx, node, current, desired)
	case node.Annotations[machineconfig.State] != machineconfig.Done:
		return d.complete(ctx, node, current.Name)
	}
	return nil
}

// apply drains the node, writes the new config and reboots. The next process completes the update.
// A change that needs no reboot gets no drain either.
func (d *daemon) apply(ctx context.Context, node *corev1.Node, current, desired *mcfgv1.MachineConfig) error {
	klog.Infof("Starting update from %s to %s", current.Name, desired.Name)
	from, err := d.held(current)
	if err != nil {
		return err
	}
	to, err := decode(desired, node.Annotations[machineconfig.DesiredImage])
	if err != nil {
		return err
	}
	if node.Annotations[machineconfig.State] != machineconfig.Degraded {
		if err := d.annotate(ctx, node, map[string]string{machineconfig.State: machineconfig.Working}); err != nil {
			return err
		}
	}
	reboots := d.forced() || d.needsReboot(from, to)
	err = d.disk.RemoveAll(forceFile) // It is good for one attempt.
	if err == nil && d.faults.Active(fault.MCDWritesBeforeDrain) {
		err = d.updateFiles(ctx, from, to)
	}
	// No node of a single-node cluster is drained, not even a worker that was added later.
	drains := reboots && node.Annotations[machineconfig.Topology] != string(configv1.SingleReplicaTopologyMode)
	if err == nil && drains && !d.faults.Active(fault.MCDSkipsDrain) {
		err = d.ask(ctx, node, machineconfig.Drain+desired.Name)
	}
	if err != nil {
		return err
	}
	if err := d.change(ctx, from, to); err != nil {
		return err
	}
	if !reboots {
		klog.Infof("Node has Desired Config %s, skipping reboot", desired.Name)
		return d.complete(ctx, node, desired.Name)
	}
	if err := d.annotate(ctx, node, map[string]string{machineconfig.PostConfigAction: "Rebooting"}); err != nil {
		return err
	}
	klog.Infof("initiating reboot: Node will reboot into config %s", desired.Name)
	return d.reboot(ctx)
}

func (d *daemon) complete(ctx context.Context, node *corev1.Node, config string) error {
	if err := d.ask(ctx, node, machineconfig.Uncordon+config); err != nil {
		return err
	}
	klog.Infof("In desired state %s", config)
	image, err := d.image()
	if err != nil {
		return err
	}
	return d.annotate(ctx, node, map[string]string{
		machineconfig.CurrentConfig:    config,
		machineconfig.CurrentImage:     image,
		machineconfig.State:            machineconfig.Done,
		machineconfig.Reason:           "",
		machineconfig.PostConfigAction: "",
	})
}

// ask has the controller drain or uncordon the node, and waits until it has.
func (d *daemon) ask(ctx context.Context, node *corev1.Node, request string) error {
	if err := d.annotate(ctx, node, map[string]string{machineconfig.DesiredDrain: request}); err != nil {
		return err
	}
	timeout := 10 * time.Minute
	if strings.HasPrefix(request, machineconfig.Drain) {
		timeout = time.Hour
	}
	err := wait.PollUntilContextTimeout(ctx, d.drainPoll, timeout, false, func(ctx context.Context) (bool, error) {
		node, err := d.node(ctx)
		return err == nil && node.Annotations[machineconfig.LastAppliedDrain] == request, client.IgnoreNotFound(err)
	})
	if err != nil {
		return fmt.Errorf("the controller has not applied %s: %w", request, err)
	}
	return nil
}

func (d *daemon) configs(ctx context.Context, node *corev1.Node) (current, desired *mcfgv1.MachineConfig, err error) {
	get := func(annotation string) (*mcfgv1.MachineConfig, error) {
		name := node.Annotations[annotation]
		if name == "" {
			return nil, fmt.Errorf("%s annotation not found on node '%s'", annotation, node.Name)
		}
		mc := &mcfgv1.MachineConfig{}
		if err := d.reader.Get(ctx, client.ObjectKey{Name: name}, mc); err != nil {
			return nil, fmt.Errorf("missing MachineConfig %s: %w", name, err)
		}
		return mc, nil
	}
	if current, err = get(machineconfig.CurrentConfig); err != nil {
		return nil, nil, err
	}
	desired, err = get(machineconfig.DesiredConfig)
	return current, desired, err
}

// node reads past the cache, which may not have the daemon's own last write: an update
// that has just finished would look due, and be made again.
func (d *daemon) node(ctx context.Context) (*corev1.Node, error) {
	node := &corev1.Node{}
	return node, d.writer.Get(ctx, client.ObjectKey{Name: d.name}, node)
}

// annotate changes the Node, and updates the caller's copy.
func (d *daemon) annotate(ctx context.Context, node *corev1.Node, annotations map[string]string) error {
	values := map[string]any{}
	for key, value := range annotations {
		values[key] = value
	}
	if values[machineconfig.CurrentImage] == "" {
		values[machineconfig.CurrentImage] = nil // A node on the base image has no such annotation.
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": values}})
	if err != nil {
		return err
	}
	if err := d.writer.Patch(ctx, node, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return fmt.Errorf("unable to update node: %w", err)
	}
	return nil
}

func (d *daemon) onDisk() (*mcfgv1.MachineConfig, error) {
	data, err := d.disk.ReadFile(currentFile)
	if err != nil {
		return nil, err
	}
	mc := &mcfgv1.MachineConfig{}
	return mc, json.Unmarshal(data, mc)
}

// held returns the config that the host has, with the layered image that is on its disk.
func (d *daemon) held(current *mcfgv1.MachineConfig) (hostConfig, error) {
	image, err := d.image()
	if err != nil {
		return hostConfig{}, err
	}
	return decode(current, image)
}

func (d *daemon) forced() bool {
	_, err := d.disk.Stat(forceFile)
	return err == nil
}

// image returns the layered image that is on the disk, or "" for the base image.
func (d *daemon) image() (string, error) {
	data, err := d.disk.ReadFile(imageFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

func (d *daemon) store(mc *mcfgv1.MachineConfig) error {
	data, err := json.Marshal(mc)
	if err != nil {
		return err
	}
	// As in the original, a daemon that dies here leaves the old file whole.
	if err := d.disk.WriteFile(currentFile+".new", data, 0o644); err != nil {
		return err
	}
	return d.disk.Rename(currentFile+".new", currentFile)
}

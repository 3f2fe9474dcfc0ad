package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/internal/logline"
	"github.com/nodelife/nodelife/framework/state"
)

const (
	// logTail is how many lines are asked for, of each log.
	logTail = 5000
	// mostAtOnce is how many logs are fetched at a time.
	mostAtOnce = 16
	// kubeletTime is how long a kubelet has to answer. One that has stopped reporting may only be cut off from the API, and is tried.
	kubeletTime, silentKubeletTime = 15 * time.Second, 2 * time.Second
)

// Investigation is one reading of the pods, the events and the logs that concern some hosts. Nothing in it is redacted.
type Investigation struct {
	// Evidence is the part that a likely cause and the clues may rest on.
	Evidence

	// events holds all the events of each host's Node and Machine, by the host's name.
	events map[string][]corev1.Event
	// logs holds the ends of the logs. Those of pods are without the kubelet's timestamps.
	logs map[topic]string
	// errs says why something could not be read.
	errs map[topic]error
}

// topic is what one source says of one host. The host is "" for a controller, whose log speaks of every host.
type topic struct {
	source logline.Source
	host   string
}

func topicOf(source logline.Source, host string) topic {
	if source.IsController() {
		host = ""
	}
	return topic{source, host}
}

// EventsOf returns all the events of a host's Node and Machine. Its error says why some are missing.
func (i *Investigation) EventsOf(host state.Host) ([]corev1.Event, error) {
	return i.events[host.Name], i.errs[topic{logline.Events, host.Name}]
}

// LogOf returns the end of a host's own log or journal, or of the log of each replica of a controller.
// It fails only if no pod gave a log. A refused or evicted replica has none, and must not hide its replacement's.
func (i *Investigation) LogOf(source logline.Source, host state.Host) (string, error) {
	of := topicOf(source, host.Name)
	if log := i.logs[of]; log != "" {
		return log, nil
	}
	return "", i.errs[of]
}

// Investigate reads what concerns some broken hosts of a running cluster, and the same of their healthy peers.
// It reads the controllers' logs even if there is no such host. It goes on past whatever cannot be read:
// evidence only ever adds to a finding.
func Investigate(ctx context.Context, from *cluster.Connection, broken, peers []state.Host) *Investigation {
	found := &Investigation{events: map[string][]corev1.Event{}, logs: map[topic]string{}, errs: map[topic]error{}}
	r := &reader{core: from.Kube.CoreV1(), now: from.Now(), sifted: New(state.New("")), found: found}
	broken = distinct(broken)
	hosts := slices.Concat(broken, peers)
	fetches := r.controllerLogs(ctx, broken, from.Serves(clusterapi.Group))
	var ofSilent []func()
	for _, host := range hosts {
		r.readEvents(ctx, host)
		if logs := r.hostLogs(ctx, host); isSilent(host) {
			ofSilent = append(ofSilent, logs...)
		} else {
			fetches = append(fetches, logs...)
		}
	}
	r.readSandboxEvents(ctx)

	// The silent hosts run out of time together, and take no turns from the others.
	var silent sync.WaitGroup
	for _, fetch := range ofSilent {
		silent.Go(fetch)
	}
	var group errgroup.Group
	group.SetLimit(mostAtOnce)
	for _, fetch := range fetches {
		group.Go(func() error { fetch(); return nil })
	}
	_ = group.Wait() // No fetch fails.
	silent.Wait()
	found.Evidence = r.sifted.Evidence
	slices.SortFunc(found.Logs, func(a, b Log) int {
		return cmp.Or(strings.Compare(a.Pod, b.Pod), cmp.Compare(a.Logger.Source, b.Logger.Source))
	})
	return found
}

// isSilent reports whether a host's kubelet has stopped reporting.
func isSilent(host state.Host) bool {
	return host.Node == nil || state.ReadyCondition(host.Node).Status == corev1.ConditionUnknown
}

// reader makes the requests of one investigation. It lists objects in turn, and then fetches the logs side by side.
type reader struct {
	core typedcorev1.CoreV1Interface
	now  time.Time

	// mu guards the rest while logs are fetched.
	mu sync.Mutex
	// sifted keeps what a dump's snapshot would keep of the same objects.
	sifted *Snapshot
	found  *Investigation
}

func where(field, value string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(field, value).String()}
}

// hostLogs reads a host's pods, and returns how to fetch its own logs and journals.
func (r *reader) hostLogs(ctx context.Context, host state.Host) (fetches []func()) {
	patience := kubeletTime
	if isSilent(host) {
		patience = silentKubeletTime
	}
	if host.Node != nil && state.IsLinux(host.Node) {
		for source, unit := range unitsOf(host.Node) {
			fetches = append(fetches, func() { r.readJournal(ctx, patience, topic{source, host.Name}, unit) })
		}
	}
	pods, err := r.core.Pods(metav1.NamespaceAll).List(ctx, where("spec.nodeName", host.Name))
	if err != nil {
		r.found.errs[topic{logline.Daemon, host.Name}] = err
		return fetches
	}
	for _, pod := range pods.Items {
		r.sifted.Add(&pod)
		for _, logger := range LoggersOf(pod.Namespace, pod.Name) {
			if !logger.Source.IsController() {
				fetches = append(fetches, func() { r.readLog(ctx, patience, logger, pod) })
			}
		}
	}
	return fetches
}

// readEvents selects by name: a kubelet's events carry the Node's name where its UID should be.
func (r *reader) readEvents(ctx context.Context, host state.Host) {
	ofMachine := state.NamespaceOfAPI(host.ByClusterAPI())
	for namespace, name := range map[string]string{corev1.NamespaceDefault: host.Name, ofMachine: host.MachineName} {
		if name == "" {
			continue
		}
		events, err := r.core.Events(namespace).List(ctx, where("involvedObject.name", name))
		if err != nil {
			r.found.errs[topic{logline.Events, host.Name}] = err
			continue
		}
		for _, event := range events.Items {
			r.sifted.Add(&event)
		}
		r.found.events[host.Name] = append(r.found.events[host.Name], events.Items...)
	}
}

func (r *reader) readSandboxEvents(ctx context.Context) {
	sandboxes := where("reason", noSandbox)
	sandboxes.Limit = pageSize
	events, err := r.core.Events(metav1.NamespaceAll).List(ctx, sandboxes)
	if err != nil {
		return
	}
	for _, event := range events.Items {
		r.sifted.Add(&event)
	}
}

// controllerLogs returns how to fetch the logs of the cluster's running controllers, and of the hosted control planes of some hosts.
func (r *reader) controllerLogs(ctx context.Context, hosts []state.Host, hasClusterAPI bool) (fetches []func()) {
	inNamespace := map[string][]Logger{}
	for _, logger := range loggers {
		if logger.Source.IsController() && (hasClusterAPI || logger.Source != logline.ClusterAPI) {
			inNamespace[logger.Namespace] = append(inNamespace[logger.Namespace], logger)
		}
	}
	for _, host := range hosts {
		if namespace, hosted := hostedIn(host); hosted {
			inNamespace[namespace] = inNamespace[""]
		}
	}
	delete(inNamespace, "")
	// The daemons share a namespace with their controller, and there may be thousands.
	options := metav1.ListOptions{LabelSelector: "k8s-app!=" + state.DaemonName, FieldSelector: "status.phase=Running", Limit: pageSize}
	for namespace, controllers := range inNamespace {
		pods, err := r.core.Pods(namespace).List(ctx, options)
		for _, logger := range controllers {
			if err != nil {
				r.found.errs[topic{source: logger.Source}] = err
				continue
			}
			for _, pod := range pods.Items {
				if strings.Contains(pod.Name, logger.Pods) {
					fetches = append(fetches, func() { r.readLog(ctx, kubeletTime, logger, pod) })
				}
			}
		}
	}
	return fetches
}

func (r *reader) readLog(ctx context.Context, patience time.Duration, logger Logger, pod corev1.Pod) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	options := &corev1.PodLogOptions{Container: logger.Container, Timestamps: true, TailLines: new(int64(logTail))}
	raw, err := answerTo(ctx, r.core.Pods(pod.Namespace).GetLogs(pod.Name, options))
	gist, _ := logger.Read(pod.Namespace, pod.Name, bytes.NewReader(raw)) // Reading from memory does not fail.
	of := topicOf(logger.Source, pod.Spec.NodeName)
	r.keep(of, logline.PodLog{}.Undated(raw), err, func(e *Evidence) { e.Logs = append(e.Logs, gist) })
}

func (r *reader) readJournal(ctx context.Context, patience time.Duration, of topic, unit string) {
	// An error of the proxy is the API server's word on the kubelet, and is not worth a second try.
	ctx, cancel := context.WithTimeout(cluster.WithRetryFor(ctx, 0), patience)
	defer cancel()
	raw, err := fetchJournal(ctx, r.core.RESTClient(), of.host, unit)
	if err != nil {
		err = fmt.Errorf("reading the journal of %s: %w", unit, err)
	}
	journal := logline.Log{Source: of.source, Form: logline.Journal{Read: r.now}, MostBytes: keptOfJournal}
	gist, _ := journal.Read(bytes.NewReader(raw)) // Reading from memory does not fail.
	r.keep(of, string(raw), err, func(e *Evidence) { e.AddOnHost(of.host, gist) })
}

// keep takes in one log, or the error that came in its place.
func (r *reader) keep(of topic, log string, err error, addGist func(*Evidence)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.found.errs[of] = cmp.Or(r.found.errs[of], err)
		return
	}
	r.found.logs[of] += log
	addGist(&r.sifted.Evidence)
}

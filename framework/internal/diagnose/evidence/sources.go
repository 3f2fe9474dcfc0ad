package evidence

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/cause"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state"
)

var sources = []source{
	{
		name: check.ConsoleLog, read: consoleLog,
		worthQuoting: regexp.MustCompile(``), quote: 5,
	},
	{
		name: check.ApproverLog, read: approverLog,
		worthQuoting: regexp.MustCompile(`(?i)not in machine|cannot approve|failed to find machine|already has node ref|not in range|flow is disabled|too many recent`), quote: 1,
	},
	{
		name: check.DaemonLog, read: daemonLog,
		worthQuoting: regexp.MustCompile(`(?i)degraded|error|failed`), quote: 1,
	},
	{
		name: check.EventsLog, read: events,
		worthQuoting: regexp.MustCompile(` Warning |DeletingNode`), quote: 2,
	},
}

func consoleLog(ctx context.Context, s *change.Client, host state.Host) (string, error) {
	reader, ok := s.Adapter.(platform.ConsoleReader)
	if !ok || host.Machine == nil {
		return "", nil
	}
	if _, err := s.Provider(ctx); err != nil {
		return "", err
	}
	output, err := reader.Console(ctx, change.RefOf(host.Machine))
	return strings.Join(text.LastLines(cause.Uncoloured(output), 200), "\n") + "\n", err
}

// approverLog keeps the lines about this host, and those that explain why nothing is approved.
func approverLog(ctx context.Context, s *change.Client, host state.Host) (string, error) {
	log, err := podLogs(ctx, s, facts.ApproverNamespace, metav1.ListOptions{LabelSelector: "app=machine-approver"}, "machine-approver-controller", 2000)
	about := []string{host.Name, "too many recent pending"}
	for _, csr := range slices.Concat(host.ClientCSRs, host.ServingCSRs) {
		about = append(about, csr.Name)
	}
	var kept strings.Builder
	for line := range strings.Lines(log) {
		if slices.ContainsFunc(about, func(word string) bool { return strings.Contains(line, word) }) {
			kept.WriteString(line)
		}
	}
	return kept.String(), err
}

func daemonLog(ctx context.Context, s *change.Client, host state.Host) (string, error) {
	return podLogs(ctx, s, state.MCONamespace, change.DaemonPodsOn(host.Name), state.DaemonName, 200)
}

func podLogs(ctx context.Context, s *change.Client, namespace string, which metav1.ListOptions, container string, lines int64) (string, error) {
	client := s.Cluster.Kube.CoreV1().Pods(namespace)
	pods, err := client.List(ctx, which)
	if err != nil {
		return "", err
	}
	var logs strings.Builder
	for _, pod := range pods.Items {
		if len(pod.Status.ContainerStatuses) == 0 || pod.Status.Phase == corev1.PodFailed {
			continue // A refused or evicted replica has no log, and must not hide its replacement's.
		}
		answer := client.GetLogs(pod.Name, &corev1.PodLogOptions{Container: container, TailLines: &lines}).Do(ctx)
		if err := answer.Error(); err != nil {
			return "", err
		}
		log, _ := answer.Raw()
		logs.Write(log)
	}
	return logs.String(), nil
}

// events selects by name: a kubelet's events carry the Node's name where its UID should be.
func events(ctx context.Context, s *change.Client, host state.Host) (string, error) {
	var lines []string
	for namespace, name := range map[string]string{metav1.NamespaceDefault: host.Name, state.MachineNamespace: host.MachineName} {
		if name == "" {
			continue
		}
		list, err := s.Cluster.Kube.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{
			FieldSelector: fields.OneTermEqualSelector("involvedObject.name", name).String(),
		})
		if err != nil {
			return "", err
		}
		for _, event := range list.Items {
			lines = append(lines, fmt.Sprintf("%s %s %s: %s\n", event.CreationTimestamp.UTC().Format(time.RFC3339), event.Type, event.Reason, text.Line(event.Message)))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, ""), nil
}

package pods

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
)

// Log returns what a pod has printed.
func (s *Space) Log(ctx context.Context, pod string) (string, error) {
	answer := s.Cluster.Kube.CoreV1().Pods(s.Namespace).GetLogs(pod, &corev1.PodLogOptions{}).Do(ctx)
	if err := answer.Error(); err != nil { // Unlike Raw's error, this one has the server's own words.
		return "", fmt.Errorf("logs: %w", err)
	}
	log, err := answer.Raw()
	return string(log), err
}

// Exec runs a command in a pod and returns what it printed.
func (s *Space) Exec(ctx context.Context, pod string, command ...string) (string, error) {
	options := &corev1.PodExecOptions{Container: containerName, Command: command, Stdout: true, Stderr: true}
	address := s.Cluster.Kube.CoreV1().RESTClient().Post().Namespace(s.Namespace).Resource("pods").Name(pod).SubResource("exec").
		VersionedParams(options, scheme.ParameterCodec).URL()
	websocket, err := remotecommand.NewWebSocketExecutor(s.Cluster.Config, http.MethodGet, address.String())
	if err != nil {
		return "", fmt.Errorf("exec: %w", err)
	}
	spdy, err := remotecommand.NewSPDYExecutor(s.Cluster.Config, http.MethodPost, address)
	if err != nil {
		return "", fmt.Errorf("exec: %w", err)
	}
	// Older API servers and https proxies take SPDY only.
	executor, err := remotecommand.NewFallbackExecutor(websocket, spdy, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
	if err != nil {
		return "", fmt.Errorf("exec: %w", err)
	}
	var output strings.Builder
	if err := executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: &output, Stderr: io.Discard}); err != nil {
		return "", fmt.Errorf("exec: %w", err)
	}
	return output.String(), nil
}

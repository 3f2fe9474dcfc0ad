package mco

import (
	"context"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
)

// endStubbornDaemons kills a daemon that a fault has made ignore its signal, and that would use up its ten minutes of grace.
// Deleting its pod again with less grace would not do: the kubelet is already waiting on the runtime.
func (o *original) endStubbornDaemons(ctx context.Context) error {
	const patience = 20 * time.Second
	var pods corev1.PodList
	err := o.Cache.List(ctx, &pods, client.InNamespace(machineconfig.Namespace))
	for _, pod := range pods.Items {
		grace := time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second
		if pod.DeletionTimestamp != nil && time.Since(pod.DeletionTimestamp.Add(-grace)) > patience {
			err = errors.Join(err, o.kill(ctx, pod))
		}
	}
	return err
}

func (o *original) kill(ctx context.Context, pod corev1.Pod) (err error) {
	for _, host := range o.Rack.Hosts() {
		for _, container := range pod.Status.ContainerStatuses {
			if host.Spec.Hostname == pod.Spec.NodeName && container.State.Running != nil {
				id := strings.TrimPrefix(container.ContainerID, "containerd://")
				err = errors.Join(err, host.Run(ctx, "runc", "--root=/run/containerd/runc/k8s.io", "kill", id, "KILL"))
			}
		}
	}
	return err
}

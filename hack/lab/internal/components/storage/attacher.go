package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
)

const (
	attachedDir = "/var/lib/attached-volumes"
	finalizer   = "external-attacher/lab"
	// detachTakes is longer than the Machine API takes to destroy a drained host, as on a real vCenter.
	detachTakes = 15 * time.Second
)

func volumeOf(attachment *storagev1.VolumeAttachment) string {
	return ptr.Deref(attachment.Spec.Source.PersistentVolumeName, "")
}

func (d *driver) syncAttachment(ctx context.Context, name string) error {
	attachment := &storagev1.VolumeAttachment{}
	attacher := kube.WritingAs(d.Client, "csi-attacher")
	if err := d.Client.Get(ctx, client.ObjectKey{Name: name}, attachment); err != nil || attachment.Spec.Attacher != d.name {
		return client.IgnoreNotFound(err)
	}
	switch {
	case attachment.DeletionTimestamp != nil:
		if err := d.detach(ctx, attachment); err != nil {
			return err
		}
		controllerutil.RemoveFinalizer(attachment, finalizer)
		return client.IgnoreNotFound(attacher.Update(ctx, attachment))
	case controllerutil.AddFinalizer(attachment, finalizer):
		return attacher.Update(ctx, attachment)
	case attachment.Status.Attached || attachment.Status.AttachError != nil: // No failure to attach goes away with a retry.
		return nil
	}
	before := attachment.DeepCopy()
	err := d.attach(ctx, attachment)
	attachment.Status.Attached = err == nil
	if err != nil {
		attachment.Status.AttachError = &storagev1.VolumeError{Time: metav1.Now(), Message: err.Error()}
	}
	return attacher.Status().Patch(ctx, attachment, client.MergeFrom(before))
}

// diskOf returns the root directory of a node's host.
func (d *driver) diskOf(node string) (string, error) {
	for _, host := range d.Rack.Hosts() {
		if host.Spec.Hostname == node {
			disk, err := host.Disk()
			if err != nil {
				return "", err
			}
			return disk.Name(), disk.Close()
		}
	}
	return "", fmt.Errorf("no VM is node %s: %w", node, fs.ErrNotExist)
}

func (d *driver) attach(ctx context.Context, attachment *storagev1.VolumeAttachment) error {
	volume := volumeOf(attachment)
	disk, err := d.diskOf(attachment.Spec.NodeName)
	if err != nil {
		return err
	}
	if err := move(d.stored(volume), filepath.Join(disk, attachedDir, volume)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("failed to attach disk %q: the object or item referred to could not be found", volume)
	} else if err != nil {
		return err
	}
	stop, err := servePlugin(ctx, d.name, attachment.Spec.NodeName, disk, attachment.Name)
	if err == nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.plugins[attachment.Name] = stop
	}
	return err
}

// detach succeeds if the host has gone, as a driver must.
func (d *driver) detach(ctx context.Context, attachment *storagev1.VolumeAttachment) error {
	d.mu.Lock()
	stop, attached := d.plugins[attachment.Name]
	delete(d.plugins, attachment.Name)
	d.mu.Unlock()
	if !attached {
		return nil
	}
	stop()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(detachTakes):
	}
	disk, err := d.diskOf(attachment.Spec.NodeName)
	if err == nil {
		err = move(filepath.Join(disk, attachedDir, volumeOf(attachment)), d.stored(volumeOf(attachment)))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// Package storage stands in for a CSI driver whose volumes are disks that move between hosts, and for its sidecars.
// The controller manager and the kubelets do their own parts.
//
// A volume is a directory. While it is attached it lies on its host's disk, so it is lost with a host that is destroyed meanwhile.
package storage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
)

// Platform is one whose hosts take their attached volumes with them when they are destroyed.
type Platform interface {
	// Storage names its CSI driver and its default StorageClass.
	Storage() (driver, class string)
}

type driver struct {
	*component.Cluster
	name, class string

	mu sync.Mutex
	// plugins holds what stops the node plugin of each attachment.
	plugins map[string]func()
}

// New returns the stand-in.
func New(platform Platform) component.Component {
	d := &driver{plugins: map[string]func(){}}
	d.name, d.class = platform.Storage()
	return d
}

func (*driver) Name() component.Name { return component.Storage }

func (*driver) Ready(context.Context, *component.Cluster) error { return nil }

func (d *driver) Start(ctx context.Context, cluster *component.Cluster) error {
	d.Cluster = cluster
	err := errors.Join(os.MkdirAll(d.stored(""), 0o755), install.Create(ctx, d.Client, &storagev1.CSIDriver{
		ObjectMeta: metav1.ObjectMeta{Name: d.name},
		Spec:       storagev1.CSIDriverSpec{AttachRequired: new(true), FSGroupPolicy: new(storagev1.NoneFSGroupPolicy)},
	}, &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{
			Name:        d.class,
			Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"},
		},
		Provisioner: d.name, VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}))
	for _, loop := range []kube.Loop{
		{Name: "provisioner", Watch: []client.Object{&corev1.PersistentVolumeClaim{}}, Sync: d.provision},
		{Name: "reclaimer", Watch: []client.Object{&corev1.PersistentVolume{}}, PerObject: true, Sync: d.reclaim},
		{Name: "attacher", Watch: []client.Object{&storagev1.VolumeAttachment{}}, PerObject: true, Sync: d.syncAttachment},
	} {
		loop.MinBackoff, loop.MaxBackoff = time.Second, 10*time.Second
		err = errors.Join(err, loop.Start(ctx, d.Cache))
	}
	return err
}

// stored is where a volume lies while no host has it.
func (d *driver) stored(volume string) string { return filepath.Join(d.Dir, "volumes", volume) }

// provision makes a volume for each claim of the class that has been given a node.
func (d *driver) provision(ctx context.Context, _ string) error {
	var claims corev1.PersistentVolumeClaimList
	provisioner := kube.WritingAs(d.Client, "csi-provisioner")
	err := d.Client.List(ctx, &claims)
	for _, claim := range claims.Items {
		if ptr.Deref(claim.Spec.StorageClassName, "") != d.class || claim.Spec.VolumeName != "" ||
			claim.DeletionTimestamp != nil || claim.Annotations["volume.kubernetes.io/selected-node"] == "" {
			continue
		}
		name := "pvc-" + string(claim.UID)
		err = errors.Join(err, os.MkdirAll(d.stored(name), 0o755), os.Chmod(d.stored(name), 0o777))
		err = errors.Join(err, client.IgnoreAlreadyExists(provisioner.Create(ctx, &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": d.name}},
			Spec: corev1.PersistentVolumeSpec{
				StorageClassName: d.class, AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests,
				ClaimRef:                      &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
				PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
				PersistentVolumeSource: corev1.PersistentVolumeSource{
					CSI: &corev1.CSIPersistentVolumeSource{Driver: d.name, VolumeHandle: name},
				},
			},
		})))
	}
	return err
}

// reclaim deletes a volume whose claim has gone, once no host has it.
func (d *driver) reclaim(ctx context.Context, name string) error {
	var volume corev1.PersistentVolume
	if err := d.Client.Get(ctx, client.ObjectKey{Name: name}, &volume); err != nil {
		return client.IgnoreNotFound(err)
	}
	if volume.Spec.StorageClassName != d.class || volume.Status.Phase != corev1.VolumeReleased {
		return nil
	}
	var attachments storagev1.VolumeAttachmentList
	if err := d.Client.List(ctx, &attachments); err != nil {
		return err
	}
	for _, attachment := range attachments.Items {
		if volumeOf(&attachment) == name {
			return fmt.Errorf("persistentvolume %s is still attached to node %s", name, attachment.Spec.NodeName)
		}
	}
	return errors.Join(os.RemoveAll(d.stored(name)), client.IgnoreNotFound(d.Client.Delete(ctx, &volume)))
}

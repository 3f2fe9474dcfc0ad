package busy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
)

// The names are those of LVM Storage and of TopoLVM, which is inside it.
const (
	storageClass  = "lvms-vg1"
	nodeFinalizer = "topolvm.io/node"
	topologyLabel = "topology.topolvm.io/node"
	selectedNode  = "volume.kubernetes.io/selected-node"
	// volumeDir stands for the volume group. It has a directory for each volume.
	volumeDir = "var/lib/vg1"
)

// volumeNode is the only worker with a volume group. It is the first by name, which a careless choice would take.
func (c *Cluster) volumeNode() string { return c.config.Workers[0] }

func (c *Cluster) volumeDisk() (*os.Root, error) {
	host := c.host(c.volumeNode())
	if host == nil {
		return nil, fmt.Errorf("the host of %s: %w", c.volumeNode(), fs.ErrNotExist)
	}
	return host.Disk()
}

// startStorage runs a stand-in for LVM Storage until ctx ends.
func (c *Cluster) startStorage(ctx context.Context) error {
	return kube.Loop{
		Name: "lvms", Watch: []client.Object{&corev1.Node{}, &corev1.PersistentVolumeClaim{}},
		MinBackoff: 100 * time.Millisecond, MaxBackoff: 5 * time.Second, Sync: c.syncStorage,
	}.Start(ctx, c.config.Cache)
}

func (c *Cluster) syncStorage(ctx context.Context, _ string) error {
	var node corev1.Node
	var claims corev1.PersistentVolumeClaimList
	if err := c.config.Cache.Get(ctx, client.ObjectKey{Name: c.volumeNode()}, &node); err != nil {
		return client.IgnoreNotFound(err)
	}
	if err := c.config.Cache.List(ctx, &claims); err != nil {
		return err
	}
	going := node.DeletionTimestamp != nil
	for _, claim := range claims.Items {
		var err error
		switch {
		case ptr.Deref(claim.Spec.StorageClassName, "") != storageClass || claim.Annotations[selectedNode] != node.Name:
		case going: // TopoLVM takes a Node's deletion for the loss of its disks.
			err = client.IgnoreNotFound(c.lvms.Delete(ctx, &claim))
		case claim.Spec.VolumeName == "":
			err = c.provision(ctx, &claim)
		}
		if err != nil {
			return fmt.Errorf("claim %s: %w", claim.Name, err)
		}
	}
	patch := client.MergeFromWithOptions(node.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if going && controllerutil.RemoveFinalizer(&node, nodeFinalizer) || !going && controllerutil.AddFinalizer(&node, nodeFinalizer) {
		metav1.SetMetaDataLabel(&node.ObjectMeta, topologyLabel, node.Name)
		return client.IgnoreNotFound(c.lvms.Patch(ctx, &node, patch))
	}
	return nil
}

// provision makes a new, empty volume for a claim.
func (c *Cluster) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	name := "pvc-" + string(claim.UID)
	disk, err := c.volumeDisk()
	if err != nil {
		return err
	}
	defer disk.Close()
	dir := path.Join(volumeDir, name)
	if err := errors.Join(disk.MkdirAll(dir, 0o755), disk.Chmod(dir, 0o777)); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(c.lvms.Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": "topolvm.io"}},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName: storageClass, AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests,
			ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/" + dir}},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{
					Key: topologyLabel, Operator: corev1.NodeSelectorOpIn, Values: []string{c.volumeNode()},
				}},
			}}}},
		},
	}))
}

package scenarios

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Both workers are cloned from one MachineSet, and so are in the zone that the volume is made in.
var volumeFollowsPod = scenario.Scenario{
	ID:      "volume-follows-pod",
	Claim:   "a pod's data survives the drain and the deletion of its node",
	Owner:   scenario.CloudCompute,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.Workload, stage.Drain, stage.Removed},
	BugSignatures: map[string][]result.Signature{
		"1883993": {{Stage: stage.Workload, Code: "volume-cannot-be-attached"}},
	},
	Workers: scenario.Workers{From: scenario.DisposableMachine, AtOnce: 2, Takes: 2, Leaves: 1, Sets: scenario.OneEach},
	Alone:   scenario.Nothing,
	Needs: []scenario.Need{{
		Name:   "attachable-volume",
		Effect: "creates and deletes a volume of 1 GiB in the default StorageClass",
		Permissions: []scenario.Permission{
			{Verbs: "create,get,delete", Resource: "persistentvolumeclaims"},
			{Verbs: "get", Resource: "persistentvolumes"},
			{Verbs: "list", Resource: "volumeattachments.storage.k8s.io"},
		},
		Check: func(ctx context.Context, c *scenario.Cluster) error { return hasAttachableVolumes(ctx, c.Kube()) },
	}},
	Takes: 22 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("writing to a new volume from a pod on one of two disposable workers")
		workers := env.TakeWorkers(ctx, 2)
		leaving, staying := workers[0], workers[1]
		claim := claimOn(env.Namespace(ctx), env.UniqueName(), leaving.Name())
		env.Create(ctx, claim)
		writer := mounting(claim, leaving, env.NewPod(ctx, "writer", "trap 'exit 0' TERM; sleep 86400 & wait"))
		write := mounting(claim, leaving, env.NewPod(ctx, "write", "printf "+claim.Name+" >"+dataFile+" && sync")).Spec.Containers[0]
		write.Name = "write"
		writer.Spec.InitContainers = []corev1.Container{write} // A pod that runs has then written.
		env.Create(ctx, writer)
		env.Must("write to a volume", leaving.Await(ctx, runsWithVolume(writer)))
		env.Must("read the claim", env.Get(ctx, claim))
		env.AssumeUnchanged(claim, stage.Workload)

		env.By("deleting that worker's Machine")
		leaving.MachineSet().ScaleDown(ctx)
		env.Triggered("Machine %s was deleted with volume %s attached", leaving.Machine().Name, claim.Spec.VolumeName)
		Expect(awaitEvicted(ctx, leaving, writer)).To(Succeed())
		Expect(leaving.Await(ctx, patientUntil(env.Now().Add(forcedDetach), letsGoOfVolumes()))).To(Succeed())
		Expect(leaving.AwaitRemoved(ctx)).To(Succeed())

		env.By("reading the volume from a pod on the other worker")
		reader := mounting(claim, staying, env.NewPod(ctx, "reader", "cat "+dataFile+" >/dev/termination-log"))
		env.Create(ctx, reader)
		Expect(staying.Await(ctx, readsData(reader, claim, env.Now().Add(forcedDetach)))).To(Succeed())

		env.By("deleting the claim, and waiting until its volume has gone")
		env.Delete(ctx, reader)
		env.Delete(ctx, claim)
		env.Must("delete the volume", staying.Await(ctx, volumeGone(claim.Spec.VolumeName)))
		Expect(staying.Settle(ctx, leftAlone(staying)...)).To(Succeed())
	},
}

const (
	dataFile = "/data/nodelife"
	// forcedDetach is how long Kubernetes waits for a node that has gone to unmount a volume, and a minute for the detachment.
	forcedDetach = 7 * time.Minute
)

// hasAttachableVolumes skips the scenario unless a claim without a class gets a disk that moves between hosts,
// and that goes with the claim.
func hasAttachableVolumes(ctx context.Context, kube kubernetes.Interface) error {
	classes, err := kube.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing StorageClasses: %w", err)
	}
	defaults := slices.DeleteFunc(classes.Items, func(class storagev1.StorageClass) bool {
		return class.Annotations["storageclass.kubernetes.io/is-default-class"] != "true"
	})
	if len(defaults) == 0 {
		return platform.NotApplicable("the cluster has no default StorageClass")
	}
	// Of several, Kubernetes takes the newest.
	class := slices.MaxFunc(defaults, func(a, b storagev1.StorageClass) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	driver, err := kube.StorageV1().CSIDrivers().Get(ctx, class.Provisioner, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err), err == nil && !ptr.Deref(driver.Spec.AttachRequired, true):
		return platform.NotApplicable("no CSI driver attaches the volumes of the default StorageClass, %s", class.Name)
	case err != nil:
		return fmt.Errorf("reading CSIDriver %s: %w", class.Provisioner, err)
	case ptr.Deref(class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete) != corev1.PersistentVolumeReclaimDelete:
		return platform.NotApplicable("the default StorageClass, %s, would keep the volume after the run", class.Name)
	case ptr.Deref(class.VolumeBindingMode, storagev1.VolumeBindingImmediate) == storagev1.VolumeBindingImmediate:
		return platform.NotApplicable("the default StorageClass, %s, binds at once, "+
			"and may make the volume in another zone than the workers'", class.Name)
	}
	return nil
}

// claimOn names the node as the scheduler would, which the scenario's pods bypass.
func claimOn(namespace, name, node string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: name, Annotations: map[string]string{"volume.kubernetes.io/selected-node": node},
		},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources: corev1.VolumeResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
			},
		},
	}
}

// mounting puts a pod on the worker, with the claim's volume.
func mounting(claim *corev1.PersistentVolumeClaim, worker *scenario.Worker, pod *corev1.Pod) *corev1.Pod {
	container := &pod.Spec.Containers[0]
	container.VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: path.Dir(dataFile)}}
	pod.Spec.NodeName, pod.Spec.Tolerations = worker.Name(), []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	pod.Spec.SecurityContext = &corev1.PodSecurityContext{FSGroup: container.SecurityContext.RunAsUser}
	pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
	}}}
	return pod
}

func runsWithVolume(writer *corev1.Pod) check.Check {
	return check.Polled(stage.Workload, "writer", podNow(writer), func(host state.Host, pod *corev1.Pod) check.Verdict {
		switch {
		case pod == nil:
			return podRemovedByOthers.CouldNotTest(check.Terminal, "pod "+writer.Name)
		case host.Node == nil || len(host.Node.Status.VolumesAttached) == 0:
			return check.NewFault("no-volume-attached", "no volume is attached to the node").Unmet(check.Waiting)
		case pod.Status.Phase != corev1.PodRunning:
			return check.NewFault("volume-pod-not-running", "the pod with the volume is not running").
				Unmet(check.Waiting, fmt.Sprintf("pod %s is %s", pod.Name, pod.Status.Phase))
		}
		return silent
	})
}

// letsGoOfVolumes holds once the Node has no volume attached, or has gone. The vSphere actuator powers a VM off
// right after the drain, often before the kubelet has reported the unmount, and then waits for the forced detachment.
func letsGoOfVolumes() check.Check {
	return check.Check{Stage: stage.Removed, Judge: func(host state.Host) check.Verdict {
		if host.Node != nil && len(host.Node.Status.VolumesAttached) > 0 {
			return check.NewFault("volume-attached-to-drained-node", "a volume is still attached to the drained node").
				Unmet(check.Waiting, string(host.Node.Status.VolumesAttached[0].Name))
		}
		return silent
	}}
}

// reading is how far the second pod has got with the volume.
type reading struct {
	// Ended is nil until the pod's container has ended.
	Ended *corev1.ContainerStateTerminated
	Gone  bool
	// AttachError is what the driver last said of attaching the volume to the pod's node.
	AttachError string
	// HeldBy names another node that the volume is still attached to.
	HeldBy string
}

// readsData holds once the pod has read what was written. Until detachedBy, the old node may rightly still have the volume.
func readsData(reader *corev1.Pod, claim *corev1.PersistentVolumeClaim, detachedBy time.Time) check.Check {
	volume := claim.Spec.VolumeName
	read := func(ctx context.Context, access check.Access, host state.Host) (seen reading, _ error) {
		pod, err := podNow(reader)(ctx, access, host)
		if err != nil || pod == nil {
			return reading{Gone: true}, err
		}
		for _, container := range pod.Status.ContainerStatuses {
			seen.Ended = container.State.Terminated
		}
		attachments, err := access.Kube.StorageV1().VolumeAttachments().List(ctx, metav1.ListOptions{})
		if err != nil {
			return seen, fmt.Errorf("listing VolumeAttachments: %w", err)
		}
		for _, each := range attachments.Items {
			switch {
			case ptr.Deref(each.Spec.Source.PersistentVolumeName, "") != volume:
			case each.Spec.NodeName != pod.Spec.NodeName:
				seen.HeldBy = each.Spec.NodeName
			case each.Status.AttachError != nil:
				seen.AttachError = each.Status.AttachError.Message
			}
		}
		return seen, nil
	}
	return check.Polled(stage.Workload, "reader", read, func(host state.Host, seen reading) check.Verdict {
		switch {
		case seen.Gone:
			return podRemovedByOthers.CouldNotTest(check.Terminal, "pod "+reader.Name)
		case seen.Ended != nil && seen.Ended.Message == claim.Name:
			return check.Met()
		case seen.Ended != nil:
			return check.NewFault("volume-lost-data", "the volume has lost its data").
				Unmet(check.Terminal, fmt.Sprintf("pod %s read %q from volume %s", reader.Name, seen.Ended.Message, volume))
		case seen.AttachError != "":
			return check.NewFault("volume-cannot-be-attached", "the volume of a deleted node cannot be attached to another").
				Unmet(check.Waiting, "volume "+volume+": "+seen.AttachError)
		case seen.HeldBy != "":
			v := check.NewFault("volume-attached-to-deleted-node", "the volume is still attached to the deleted node").
				Unmet(check.Waiting, "volume "+volume+" is attached to "+seen.HeldBy)
			v.Patient = host.Cluster.Clock().Before(detachedBy)
			return v
		}
		return check.NewFault("moved-volume-pod-not-started", "the pod with the deleted node's volume has not started").
			Unmet(check.Waiting, "pod "+reader.Name)
	})
}

func volumeGone(name string) check.Check {
	exists := func(ctx context.Context, access check.Access, _ state.Host) (bool, error) {
		_, err := access.Kube.CoreV1().PersistentVolumes().Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		return true, err
	}
	return check.Polled(stage.Removed, "volume", exists, func(_ state.Host, exists bool) check.Verdict {
		if exists {
			return check.NewFault("volume-outlived-claim", "the volume has outlived its claim").
				Unmet(check.Waiting, "PersistentVolume "+name)
		}
		return silent
	})
}

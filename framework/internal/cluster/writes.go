package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/nodelife/nodelife/framework/internal/clusterapi"
)

// RetryOnConflict repeats a read-and-write that lost to another writer. Many controllers write a young Node or Machine.
func RetryOnConflict(change func() error) error {
	often := retry.DefaultRetry
	often.Steps = 100
	return retry.RetryOnConflict(often, change)
}

// IgnoreNotFound is for deletions, where being gone already is success.
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// IgnoreExists is for creating what carries a run's mark in its name, where a repeated request finds its own work.
func IgnoreExists[T any](_ T, err error) error {
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// DeleteExactly calls remove for this very object. Its being gone, or replaced by a namesake, is success.
func DeleteExactly(ctx context.Context, object metav1.Object, remove func(context.Context, string, metav1.DeleteOptions) error) error {
	err := remove(ctx, object.GetName(), metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(object.GetUID()))})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("deleting %s: %w", object.GetName(), err)
	}
	return nil
}

// MergePatch returns the merge patch that makes the same change as edit, which it calls on object.
// A patch keeps the fields of a newer cluster that our Go types lack, where an update would drop them.
// The patch holds the object's resource version, so that the API refuses it if the object has changed since it was read.
// It is nil if edit changed nothing.
func MergePatch(object metav1.Object, edit func()) ([]byte, error) {
	version := object.GetResourceVersion()
	object.SetResourceVersion("")
	before, beforeErr := json.Marshal(clusterapi.Stored(object))
	object.SetResourceVersion(version)
	unedited, uneditedErr := json.Marshal(object)
	storedUnedited, storedErr := json.Marshal(clusterapi.Stored(object))
	edit()
	edited, editedErr := json.Marshal(object)
	after, afterErr := json.Marshal(clusterapi.Stored(object))
	switch err := errors.Join(beforeErr, uneditedErr, storedErr, editedErr, afterErr); {
	case err != nil:
		return nil, fmt.Errorf("encoding %s: %w", object.GetName(), err)
	case bytes.Equal(unedited, edited):
		return nil, nil
	case bytes.Equal(storedUnedited, after):
		return nil, fmt.Errorf("%s is Cluster API's, which has no place for that change", object.GetName())
	}
	return jsonpatch.CreateMergePatch(before, after)
}

// Editor is the part of a typed client that Edit needs.
type Editor[T metav1.Object] interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (T, error)
	Patch(
		ctx context.Context, name string, kind types.PatchType, data []byte, options metav1.PatchOptions, subresources ...string,
	) (T, error)
}

// Edit reads an object, has edit change it, and sends the difference. It starts again if another writer came in between.
func Edit[T metav1.Object](ctx context.Context, client Editor[T], name string, edit func(T)) error {
	return RetryOnConflict(func() error {
		object, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		patch, err := MergePatch(object, func() { edit(object) })
		if err != nil || patch == nil {
			return err
		}
		_, err = client.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

// Untyped makes a dynamic client an [Editor].
type Untyped struct{ dynamic.ResourceInterface }

// Get reads an object, and no subresource.
func (u Untyped) Get(ctx context.Context, name string, options metav1.GetOptions) (*unstructured.Unstructured, error) {
	return u.ResourceInterface.Get(ctx, name, options)
}

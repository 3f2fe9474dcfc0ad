package cluster

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
)

// Insist repeats a read-and-write that lost to another writer. Many controllers write a young Node or Machine.
func Insist(change func() error) error {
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

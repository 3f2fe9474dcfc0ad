package ledger

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/nodelife/nodelife/framework/internal/cluster"
)

// ErrChanged means that the cluster's ledger is no longer what this process last stored.
var ErrChanged = errors.New("somebody else has changed " + configMapSource + ", so it is left as it is")

// configMap writes the cluster's ledger, and never over content that this process has not seen.
type configMap struct {
	client coreclient.ConfigMapInterface
	// last is the ConfigMap as it was last seen, or nil if there was none.
	last *corev1.ConfigMap
	// unconfirmed holds the content of the writes since then, any of which may have landed without an answer.
	unconfirmed []string
}

// write stores content, or deletes the ConfigMap if content is empty.
func (m *configMap) write(ctx context.Context, content string) error {
	if len(m.unconfirmed) > 0 {
		if err := m.refresh(ctx); err != nil {
			return err
		}
	}
	m.unconfirmed = append(m.unconfirmed, content)
	for {
		written, err := m.try(ctx, content)
		if err == nil {
			m.last, m.unconfirmed = written, nil
			return nil
		}
		outdated := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || (apierrors.IsNotFound(err) && m.last != nil)
		if !outdated {
			return err
		}
		if err := m.refresh(ctx); err != nil {
			return err
		}
	}
}

// try makes one write, on the condition that the ConfigMap is as it was last seen.
func (m *configMap) try(ctx context.Context, content string) (*corev1.ConfigMap, error) {
	data := map[string]string{configMapKey: content}
	switch {
	case m.last == nil && content == "":
		return nil, nil
	case m.last == nil:
		first := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: configMapName}, Data: data}
		return m.client.Create(ctx, first, metav1.CreateOptions{})
	case content == "":
		unchanged := &metav1.Preconditions{UID: &m.last.UID, ResourceVersion: &m.last.ResourceVersion}
		return nil, m.client.Delete(ctx, configMapName, metav1.DeleteOptions{Preconditions: unchanged})
	}
	next := m.last.DeepCopy()
	next.Data = data
	return m.client.Update(ctx, next, metav1.UpdateOptions{})
}

// refresh accepts a ConfigMap that holds what this process wrote, whatever else has happened
// to it, such as a new label. One that has been deleted will be made again.
func (m *configMap) refresh(ctx context.Context) error {
	current, err := m.client.Get(ctx, configMapName, metav1.GetOptions{})
	if err != nil {
		if apierrors.IsNotFound(err) {
			m.last = nil
		}
		return cluster.IgnoreNotFound(err)
	}
	content := current.Data[configMapKey]
	if !slices.Contains(m.unconfirmed, content) && (m.last == nil || content != m.last.Data[configMapKey]) {
		return ErrChanged
	}
	m.last = current
	return nil
}

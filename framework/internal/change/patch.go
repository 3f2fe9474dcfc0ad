package change

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/state"
)

// Edit describes a change to one object.
type Edit struct {
	Resource cluster.Resource
	// Object is read afresh before each call of Change, and holds what the API stored afterwards.
	Object state.Object
	// Change edits Object. It is called again if another writer comes in between.
	Change func()
	// Subresource is "" or "status".
	Subresource string
}

// PatchOwn changes an object that cleanup will delete anyway, and so saves no old values.
func (c *Client) PatchOwn(ctx context.Context, scenario string, edit Edit) error {
	return c.Act(ctx, scenario, fmt.Sprintf("changed %s %s", edit.Resource.Kind, edit.Object.GetName()), func() error {
		return c.patch(ctx, edit, func(*unstructured.Unstructured, []byte) error { return nil })
	})
}

// PatchAndRestore changes an object that was there before the run, after writing down how to change it back.
func (c *Client) PatchAndRestore(ctx context.Context, scenario string, edit Edit) error {
	switch {
	case edit.Resource.Group == "" && edit.Resource.Kind == "Secret":
		return errors.New("a Secret that the scenario did not create cannot be changed: restoring it would put its content in the ledger")
	case edit.Subresource != "":
		return fmt.Errorf("the %s of a %s that the scenario did not create belongs to its controller", edit.Subresource, edit.Resource.Kind)
	}
	address := addressOf(edit.Resource, edit.Object)
	var entry ledger.Entry
	return c.patch(ctx, edit, func(before *unstructured.Unstructured, patch []byte) error {
		// A dry run shows the change as it will be stored, with the server's defaults.
		dryRun := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}
		after, err := c.clientFor(address).Patch(ctx, address.Name, types.MergePatchType, patch, dryRun)
		if err != nil {
			return refusal(err)
		}
		saved := &ledger.Patch{Object: address, UID: before.GetUID(), Fields: changedFields(nil, intended(before), intended(after))}
		if i := slices.IndexFunc(saved.Fields, holdsSecret); i >= 0 {
			secretPath := strings.Join(saved.Fields[i].Path, ".")
			return fmt.Errorf("%s looks like a secret, and restoring it would put its content in the ledger", secretPath)
		}
		if entry.ID != 0 { // The last try lost to another writer.
			return c.Ledger.Amend(ctx, entry.ID, func(entry *ledger.Entry) { entry.Patch = saved })
		}
		entry, err = c.Ledger.Record(ctx, ledger.Entry{Scenario: scenario, Patch: saved})
		return err
	})
}

// holdsSecret reports whether the redactor would mask a field's old or new value. More people may read the ledger than the object.
func holdsSecret(field ledger.Field) bool {
	return slices.ContainsFunc([]any{field.Before, field.After}, func(value any) bool {
		named, err := json.Marshal(map[string]any{field.Path[len(field.Path)-1]: value})
		return err != nil || (text.Redactor{}).Clean(string(named)) != text.Printable(string(named))
	})
}

// Refusal is the API's answer that it does not accept an object as it was edited.
type Refusal struct{ Err error }

func (r *Refusal) Error() string { return r.Err.Error() }

func (r *Refusal) Unwrap() error { return r.Err }

func refusal(err error) error {
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return &Refusal{err}
	}
	return err
}

func (c *Client) patch(ctx context.Context, edit Edit, first func(before *unstructured.Unstructured, patch []byte) error) error {
	name, uid := edit.Object.GetName(), edit.Object.GetUID()
	client := c.clientFor(addressOf(edit.Resource, edit.Object))
	return cluster.RetryOnConflict(func() error {
		before, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return fmt.Errorf("reading %s %s: %w", edit.Resource.Kind, name, err)
		}
		if before.GetUID() != uid {
			return fmt.Errorf("%s %s has been replaced by another of that name", edit.Resource.Kind, name)
		}
		if err := cluster.Fill(edit.Object, before); err != nil {
			return err
		}
		patch, err := cluster.MergePatch(edit.Object, edit.Change)
		if err != nil || patch == nil {
			return err
		}
		if err := first(before, patch); err != nil {
			return err
		}
		stored, err := client.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}, strings.Fields(edit.Subresource)...)
		if err != nil {
			return refusal(err)
		}
		return cluster.Fill(edit.Object, stored)
	})
}

// intended returns an object without the fields that the API server changes on every write.
func intended(object *unstructured.Unstructured) map[string]any {
	object = object.DeepCopy()
	for _, field := range []string{"resourceVersion", "generation", "managedFields"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	return object.Object
}

// changedFields lists the differences between two objects. It goes into every object that both have,
// and into new labels and annotations, which other people may add to.
func changedFields(path []string, before, after map[string]any) (changed []ledger.Field) {
	keys := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		here := append(slices.Clone(path), key)
		was, wasObject := before[key].(map[string]any)
		is, isObject := after[key].(map[string]any)
		switch {
		case wasObject && isObject, (wasObject || isObject) && (key == "labels" || key == "annotations"):
			changed = append(changed, changedFields(here, was, is)...)
		case !reflect.DeepEqual(before[key], after[key]):
			changed = append(changed, ledger.Field{Path: here, Before: before[key], After: after[key]})
		}
	}
	return changed
}

// undoPatch changes the fields back. A value that somebody has set since is theirs, and stays.
func (c *Client) undoPatch(ctx context.Context, saved *ledger.Patch) error {
	client := cluster.Untyped{ResourceInterface: c.clientFor(saved.Object)}
	var errs []error
	err := cluster.Edit(ctx, client, saved.Object.Name, func(object *unstructured.Unstructured) {
		errs = nil
		if object.GetUID() == saved.UID {
			for _, field := range saved.Fields {
				errs = append(errs, restoreField(object.Object, field))
			}
		}
	})
	return errors.Join(append(errs, cluster.IgnoreNotFound(err))...)
}

func restoreField(object map[string]any, field ledger.Field) error {
	now, _, err := unstructured.NestedFieldNoCopy(object, field.Path...)
	if err != nil {
		return err
	}
	restored := field.Before
	if !sameJSON(now, field.After) {
		items, isList := now.([]any)
		if !isList {
			return nil
		}
		// Others have changed the list since. What the run added goes, and what it removed comes back.
		before, _ := field.Before.([]any)
		after, _ := field.After.([]any)
		kept := without(items, without(after, before))
		restored = append(kept, without(without(before, after), kept)...)
	}
	if restored == nil {
		unstructured.RemoveNestedField(object, field.Path...)
		return nil
	}
	return unstructured.SetNestedField(object, restored, field.Path...)
}

func without(items, unwanted []any) []any {
	return slices.DeleteFunc(slices.Clone(items), func(item any) bool {
		return slices.ContainsFunc(unwanted, func(other any) bool { return sameJSON(item, other) })
	})
}

// sameJSON compares by encoding, since a number that has been through the ledger is no longer an int64.
func sameJSON(a, b any) bool {
	first, firstErr := json.Marshal(a)
	second, secondErr := json.Marshal(b)
	return firstErr == nil && secondErr == nil && bytes.Equal(first, second)
}

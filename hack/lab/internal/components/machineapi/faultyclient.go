package machineapi

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// A real controller cannot have a fix reverted, but it can be kept from seeing what the fix
// looks at. A distortion changes an object that a controller has read, or fails the read.
type distortion func(ctx context.Context, object runtime.Object) error

// through returns the manager with a client that reads through a distortion.
func through(mgr manager.Manager, distort distortion) manager.Manager {
	return faultyManager{mgr, faultyClient{mgr.GetClient(), distort}}
}

type faultyManager struct {
	manager.Manager
	client faultyClient
}

func (m faultyManager) GetClient() client.Client { return m.client }

type faultyClient struct {
	client.Client
	distort distortion
}

func (l faultyClient) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	if err := l.Client.Get(ctx, key, object, options...); err != nil {
		return err
	}
	return l.distort(ctx, object)
}

// List keeps an item whose distortion fails, so that one object does not hide the rest.
func (l faultyClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if err := l.Client.List(ctx, list, options...); err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		_ = l.distort(ctx, item)
		return nil
	})
}

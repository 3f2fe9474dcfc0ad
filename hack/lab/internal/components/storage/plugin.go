package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	registration "k8s.io/kubelet/pkg/apis/pluginregistration/v1"
)

// plugin is the driver's part on a node. The original is a DaemonSet. This one runs in the lab's own process,
// and only while its node has a volume, so that the other nodes pay nothing for it.
type plugin struct {
	csi.UnimplementedNodeServer
	registration.UnimplementedRegistrationServer
	driver, node, disk string
}

// servePlugin listens in the directory in which a kubelet looks for plugins. One socket serves for registration and for CSI.
func servePlugin(ctx context.Context, driver, node, disk, id string) (stop func(), _ error) {
	registry, err := os.Open(filepath.Join(disk, "var/lib/kubelet/plugins_registry"))
	if err != nil {
		return nil, err
	}
	// The socket's own path would be too long for an address.
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", fmt.Sprintf("/proc/self/fd/%d/%.16s.sock", registry.Fd(), id))
	if err != nil {
		return nil, errors.Join(err, registry.Close())
	}
	server, p := grpc.NewServer(), &plugin{driver: driver, node: node, disk: disk}
	csi.RegisterNodeServer(server, p)
	registration.RegisterRegistrationServer(server, p)
	go server.Serve(listener) //nolint:errcheck // It ends when it is stopped.
	return func() {
		server.Stop()
		_ = registry.Close()
	}, nil
}

func (p *plugin) GetInfo(context.Context, *registration.InfoRequest) (*registration.PluginInfo, error) {
	return &registration.PluginInfo{Type: registration.CSIPlugin, Name: p.driver, SupportedVersions: []string{"1.0.0"}}, nil
}

func (*plugin) NotifyRegistrationStatus(
	context.Context, *registration.RegistrationStatus,
) (*registration.RegistrationStatusResponse, error) {
	return &registration.RegistrationStatusResponse{}, nil
}

func (p *plugin) NodeGetInfo(context.Context, *csi.NodeGetInfoRequest) (*csi.NodeGetInfoResponse, error) {
	return &csi.NodeGetInfoResponse{NodeId: p.node}, nil
}

func (*plugin) NodeGetCapabilities(context.Context, *csi.NodeGetCapabilitiesRequest) (*csi.NodeGetCapabilitiesResponse, error) {
	return &csi.NodeGetCapabilitiesResponse{}, nil
}

// NodePublishVolume makes a link in place of a mount, which only a process on the host could make.
func (p *plugin) NodePublishVolume(_ context.Context, request *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error) {
	return &csi.NodePublishVolumeResponse{}, p.relink(request.GetTargetPath(), path.Join(attachedDir, request.GetVolumeId()))
}

func (p *plugin) NodeUnpublishVolume(_ context.Context, request *csi.NodeUnpublishVolumeRequest) (*csi.NodeUnpublishVolumeResponse, error) {
	return &csi.NodeUnpublishVolumeResponse{}, p.relink(request.GetTargetPath(), "")
}

// relink points a path of the host at a target, or with no target removes it.
func (p *plugin) relink(link, target string) error {
	disk, err := os.OpenRoot(p.disk)
	if err != nil {
		return err
	}
	defer disk.Close()
	link = strings.TrimPrefix(link, "/")
	if err := disk.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if target == "" {
		return nil
	}
	return disk.Symlink(target, link)
}

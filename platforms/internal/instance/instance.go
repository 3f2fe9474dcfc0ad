// Package instance holds what every adapter needs to describe and pick instances.
package instance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/platform"
)

// ErrEmptyRef is the answer to a Ref with no field set.
var ErrEmptyRef = errors.New("no instance was named")

// CheckPrefix refuses a prefix with which every machine of the cluster starts.
func CheckPrefix(cluster platform.Cluster, machinePrefix string) error {
	if strings.HasPrefix(cluster.Infrastructure.Status.InfrastructureName+"-", machinePrefix) {
		return fmt.Errorf("the prefix %q matches every machine of the cluster", machinePrefix)
	}
	return nil
}

// NotFound describes an instance that the provider does not know.
func NotFound(ref platform.Ref) platform.Instance {
	return platform.Instance{ID: ref.ID, Name: ref.Name, State: platform.Gone, Detail: "not found"}
}

// Existing returns the instance, or an error if it is gone.
func Existing(ctx context.Context, inspector platform.Inspector, ref platform.Ref) (platform.Instance, error) {
	found, err := inspector.Instance(ctx, ref)
	if err == nil && found.State == platform.Gone {
		err = fmt.Errorf("instance %s is gone (%s)", Label(ref), found.Detail)
	}
	return found, err
}

// Label is the field of ref that adapters go by.
func Label(ref platform.Ref) string {
	return cmp.Or(ref.ID, ref.ProviderID, ref.Name)
}

// AddIP adds an address once. Providers report an absent one as an empty string.
func AddIP(list []netip.Addr, text string) []netip.Addr {
	ip, err := netip.ParseAddr(text)
	if err != nil || ip.IsLinkLocalUnicast() || slices.Contains(list, ip) {
		return list
	}
	return append(list, ip)
}

// AddName adds a DNS name once.
func AddName(list []string, name string) []string {
	if name == "" || slices.Contains(list, name) {
		return list
	}
	return append(list, name)
}

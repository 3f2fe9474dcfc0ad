package mcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
)

// keyFile is /home/core/.ssh/authorized_keys.d/ignition, where RHCOS 9 and later keep core's keys.
const keyFile = "var/home/core/.ssh/authorized_keys.d/ignition"

func (d *daemon) updateSSHKeys(_ context.Context, _, to hostConfig) error {
	klog.Info("updating SSH keys")
	var keys []byte
	for _, user := range to.ignition.Passwd.Users {
		for _, key := range user.SSHAuthorizedKeys {
			keys = fmt.Appendln(keys, key)
		}
	}
	const directory, file = os.FileMode(0o700), uint32(0o600)
	if err := d.disk.MkdirAll(path.Dir(keyFile), directory); err != nil {
		return err
	}
	var config ignition.Config
	config.AddFile("/"+keyFile, keys)
	core, written := ignition.Owner{Name: machineconfig.CoreUser}, &config.Storage.Files[0]
	written.Mode, written.User, written.Group = ptr.To(file), core, core
	return config.Write(d.disk)
}

// setPasswordHash locks a user who has no hash. As in the original, one who has left the config altogether gets an empty one.
func (d *daemon) setPasswordHash(ctx context.Context, from, to hostConfig) (err error) {
	usermod := func(name, hash string) {
		if runErr := d.run(ctx, "usermod", "-p", hash, name); runErr != nil {
			err = errors.Join(err, fmt.Errorf("failed to reset password for %s: %w", name, runErr))
		}
	}
	for _, old := range from.ignition.Passwd.Users {
		if !slices.ContainsFunc(to.ignition.Passwd.Users, func(user ignition.User) bool { return user.Name == old.Name }) {
			klog.Infof("Absent user detected, deconfiguring the password for user %s", old.Name)
			usermod(old.Name, "")
		}
	}
	for _, user := range to.ignition.Passwd.Users {
		usermod(user.Name, cmp.Or(ptr.Deref(user.PasswordHash, ""), "*"))
	}
	return err
}

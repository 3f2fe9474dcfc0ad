package ostree

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// usrFiles are the commands and units of RHCOS that Debian lacks. A command's name ends in .sh here, for the linter.
//
//go:embed usr
var usrFiles embed.FS

// Boot picks the deployment to boot, and fills dir with its part of /usr, to be laid over the part that all hosts share.
// The defaults of /etc become /usr/etc.
func (s Sysroot) Boot(dir string, defaults fs.FS) error {
	deployment, err := s.advance()
	if err != nil {
		return err
	}
	content, err := pull(deployment.Image)
	if err != nil {
		return err
	}
	files, err := fs.Sub(usrFiles, "usr")
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(dir), os.CopyFS(dir, files), os.CopyFS(filepath.Join(dir, "etc"), defaults)); err != nil {
		return err
	}
	commands, err := fs.Glob(files, "bin/*.sh")
	for _, command := range commands {
		script := filepath.Join(dir, command)
		err = errors.Join(err, os.Chmod(script, 0o755), os.Rename(script, strings.TrimSuffix(script, ".sh")))
	}
	var database string
	for _, name := range deployment.Packages() {
		database += fmt.Sprintln(name, content.nevra(name))
	}
	for name, text := range map[string]string{
		"lib/os-release":         content.osRelease(),
		"share/rpm/packages":     database,
		"lib/ostree-boot/kernel": fmt.Sprintln(content.kernelRelease(deployment.kernels()[0]), machine),
		// The host's initrd mounts this over /proc/cmdline.
		"lib/ostree-boot/cmdline": "BOOT_IMAGE=(hd0,gpt3)/boot/ostree/vmlinuz " + strings.Join(deployment.allArguments(), " ") + "\n",
	} {
		file := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644))
	}
	return err
}

// Package tools finds what hack/tools.sh has put in its cache.
package tools

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

// DaemonImage is the machine-config daemon's image. Its registry cannot exist, so it is never pulled.
const DaemonImage = "lab.invalid/openshift/machine-config-operator:lab"

// Cache holds resolved paths, so a running lab is not disturbed when the cache moves on.
type Cache struct {
	// Bin holds Kubernetes, etcd, CoreDNS and oc.
	Bin string
	// Usr is the /usr of every node.
	Usr string
	// Images is an archive of DaemonImage and the sandbox image.
	Images string
	// CRDs holds the manifests of the openshift/api module.
	CRDs string
	// Real builds the programs that --real asks for.
	Real upstream.Store
}

// Dir returns the directory that NODELIFE_TOOLS names, or else the user's own.
func Dir() (string, error) {
	root := os.Getenv("NODELIFE_TOOLS")
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("set NODELIFE_TOOLS: %w", err)
		}
		root = filepath.Join(user, "nodelife")
	}
	return filepath.Abs(root)
}

// Find returns the cache in Dir.
func Find() (Cache, error) {
	root, err := Dir()
	if err != nil {
		return Cache{}, err
	}
	c := Cache{Real: upstream.Store{Dir: filepath.Join(root, "real")}}
	for path, field := range map[string]*string{
		"programs/bin": &c.Bin, "os/usr": &c.Usr, "os/images.tar": &c.Images, "crds": &c.CRDs, "pins": &c.Real.Pins,
	} {
		if *field, err = filepath.EvalSymlinks(filepath.Join(root, path)); err != nil {
			return Cache{}, fmt.Errorf(
				"the lab's programs are not in %s: run hack/tools.sh, or set NODELIFE_TOOLS to where it put them", root)
		}
	}
	return c, nil
}

// Program returns the path of a program in Bin.
func (c Cache) Program(name string) string { return filepath.Join(c.Bin, name) }

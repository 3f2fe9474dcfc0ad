package dump

import (
	"path"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/state"
)

// resource is a kind of object that is read, and where dumps keep it.
type resource struct {
	group, kind, plural string
	// short is gather-extra's name for its file, where that is not the plural.
	short string
	// namespace is set for a kind of which only that namespace counts.
	namespace string
	// judged is empty for a kind that only describes the cluster.
	judged state.Kind
}

var (
	nodes           = &resource{kind: "Node", plural: "nodes", judged: state.Nodes}
	machines        = &resource{group: "machine.openshift.io", kind: "Machine", plural: "machines", namespace: cluster.MachineNamespace, judged: state.Machines}
	csrs            = &resource{group: "certificates.k8s.io", kind: "CertificateSigningRequest", plural: "certificatesigningrequests", short: "csr", judged: state.CSRs}
	pools           = &resource{group: "machineconfiguration.openshift.io", kind: "MachineConfigPool", plural: "machineconfigpools", judged: state.Pools}
	infrastructures = &resource{group: "config.openshift.io", kind: "Infrastructure", plural: "infrastructures", short: "infrastructure"}
	versions        = &resource{group: "config.openshift.io", kind: "ClusterVersion", plural: "clusterversions", short: "clusterversion"}

	resources = []*resource{nodes, machines, csrs, pools, infrastructures, versions}
)

// role is what a file is to the reader.
type role int

const (
	ignored role = iota
	objects
	timestamp
	// bystander is not read, but shows that its folder is a dump.
	bystander
	archive
)

// origin is one gathering within a dump. A must-gather has one for each image and each nested inspection.
type origin struct {
	root string
	// flat is gather-extra's layout: one list to a file, all in one folder.
	flat bool
}

// place is what a file's path says about it.
type place struct {
	origin
	role          role
	resource      *resource
	json, gzipped bool
}

// locate goes by the end of a path alone, since users rename and nest the folders above.
func locate(name string) place {
	name = strings.ReplaceAll(name, `\`, "/") // Some Windows tools write archives so.
	folder, base := path.Split(name)
	stem, gzipped := strings.CutSuffix(strings.ToLower(base), ".gz")
	extension := path.Ext(stem)
	switch {
	case strings.HasPrefix(base, "._") || strings.Contains(folder, "__MACOSX/"):
		return place{}
	case base == "timestamp":
		return place{role: timestamp, origin: origin{root: join(split(folder))}}
	case extension == ".tar" || extension == ".tgz" || extension == ".zip":
		return place{role: archive}
	case extension != ".yaml" && extension != ".yml" && extension != ".json":
		return place{}
	}
	found := locateObjects(split(folder), strings.TrimSuffix(stem, extension))
	found.json, found.gzipped = extension == ".json", gzipped
	return found
}

// locateObjects knows GROUP/PLURAL and GROUP/PLURAL/NAME below cluster-scoped-resources or
// namespaces/NAMESPACE, and a bare PLURAL elsewhere. The group matters: several have a "nodes".
func locateObjects(folders []string, stem string) place {
	tail := append(slices.Clip(folders), stem)
	for _, depth := range []int{2, 3} {
		if len(tail) < depth {
			break
		}
		above, group, plural := tail[:len(tail)-depth], tail[len(tail)-depth], tail[len(tail)-depth+1]
		root, namespace, ok := scope(above)
		if !ok {
			continue
		}
		found := place{role: bystander, origin: origin{root: root}}
		for _, r := range resources {
			if plural == r.plural && namespace == r.namespace && (group == r.group || (group == "core" && r.group == "")) {
				found.role, found.resource = objects, r
			}
		}
		return found
	}
	for _, r := range resources {
		if stem == r.plural || stem == r.plural+"."+r.group || (r.short != "" && stem == r.short) {
			return place{role: objects, resource: r, origin: origin{root: join(folders), flat: true}}
		}
	}
	return place{}
}

// scope reads the folders above an API group's.
func scope(folders []string) (root, namespace string, ok bool) {
	switch n := len(folders); {
	case n >= 1 && folders[n-1] == "cluster-scoped-resources":
		return join(folders[:n-1]), "", true
	case n >= 2 && folders[n-2] == "namespaces":
		return join(folders[:n-2]), folders[n-1], true
	}
	return "", "", false
}

func split(folder string) []string {
	return slices.DeleteFunc(strings.Split(folder, "/"), func(name string) bool { return name == "" || name == "." })
}

func join(folders []string) string { return path.Join(".", strings.Join(folders, "/")) }

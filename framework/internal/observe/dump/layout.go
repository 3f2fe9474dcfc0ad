package dump

import (
	"path"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/framework/state"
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
	// empty returns a new object of its Go type.
	empty func() state.Object
}

var (
	infrastructures = &resource{
		group: configv1.GroupName, kind: "Infrastructure", plural: "infrastructures", short: "infrastructure",
		empty: func() state.Object { return &configv1.Infrastructure{} },
	}
	versions = &resource{
		group: configv1.GroupName, kind: "ClusterVersion", plural: "clusterversions", short: "clusterversion",
		empty: func() state.Object { return &configv1.ClusterVersion{} },
	}

	resources = append(judgedResources(), infrastructures, versions)
	nodes     = resourceOf(state.Nodes)
)

func judgedResources() (judged []*resource) {
	for _, row := range state.Resources() {
		if !row.WatchedOnly {
			judged = append(judged, &resource{
				group: row.Group, kind: row.Kind, plural: row.Plural, short: row.ShortName, namespace: row.Namespace,
				judged: row.Name, empty: row.New,
			})
		}
	}
	return judged
}

func resourceOf(kind state.Kind) *resource {
	return resources[slices.IndexFunc(resources, func(r *resource) bool { return r.judged == kind })]
}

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

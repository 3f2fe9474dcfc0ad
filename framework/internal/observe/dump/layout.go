package dump

import (
	"path"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
)

// role is what a file is to the reader.
type role int

const (
	ignored role = iota
	objects
	log
	timestamp
	// bystander is not read, but shows that its folder is a dump.
	bystander
	archive
)

// origin is one gathering within a dump. A must-gather has one for each image and each nested inspection.
type origin struct {
	root string
	// flat is true for a file outside a must-gather's folders, which is a gathering of its own and has its path for a root.
	flat bool
}

// place is what a file's path says about it.
type place struct {
	origin
	role role
	// kind is what the name of a file of objects promises. It is nil if the content alone can tell.
	kind *snapshot.Kind
	// logger, namespace and pod are those of a log.
	logger         snapshot.Logger
	namespace, pod string
	json           bool
}

// locate goes by the end of a path alone, since users rename and nest the folders above.
func locate(name string) place {
	name = strings.ReplaceAll(name, `\`, "/") // Some Windows tools write archives so.
	folder, base := path.Split(name)
	folders := split(folder)
	stem := strings.TrimSuffix(strings.ToLower(base), ".gz")
	extension := path.Ext(stem)
	stem = strings.TrimSuffix(stem, extension)
	switch {
	case base == "" || strings.HasPrefix(base, "._") || strings.Contains(folder, "__MACOSX/") || slices.Contains(folders, ".git"):
		return place{}
	case base == "timestamp":
		return place{role: timestamp, origin: origin{root: join(folders)}}
	case extension == ".tar" || extension == ".tgz" || extension == ".zip":
		return place{role: archive}
	}
	found, ok := place{}, false
	switch extension {
	case ".log":
		found, ok = locateLog(folders, stem)
	case ".yaml", ".yml", ".json":
		found, ok = locateObjects(folders, stem)
		if !ok {
			found.kind = promisedBy(stem)
		}
	}
	if !ok {
		found.role = objects
		found.origin = origin{root: join(append(folders, base)), flat: true}
	}
	found.json = extension != ".yaml" && extension != ".yml"
	return found
}

// locateObjects knows GROUP/PLURAL and GROUP/PLURAL/NAME below cluster-scoped-resources or
// namespaces/NAMESPACE. The group matters: several have a "nodes".
func locateObjects(folders []string, stem string) (place, bool) {
	tail := append(slices.Clip(folders), stem)
	for _, depth := range []int{2, 3} {
		if len(tail) < depth {
			break
		}
		above := tail[:len(tail)-depth]
		group := tail[len(tail)-depth]
		plural := tail[len(tail)-depth+1]
		root, namespace, ok := scope(above)
		if !ok {
			continue
		}
		found := place{role: bystander, origin: origin{root: root}}
		for _, kind := range snapshot.Kinds {
			gathered := (kind.Gathered == nil && namespace == kind.Namespace) || slices.Contains(kind.Gathered, namespace)
			everywhere := kind.Untyped && kind.Namespace == ""
			if plural == kind.Plural && (gathered || everywhere) && (group == kind.Group || (group == "core" && kind.Group == "")) {
				found.role, found.kind = objects, kind
			}
		}
		return found, true
	}
	return place{}, false
}

// promisedBy knows the names that CI's gather-extra gives its files.
func promisedBy(stem string) *snapshot.Kind {
	for _, kind := range snapshot.Kinds {
		if stem == kind.Plural || stem == kind.Plural+"."+kind.Group || (kind.ShortName != "" && stem == kind.ShortName) {
			return kind
		}
	}
	return nil
}

// locateLog knows a must-gather's namespaces/NAMESPACE/pods/POD/CONTAINER/CONTAINER/logs/current,
// and gather-extra's pods/NAMESPACE_POD_CONTAINER.
func locateLog(folders []string, stem string) (found place, ok bool) {
	var container string
	switch n, words := len(folders), strings.Split(stem, "_"); {
	case n >= 7 && folders[n-7] == "namespaces" && folders[n-5] == "pods":
		found.root = join(folders[:n-7])
		found.namespace = folders[n-6]
		found.pod = folders[n-4]
		container = folders[n-3]
		if stem != "current" && stem != "previous" {
			return place{}, true
		}
	case n >= 1 && folders[n-1] == "pods" && len(words) >= 3:
		found.origin = origin{root: join(folders), flat: true}
		found.namespace = words[0]
		found.pod = words[1]
		container = words[2]
	default:
		return place{}, false
	}
	for _, logger := range snapshot.LoggersOf(found.namespace, found.pod) {
		if logger.Container == container {
			found.role, found.logger = log, logger
			return found, true
		}
	}
	return place{}, true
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

package upstream

var (
	clusterAPI    = Module{Pin: "cluster-api", Path: "sigs.k8s.io/cluster-api"}
	clusterAPIAWS = Module{Pin: "cluster-api", Path: "sigs.k8s.io/cluster-api-provider-aws/v2"}
)

// Cluster API's own controllers, and its AWS provider.
var (
	ClusterAPI    = Program{clusterAPI, clusterAPI.Path}
	ClusterAPIAWS = Program{clusterAPIAWS, clusterAPIAWS.Path}
)

// ConfigDir is the directory beside a program's build that has its module's CRDs and webhook configurations.
const ConfigDir = "config"

// keepsConfig is true of the programs whose manifests no other module has.
func (p Program) keepsConfig() bool { return p.Pin == clusterAPI.Pin }

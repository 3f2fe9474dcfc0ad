package vsphere

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"net/url"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	_ "github.com/vmware/govmomi/vapi/simulator" // Serves tags.
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/platforms/internal/clustertest"
)

const (
	templateName = "DC0_C0_RP0_VM0"
	workerName   = "DC0_C0_RP0_VM1"
)

// sim is govmomi's vCenter on loopback, with a template, a running VM and the cluster's folder.
type sim struct {
	*WithT
	t      *testing.T
	model  *simulator.Model
	url    *url.URL
	ca     string
	admin  *govmomi.Client
	finder *find.Finder
	env    map[string]string
}

func newSim(t *testing.T) *sim {
	s, ctx := &sim{WithT: NewWithT(t), t: t, model: simulator.VPX()}, t.Context()
	s.model.Host = 0
	s.Expect(s.model.Create()).To(Succeed())
	t.Cleanup(s.model.Remove)
	s.model.Service.TLS = new(tls.Config)
	s.model.Service.RegisterEndpoints = true
	s.model.Service.Listen = &url.URL{Host: "127.0.0.1:0", User: url.UserPassword("admin", clustertest.Secret)}
	server := s.model.Service.NewServer()
	t.Cleanup(server.Close)
	s.url = server.URL
	s.ca = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	s.env = map[string]string{
		envURL: s.url.Host, envUsername: "admin", envPassword: clustertest.Secret,
		envCACerts: clustertest.File(t, s.ca), envTemplate: templateName,
	}

	var err error
	s.admin, err = govmomi.NewClient(ctx, s.url, true)
	s.Expect(err).To(Succeed())
	s.finder = find.NewFinder(s.admin.Client)
	s.Expect(s.folder("/DC0/vm").CreateFolder(ctx, clustertest.InfraID)).Error().To(Succeed())
	template, _ := s.vm("/DC0/vm/" + templateName)
	s.Expect(runTask(ctx, template.PowerOff)).To(Succeed())
	s.Expect(template.MarkAsTemplate(ctx)).To(Succeed())
	return s
}

// adapter is for a cluster with one failure domain on this vCenter.
func (s *sim) adapter(objects ...runtime.Object) *adapter {
	cluster := clustertest.New(s.env, objects...)
	cluster.Infrastructure.Spec.PlatformSpec.VSphere = &configv1.VSpherePlatformSpec{
		VCenters: []configv1.VSpherePlatformVCenterSpec{{Server: s.url.Host}},
		FailureDomains: []configv1.VSpherePlatformFailureDomainSpec{{
			Name:   "east",
			Server: s.url.Host,
			Topology: configv1.VSpherePlatformTopology{
				Datacenter:     "DC0",
				ComputeCluster: "/DC0/host/DC0_C0",
				Datastore:      "/DC0/datastore/LocalDS_0",
				Networks:       []string{"VM Network"},
			},
		}},
	}
	return New(cluster).(*adapter)
}

func (s *sim) folder(path string) *object.Folder {
	folder, err := s.finder.Folder(s.t.Context(), path)
	s.Expect(err).To(Succeed())
	return folder
}

func (s *sim) vm(path string) (handle *object.VirtualMachine, properties mo.VirtualMachine) {
	handle, err := s.finder.VirtualMachine(s.t.Context(), path)
	s.ExpectWithOffset(1, err).To(Succeed())
	s.Expect(handle.Properties(s.t.Context(), handle.Reference(), []string{"config", "runtime"}, &properties)).To(Succeed())
	return handle, properties
}

func (s *sim) count() int {
	return len(s.model.Map().All("VirtualMachine"))
}

// clone makes a VM as somebody else would.
func (s *sim) clone(folder, name string) *object.VirtualMachine {
	source, _ := s.vm("/DC0/vm/" + workerName)
	task, err := source.Clone(s.t.Context(), s.folder(folder), name, types.VirtualMachineCloneSpec{PowerOn: true})
	s.Expect(err).To(Succeed())
	s.Expect(task.Wait(s.t.Context())).To(Succeed())
	clone, _ := s.vm(folder + "/" + name)
	return clone
}

func credentials(servers ...string) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "vsphere-creds"}, Data: map[string][]byte{}}
	for _, server := range servers {
		secret.Data[server+".username"], secret.Data[server+".password"] = []byte("admin"), fmt.Appendln(nil, clustertest.Secret)
	}
	return secret
}

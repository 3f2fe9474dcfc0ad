package mco

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// testHandler serves a worker pool whose two MachineConfigs disagree about /etc/motd.
func testHandler(t *testing.T) http.Handler {
	var configs []mcfgv1.MachineConfig
	for _, name := range []string{"99-last", "00-first"} {
		var config ignition.Config
		config.AddFile("/etc/motd", []byte(name))
		configs = append(configs, mcfgv1.MachineConfig{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{machineconfig.Worker: ""}},
			Spec:       mcfgv1.MachineConfigSpec{Config: must(encode(config, baseVersion))},
		})
	}
	pool := testPool(machineconfig.Worker)
	rendered, _, err := merge(pool, configs, streams[defaultStream])
	if err != nil {
		t.Fatal(err)
	}
	pool.Spec.Configuration.Name = rendered.Name
	api := fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(pool, rendered).Build()
	return ignitionHandler(api, []byte("bootstrap"), noFaults{})
}

type noFaults struct{}

func (noFaults) Active(string) bool { return false }

func TestIgnitionServer(t *testing.T) {
	handler := testHandler(t)
	for _, test := range []struct {
		method, path, version string
		status                int
		body                  string
	}{
		{"GET", "/config/worker", "3.2.0", 200, `"version":"3.2.0"`},
		{"GET", "/config/worker", "", 200, `"version":"2.2.0"`},
		{"GET", "/config/worker", "4.0.0", 400, ""},
		{"GET", "/config/unknown", "3.2.0", 500, ""},
		{"POST", "/config/worker", "3.2.0", 405, ""},
		{"HEAD", "/healthz", "", 200, ""},
	} {
		request, response := httptest.NewRequestWithContext(t.Context(), test.method, test.path, nil), httptest.NewRecorder()
		if test.version != "" {
			request.Header.Set("Accept", ignition.MediaType+";version="+test.version)
		}
		handler.ServeHTTP(response, request)
		if response.Code != test.status || !strings.Contains(response.Body.String(), test.body) {
			t.Errorf("%+v: got %d %s", test, response.Code, response.Body)
		}
	}
}

func TestAFirstBootGetsThePoolsFilesAndItsCredentials(t *testing.T) {
	request, response := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/config/worker", nil), httptest.NewRecorder()
	request.Header.Set("Accept", ignition.MediaType+";version=3.3.0")
	testHandler(t).ServeHTTP(response, request)

	disk := must(os.OpenRoot(t.TempDir()))
	defer disk.Close()
	if err := must(ignition.Parse(response.Body.Bytes())).Apply(disk, ignition.Config{}); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"etc/motd": "99-last", "etc/kubernetes/kubeconfig": "bootstrap", machineconfig.InitialAnnotationsFile[1:]: "rendered-worker-",
	} {
		if got := string(must(disk.ReadFile(path))); !strings.Contains(got, want) {
			t.Errorf("%s holds %q, want %q", path, got, want)
		}
	}
}

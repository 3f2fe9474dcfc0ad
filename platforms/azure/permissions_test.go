package azure

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/clustertest"
)

// Do notes the action that Azure derives from a request's method and path.
func (r *resourceGroup) Do(request *policy.Request) (*http.Response, error) {
	raw := request.Raw()
	// A fake's operation is polled at the path of the request that began it.
	if path, inGroup := strings.CutPrefix(raw.URL.Path, groupID); inGroup && !strings.HasSuffix(path, "/get/fake/status") {
		parts := strings.Split(path, "/")
		verbs := map[string]string{http.MethodGet: "read", http.MethodDelete: "delete", http.MethodPost: parts[len(parts)-1] + "/action"}
		r.asked = append(r.asked, parts[0]+"/"+parts[1]+"/"+verbs[raw.Method])
	}
	return request.Next()
}

func TestTheRoleIsWhatIsCheckedAndCalled(t *testing.T) {
	g, ctx, ref := NewWithT(t), t.Context(), platform.Ref{Name: machine}
	var all []string
	for use, act := range map[platform.Use]func(*adapter){
		platform.Reading: func(a *adapter) {
			g.Expect(a.CheckAccess(ctx)).To(Succeed())
			g.Expect(a.Instance(ctx, ref)).Error().To(Succeed())
		},
		platform.ReadingConsoles: func(a *adapter) { _, _ = a.Console(ctx, ref) }, // The fake has no log, and the request is what counts.
		platform.SwitchingPower: func(a *adapter) {
			g.Expect(a.Stop(ctx, ref)).To(Succeed())
			g.Expect(a.Start(ctx, ref)).To(Succeed())
		},
		platform.Terminating: func(a *adapter) {
			marked, err := a.Marked(ctx, prefix)
			g.Expect(err).To(Succeed())
			for _, resource := range marked {
				g.Expect(a.Terminate(ctx, prefix, resource)).To(Succeed())
			}
		},
	} {
		r := newGroup()
		a := r.adapter(t)
		g.Expect(a.Marked(ctx, prefix)).Error().To(Succeed())
		act(a)
		g.Expect(clustertest.Set(r.asked)).To(Equal(clustertest.Set(actions[use], actions[platform.Reading])), "for %s", use)
		all = append(all, r.asked...)
	}
	g.Expect(clustertest.Documented(t, "azure", `Microsoft\.[\w/]+`)).To(Equal(clustertest.Set(all)))
}

func TestMissingPermissions(t *testing.T) {
	// The Machine API's own role is the one that people try first.
	const machineAPI = `{"actions": ["Microsoft.Compute/virtualMachines/read", "Microsoft.Compute/virtualMachines/delete", ` +
		`"Microsoft.Compute/disks/delete", "Microsoft.Network/*"]}`
	const reader = `{"actions": ["*/read"]}`
	const noPower = `{"actions": ["*"], "notActions": ["microsoft.compute/*/poweroff/Action"]}`
	for name, test := range map[string]struct {
		roles []string
		use   platform.Use
		want  []string
	}{
		"the Machine API's role reads no disk": {[]string{machineAPI}, platform.Reading, []string{"Microsoft.Compute/disks/read"}},
		"that role deletes":                    {[]string{machineAPI}, platform.Terminating, nil},
		"Reader reads":                         {[]string{reader}, platform.Reading, nil},
		"Reader has no power":                  {[]string{reader}, platform.SwitchingPower, actions[platform.SwitchingPower]},
		"an exception in any case":             {[]string{noPower}, platform.SwitchingPower, []string{vmType + "/powerOff/action"}},
		"a role on the next page lifts it":     {[]string{noPower, `{"actions": ["Microsoft.Compute/*"]}`}, platform.SwitchingPower, nil},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCloud(t)
			c.arm = func(w http.ResponseWriter, r *http.Request) {
				page, next := len(r.FormValue("page")), ""
				listsPermissions := r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/Microsoft.Authorization/permissions")
				if !listsPermissions || r.FormValue("api-version") != "2015-07-01" {
					w.WriteHeader(http.StatusBadRequest)
				}
				if page+1 < len(test.roles) {
					next = c.url + r.URL.RequestURI() + "&page=x"
				}
				fmt.Fprintf(w, `{"value": [%s], "nextLink": %q}`, test.roles[page], next)
			}
			a := c.adapter(withSecret(clustertest.Secret))
			NewWithT(t).Expect(a.MissingPermissions(t.Context(), test.use, platform.Ref{})).To(ConsistOf(test.want))
		})
	}
}

package vsphere

import (
	"net/http"
	"strings"
	"time"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
	"github.com/nodelife/nodelife/hack/lab/internal/tap"
)

// actuatorWrites tells the real actuator's writes from other requests to vCenter.
type actuatorWrites struct {
	faults provider.Faults
	// count is set before the actuator starts.
	count func(w http.ResponseWriter, what string, forward func(http.ResponseWriter))
}

// CountWrites implements machineapi.VCenter. The Machine API runs on UPI too, with nothing to do until someone adds a MachineSet.
func (p *platform) CountWrites(count func(w http.ResponseWriter, what string, forward func(http.ResponseWriter))) {
	p.vcenter.actuator.count = count
}

func (a *actuatorWrites) middleware() tap.Middleware {
	return func(w http.ResponseWriter, r *http.Request, body []byte, forward func(http.ResponseWriter)) {
		what := tap.VCenterWrite(body)
		if what == "" || !strings.HasPrefix(r.UserAgent(), "machineAPI") {
			forward(w)
			return
		}
		a.count(w, what, func(w http.ResponseWriter) {
			forward(w)
			if strings.HasSuffix(what, "CloneVM") && a.faults.Active(fault.CloneTaskLost) {
				time.Sleep(fault.SlowAnswer)
			}
		})
	}
}

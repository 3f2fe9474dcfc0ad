package preflight

import (
	"context"
	"fmt"

	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/interrupt"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/scenario"
)

// checkRestarts finds the programs that --interrupt can restart. Its error is a skip.
func (c candidate) checkRestarts(ctx context.Context, result *needsResult) error {
	request := c.request.Interrupt
	if request.Mode == interrupt.Off {
		return nil
	}
	if c.demand(ctx).AtOnce == 0 {
		return platform.NotApplicable("it adds no worker of its own, and --interrupt follows no other")
	}
	for _, program := range request.Programs() {
		if controller, is := program.Controller(); is {
			_, err := c.client.ControllerPods(ctx, program)
			if (program == interrupt.MachineAPI || program == interrupt.Approver) && c.takesClusterAPI(ctx) {
				err = platform.NotApplicable("Cluster API makes its workers, and %s does no work for those", program)
			}
			if attempt.Skips(err) && request.Mode == interrupt.Exact {
				return err
			} else if attempt.Skips(err) {
				continue
			}
			leases := scenario.Permission{Verbs: "list", Resource: "leases.coordination.k8s.io", Namespace: controller.Namespace}
			result.add(effect{permissions: []scenario.Permission{leases}}, err)
		}
		result.restarts = append(result.restarts, program)
	}
	return nil
}

// describeRestarts has a line for each program.
func describeRestarts(request interrupt.Request, programs []interrupt.Program) (lines []string) {
	verb := "may restart"
	if request.Mode == interrupt.Exact {
		verb = "restarts"
	}
	for _, program := range programs {
		controller, isController := program.Controller()
		switch {
		case isController:
			lines = append(lines, fmt.Sprintf("%s %s by deleting its pods in %s; it then does no work for any node for about %.0f s",
				verb, program, controller.Namespace, controller.Away.Seconds()))
		case program == interrupt.Power:
			lines = append(lines, verb+" its own worker with a reset, which takes a boot")
		default:
			lines = append(lines, fmt.Sprintf("%s the %s of its own worker, which takes seconds", verb, program))
		}
	}
	return lines
}

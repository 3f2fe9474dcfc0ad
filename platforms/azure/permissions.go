package azure

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"

	"github.com/nodelife/nodelife/framework/platform"
)

const vmType = "Microsoft.Compute/virtualMachines"

// actions holds the actions of an Azure role that each use takes.
var actions = map[platform.Use][]string{
	platform.Reading:         onEachKind("read"),
	platform.ReadingConsoles: {vmType + "/retrieveBootDiagnosticsData/action"},
	platform.SwitchingPower:  {vmType + "/powerOff/action", vmType + "/start/action"},
	platform.Terminating:     onEachKind("delete"),
}

func onEachKind(verb string) []string {
	return []string{
		vmType + "/" + verb,
		"Microsoft.Compute/disks/" + verb,
		"Microsoft.Network/networkInterfaces/" + verb,
		"Microsoft.Network/publicIPAddresses/" + verb,
	}
}

// MissingPermissions reads the caller's permissions on the cluster's resource group, since Azure has no dry run for these calls.
// Azure's answer leaves out deny assignments and locks.
func (a *adapter) MissingPermissions(ctx context.Context, use platform.Use, _ platform.Ref) ([]string, error) {
	c, err := a.connect(ctx)
	if err != nil {
		return nil, err
	}
	missing := slices.Clone(actions[use])
	for pager := c.permissions.NewListForResourceGroupPager(c.group, nil); pager.More(); {
		page, err := pager.NextPage(ctx)
		if err != nil {
			return nil, c.explain("reading the permissions on "+c.group, err)
		}
		for _, role := range page.Value {
			missing = slices.DeleteFunc(missing, func(action string) bool { return permits(role, action) })
		}
	}
	return missing, nil
}

// permits applies a role's NotActions to that role alone: another role may still grant the action.
func permits(role *armauthorization.Permission, action string) bool {
	covers := func(pattern *string) bool {
		if pattern == nil {
			return false
		}
		expression := strings.ReplaceAll(regexp.QuoteMeta(*pattern), `\*`, ".*")
		return regexp.MustCompile("(?i)^" + expression + "$").MatchString(action)
	}
	return role != nil && slices.ContainsFunc(role.Actions, covers) && !slices.ContainsFunc(role.NotActions, covers)
}

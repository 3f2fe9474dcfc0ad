package platform

import "context"

// Use is something that the suite does with a provider's credentials. Its text completes "for ...".
type Use string

// The uses. Each of the others presumes Reading.
const (
	// Reading is [Inspector] and [Sweeper.Marked].
	Reading Use = "reading instances and finding leaks"
	// ReadingConsoles is [ConsoleReader].
	ReadingConsoles Use = "reading consoles"
	// SwitchingPower is [PowerSwitch].
	SwitchingPower Use = "stopping and starting instances"
	// Terminating is [Sweeper.Terminate].
	Terminating Use = "removing instances"
	// Provisioning is [Provisioner], the removal of its hosts included.
	Provisioning Use = "adding and removing a host"
)

// PermissionChecker finds out what the credentials may do before the suite relies on it.
type PermissionChecker interface {
	// MissingPermissions names, in the provider's own terms, what the credentials lack for a use.
	// It makes only reads and dry runs. The sample is a running worker of the cluster, which it must leave as it is.
	// An error means that it could not tell.
	MissingPermissions(ctx context.Context, use Use, sample Ref) ([]string, error)
}

// Package workers supplies scenarios with workers. A [Manager] boots them in clones of a MachineSet, ahead of need where it can,
// and passes a healthy one on to the next scenario. [Borrowable] picks one of the cluster's own workers instead.
package workers

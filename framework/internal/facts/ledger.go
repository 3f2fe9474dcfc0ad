package facts

// The names, in the default namespace, of the ConfigMap in which a run lists its changes and of the Lease that shows it to be alive.
const (
	LedgerName = "nodelife-ledger"
	LeaseName  = "nodelife"
)

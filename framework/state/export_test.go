package state

var (
	Backs    = backs
	SortCSRs = sortCSRs
)

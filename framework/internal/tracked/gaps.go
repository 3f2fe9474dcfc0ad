package tracked

// Gap says why the lack of an object proves nothing.
type Gap int

const (
	// Complete is no gap: every object of the kind was read.
	Complete Gap = iota
	// Absent is a kind of which a dump has no file. A must-gather looks the same
	// whether the cluster had none or nobody asked for them.
	Absent
	// Partial is a kind of which some or all could not be read.
	Partial
)

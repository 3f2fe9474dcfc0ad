package platform

// Traits are the facts about a platform that the suite cannot learn from an adapter's capabilities.
type Traits struct {
	// Physical is true where hosts are physical machines. They get longer timeouts, and none is booted ahead of need.
	Physical bool
	// CloudController is true where a cloud controller gives each Node a providerID, and deletes the Node of a lost instance.
	CloudController bool
}

// Describer is an adapter that knows its platform's traits. For any other, the suite goes by the platform's type:
// AWS, Azure and vSphere have a cloud controller, and BareMetal, None and External have physical hosts.
type Describer interface {
	// Traits makes no call.
	Traits() Traits
}

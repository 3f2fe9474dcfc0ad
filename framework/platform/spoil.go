package platform

// SpecSpoiler makes a provider spec that cannot work. A platform offers it if its Machine API
// is meant to refuse such a spec or to fail the Machine, and not to keep trying.
type SpecSpoiler interface {
	// SpoilProviderSpec returns providerSpec, which is JSON, with one field naming something
	// that the provider does not have and all else kept. It also returns that field's name.
	SpoilProviderSpec(providerSpec []byte) (spoiled []byte, field string, err error)
}

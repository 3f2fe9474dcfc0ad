package platform

// SpecSpoiler makes a provider spec that cannot work. A platform offers it if its Machine API
// is meant to refuse such a spec or to fail the Machine, and not to keep trying.
type SpecSpoiler interface {
	// SpoilProviderSpec returns providerSpec, which is JSON, with one field naming something
	// that the provider does not have and all else kept. It also returns that field's name,
	// which is a top-level key. The field must be one that no controller repairs, as the
	// machine-config operator does a boot image.
	SpoilProviderSpec(providerSpec []byte) (spoiled []byte, field string, err error)
}

// Package private keeps what only the framework needs out of the exported API, which is frozen at each release.
//
// Go has no visibility between "this package" and "everybody", and the runner is not in the packages whose types it fills in.
// So an exported type embeds a [Part] for its other fields, and the framework reaches them with [Of].
package private

// Part holds an exported type's other fields. Embed it under an unexported alias.
type Part[T any] struct{ fields T }

func (p *Part[T]) part() *T { return &p.fields }

// Of returns the fields in the [Part] that a value embeds.
func Of[T any](holder interface{ part() *T }) *T { return holder.part() }

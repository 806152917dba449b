// Package sealed lets a public type carry a value that only this module can reach, so that
// the type's documentation and API show nothing internal.
package sealed

// Box holds the value. A public type embeds it through an unexported alias, which hides the field.
type Box[T any] struct{ value T }

// Seal puts a value in a box.
func Seal[T any](value T) Box[T] { return Box[T]{value} }

func (b *Box[T]) open() T { return b.value }

// Open returns the value in the box that a public type embeds.
func Open[T any](owner interface{ open() T }) T { return owner.open() }

func (b *Box[T]) put(value T) { b.value = value }

// Put replaces the value in the box that a public type embeds.
func Put[T any](owner interface{ put(T) }, value T) { owner.put(value) }

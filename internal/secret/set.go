package secret

import (
	"errors"
	"maps"
	"slices"
)

// Key identifies a secret within the thing that stores it.
type Key struct {
	// Step is the key of the flow's step that has the secret. It is empty outside a flow.
	Step string
	Name string
	// Destination is the server that the secret was entered for. It is empty for a secret that is tied to none.
	// Because it is part of the key, an edit that names another server does not find the secret.
	Destination string
}

// Set is the secrets of one variable, script, http target, flow or watch. It is stored sealed, in one column.
type Set map[Key]string

// The reasons why an edit cannot keep a secret. Callers word them for their own field.
var (
	ErrNotStored = errors.New("no such secret is stored")
	ErrMoved     = errors.New("the secret was entered for another server")
)

// OpenSet decrypts a column that has the given layout. With an error, the set is empty.
func (b *Box) OpenSet(sealed []byte, layout Layout) (Set, error) {
	plain, err := b.Open(sealed)
	if err != nil || len(plain) == 0 {
		return Set{}, err
	}
	return layout.decode(plain)
}

// SealSet encrypts a set for a column that has the given layout.
func (b *Box) SealSet(set Set, layout Layout) []byte { return b.Seal(layout.encode(set)) }

// AfterEdit returns the value that a secret has after an edit. An edit that gives no value keeps the stored one,
// unless that would then go to another server.
func (s Set) AfterEdit(key Key, given *string) (string, error) {
	if given != nil {
		return *given, nil
	}
	if value, stored := s[key]; stored {
		return value, nil
	}
	for other := range s {
		if other.Step == key.Step && other.Name == key.Name {
			return "", ErrMoved
		}
	}
	return "", ErrNotStored
}

// OfStep returns the secrets of one step.
func (s Set) OfStep(step string) Set {
	own := Set{}
	for key, value := range s {
		if key.Step == step {
			own[key] = value
		}
	}
	return own
}

// ByName returns the values by their names alone.
func (s Set) ByName() map[string]string {
	values := make(map[string]string, len(s))
	for key, value := range s {
		values[key.Name] = value
	}
	return values
}

// Values lists the values, in no order.
func (s Set) Values() []string { return slices.Collect(maps.Values(s)) }

// Masker hides the values.
func (s Set) Masker() Masker { return NewMasker(s.Values()...) }

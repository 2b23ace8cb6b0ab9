package secret

import (
	"encoding/json"
	"net/textproto"
	"strings"

	"belfry/internal/plainjson"
)

// Layout is the way in which a column writes its Set before it is sealed. Stored data depends on each layout, so none may change.
type Layout interface {
	decode(plain []byte) (Set, error)
	encode(set Set) []byte
}

// Named is a JSON object of names and values, all for one destination, which is stored elsewhere.
// Scripts and http targets have it.
type Named struct{ Destination string }

func (l Named) decode(plain []byte) (Set, error) {
	var values map[string]string
	if err := json.Unmarshal(plain, &values); err != nil {
		return Set{}, err
	}
	set := Set{}
	for name, value := range values {
		set[Key{Name: name, Destination: l.Destination}] = value
	}
	return set, nil
}

func (Named) encode(set Set) []byte {
	plain, _ := json.Marshal(set.ByName()) // strings always encode
	return plain
}

// Headers is a JSON object whose keys are "step destination header". Flows and watches of an address have it.
// In the Set, a header has its canonical name.
type Headers struct{}

func (Headers) decode(plain []byte) (Set, error) {
	var values map[string]string
	if err := json.Unmarshal(plain, &values); err != nil {
		return Set{}, err
	}
	set := Set{}
	for key, value := range values {
		step, rest, _ := strings.Cut(key, " ")
		destination, name, _ := strings.Cut(rest, " ")
		set[Key{Step: step, Name: textproto.CanonicalMIMEHeaderKey(name), Destination: destination}] = value
	}
	return set, nil
}

func (Headers) encode(set Set) []byte {
	if len(set) == 0 {
		return nil
	}
	values := map[string]string{}
	for key, value := range set {
		values[key.Step+" "+key.Destination+" "+strings.ToLower(key.Name)] = value
	}
	return plainjson.Encode(values)
}

// Single is one bare value, whose key is stored elsewhere. Variables have it.
type Single struct{ Key Key }

func (l Single) decode(plain []byte) (Set, error) { return Set{l.Key: string(plain)}, nil }

func (l Single) encode(set Set) []byte { return []byte(set[l.Key]) }

// Password is a line with the destination, followed by one value that has no name. Watches of a mailbox have it.
type Password struct{}

func (Password) decode(plain []byte) (Set, error) {
	destination, value, found := strings.Cut(string(plain), "\n")
	if !found {
		return Set{}, nil
	}
	return Set{{Destination: destination}: value}, nil
}

func (Password) encode(set Set) []byte {
	for key, value := range set {
		return []byte(key.Destination + "\n" + value)
	}
	return nil
}

package db

import "bytes"

const (
	// Values of internFrom bytes or more are interned, and the last internedValues of them are kept.
	internFrom     = 32 << 10
	internedValues = 16
)

// Intern returns value, or an equal one that was read lately under the same key. The thousands of parts
// of an audience then hold one copy of a large column, however many queries read it. Nobody may change it.
func (d *DB) Intern(key string, value []byte) []byte {
	if len(value) < internFrom {
		return value
	}
	earlier, _ := d.interned.Get(key)
	if bytes.Equal(earlier, value) {
		return earlier
	}
	d.interned.Add(key, value)
	return value
}

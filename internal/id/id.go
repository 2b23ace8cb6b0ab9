// Package id makes the ids of rows: a prefix that names the type, then a UUIDv7 in base 32.
// They are unique across types, safe in a URL, and sort in the order they were made.
package id

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"strings"
	"time"

	"github.com/google/uuid"
)

var encoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// New returns a fresh id, such as sch_06fq8y7w3hr4d9k2m5n0p1t6vc.
func New(prefix string) string {
	u := uuid.Must(uuid.NewV7())
	return prefix + "_" + encoding.EncodeToString(u[:])
}

// At returns an id that sorts before those made at or after a moment.
func At(prefix string, moment time.Time) string {
	return prefix + "_" + encoding.EncodeToString(binary.BigEndian.AppendUint64(nil, uint64(max(moment.UnixMilli(), 0))<<16))
}

// Prefix returns the part of an id that names its type.
func Prefix(id string) string {
	prefix, _, _ := strings.Cut(id, "_")
	return prefix
}

// Derive returns the id, under another prefix, of the one row that belongs to the given one.
func Derive(prefix, from string) string {
	_, rest, _ := strings.Cut(from, "_")
	return prefix + "_" + rest
}

// Hash returns the id that the same parts always give. It does not sort by time.
func Hash(prefix string, parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return prefix + "_" + encoding.EncodeToString(sum[:16])
}

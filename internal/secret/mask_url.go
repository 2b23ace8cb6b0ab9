package secret

import (
	"net/url"
	"slices"
	"strings"
)

// KeysIn returns the parts of an address that may be credentials: its password, and the long pieces of its path and query.
// A piece of nothing but small letters, such as "webhooks", is a word.
func KeysIn(address *url.URL) []string {
	pieces := strings.FieldsFunc(address.Path, func(r rune) bool { return r == '/' || r == ':' })
	for name, values := range address.Query() {
		pieces = append(pieces, name)
		pieces = append(pieces, values...)
	}
	pieces = slices.DeleteFunc(pieces, func(piece string) bool {
		isWord := len(piece) <= maxWord && strings.Trim(piece, "abcdefghijklmnopqrstuvwxyz") == ""
		return len(piece) < minPiece || isWord
	})
	password, _ := address.User.Password()
	return append(pieces, password)
}

// maxWord is the length past which a run of small letters is taken for a key.
const maxWord = 15

// Package charset turns the bytes of a file, a mail or an answer into text.
package charset

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"belfry/internal/apperr"
)

// otherNames are what Windows and Python call some encodings.
var otherNames = map[string]string{
	"cp949": "euc-kr", "ms949": "euc-kr", "uhc": "euc-kr", "euc_kr": "euc-kr", "euckr": "euc-kr", "cp932": "shift_jis", "cp936": "gbk", "cp950": "big5",
	"latin-1": "latin1", "utf-8-sig": "utf-8",
}

// Reader decodes r by its byte-order mark, or else by the named encoding, which is UTF-8 when empty.
func Reader(r io.Reader, name string) (io.Reader, error) {
	decoder := encoding.UTF8Validator
	if name != "" {
		label := strings.ToLower(strings.TrimSpace(name))
		named, err := htmlindex.Get(cmp.Or(otherNames[label], label))
		if err != nil {
			return nil, apperr.Invalid("encoding", "is not a known encoding; windows-1252 and euc-kr are two")
		}
		decoder = named.NewDecoder()
	}
	return transform.NewReader(r, unicode.BOMOverride(decoder)), nil
}

// Explain words the error of a Reader that met bytes which are not UTF-8. Other errors pass unchanged.
func Explain(err error) error {
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return apperr.Invalid("encoding", "the file is not UTF-8 text; save it as UTF-8, or give its encoding, such as windows-1252 or euc-kr")
	}
	return err
}

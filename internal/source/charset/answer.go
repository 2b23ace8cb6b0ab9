package charset

import (
	"bytes"
	"io"
	"mime"
	"regexp"
	"strings"
)

// headSize is how far into a document its declaration is looked for.
const headSize = 256 << 10

var (
	xmlDeclaration  = regexp.MustCompile(`^\s*<\?xml\s[^>]*encoding\s*=\s*["']([\w.:-]+)`)
	htmlDeclaration = regexp.MustCompile(`(?i)<meta\s[^>]*charset\s*=\s*["']?([\w.:-]+)`)
)

// Text decodes an answer by its byte-order mark, or by the charset that its Content-Type or the document itself declares.
// With none of these, or with one that is not known, it is UTF-8.
func Text(body []byte, contentType string) string {
	decoded, err := Reader(bytes.NewReader(body), declared(body, contentType))
	if err != nil {
		decoded, _ = Reader(bytes.NewReader(body), "utf-8")
	}
	var text strings.Builder
	text.Grow(len(body))
	_, _ = io.Copy(&text, decoded) // a named encoding replaces what it cannot decode
	return text.String()
}

func declared(body []byte, contentType string) string {
	kind, parameters, _ := mime.ParseMediaType(contentType)
	if name := parameters["charset"]; name != "" {
		return name
	}
	head := body[:min(len(body), headSize)]
	found := xmlDeclaration.FindSubmatch(head)
	if found == nil && strings.Contains(kind, "html") {
		found = htmlDeclaration.FindSubmatch(head)
	}
	// A declaration that could be read as ASCII is not in UTF-16, whatever it says.
	if found == nil || bytes.HasPrefix(bytes.ToLower(found[1]), []byte("utf-16")) {
		return "utf-8"
	}
	return string(found[1])
}

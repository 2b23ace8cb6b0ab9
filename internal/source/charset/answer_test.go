package charset

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnAnswerIsDecodedAsItDeclares(t *testing.T) {
	const latin, utf8 = "Gr\xf6\xdfe", "Größe"
	longHead := "<head><script>" + strings.Repeat("x", 5000) + "</script>"
	for name, c := range map[string]struct{ contentType, before, word string }{
		"in the header":              {"application/rss+xml; charset=ISO-8859-1", "<rss>", latin},
		"the header goes first":      {"text/xml; charset=utf-8", `<?xml version="1.0" encoding="latin1"?>`, utf8},
		"in the XML":                 {"text/xml", `<?xml version="1.0" encoding='windows-1252'?>`, latin},
		"late in the page":           {"text/html", longHead + `<meta http-equiv="Content-Type" content="text/html; charset=latin1">`, latin},
		"nowhere":                    {"text/html", longHead, utf8},
		"only in a text inside JSON": {"application/json", `{"html":"<meta charset=latin1>`, utf8},
		"an unknown charset":         {"text/plain; charset=none", "", utf8},
		"UTF-16 that is none":        {"text/xml", `<?xml version="1.0" encoding="utf-16"?>`, utf8},
	} {
		assert.Equal(t, c.before+utf8, Text([]byte(c.before+c.word), c.contentType), name)
	}
	assert.Equal(t, "{}", Text([]byte("\xef\xbb\xbf{}"), "application/json; charset=latin1"))
	assert.Equal(t, "{}", Text([]byte("\xff\xfe{\x00}\x00"), ""))
}

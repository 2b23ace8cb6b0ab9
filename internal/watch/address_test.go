package watch

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var links = map[string]string{
	`</a?ids=1,2;3>; rel="next"`:                                                 "/a?ids=1,2;3",
	`</0>; rel="prev"; title="a, <b>", </2>; REL=next, </9>; rel="last"`:         "/2",
	`</2>; rel="last next"`:                                                      "/2",
	`</0>; rel="previous"; results="true", </2>; rel="next"; results="false"`:    "",
	`</0>; rel="previous"; results="false", </2>; rel="next"; results="true"`:    "/2",
	`</2>; rel="next-archive", </3>; rel=nextdoor, </4>; title="next"; rel=prev`: "",
}

func TestTheNextLinkIsFound(t *testing.T) {
	for header, want := range links {
		assert.Equal(t, want, nextLink(header), header)
	}
}

func FuzzNextLink(f *testing.F) {
	for header := range links {
		f.Add(header)
	}
	f.Fuzz(func(t *testing.T, header string) {
		link := nextLink(header)
		assert.Contains(t, header, link)
		assert.False(t, strings.Contains(link, ">"))
	})
}

package tmpl

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShortenCountsCharacters(t *testing.T) {
	assert.Equal(t, "가나다", Shorten("가나다", 3))
	assert.Equal(t, "가나…", Shorten("가나다라", 3))
}

package plainjson

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMarkupIsNotEscaped(t *testing.T) {
	assert.Equal(t, `{"a":"<b> & \"c\"\n"}`, string(Encode(map[string]string{"a": "<b> & \"c\"\n"})))
}

func TestAValueThatJSONCannotHold(t *testing.T) {
	_, err := Marshal(math.NaN())
	assert.Error(t, err)
	assert.Equal(t, "null", string(Encode(math.NaN())))
}

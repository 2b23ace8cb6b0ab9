package chart

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAmountsAreGroupedAlikeAndYearsAreNot(t *testing.T) {
	amounts := scale{step: 5000, steps: 5}
	assert.Equal(t, "5,000", amounts.label(1))
	assert.Equal(t, "10,000", amounts.label(2))
	assert.Equal(t, "5,000", amounts.position(1))
	assert.Equal(t, "5,535", brief(5535))
	assert.Equal(t, "20,160", brief(20160))

	years := scale{low: 2020, step: 2, steps: 4}
	assert.Equal(t, "2022", years.position(1))
}

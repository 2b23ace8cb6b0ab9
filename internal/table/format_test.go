package table

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestANumberIsWrittenInItsFormat(t *testing.T) {
	for _, c := range []struct {
		format Format
		cell   any
		want   string
	}{
		{Format{}, int64(-123456), "-123,456"},
		{Format{Decimals: 2}, 1.005, "1.01"},
		{Format{Decimals: 2}, -0.001, "0.00"},
		{Format{Decimals: 2, Language: "de"}, 1234.5, "1.234,50"},
		{Format{Decimals: 1, Percent: true}, 0.256, "25.6%"},
		{Format{Ungrouped: true}, int64(2027), "2027"},
		{Format{Decimals: 2}, "12345678901234567.89", "12,345,678,901,234,567.89"},
	} {
		got, ok := c.format.Write(c.cell)
		assert.True(t, ok, c.want)
		assert.Equal(t, c.want, got)
	}
	_, ok := Format{}.Write("north")
	assert.False(t, ok)
	assert.Equal(t, "2027", Figure(2027, 0))
	assert.Equal(t, "-12,345.6", Figure(-12345.6, 1))
}

func TestValuesGetTheDecimalsThatTheyNeed(t *testing.T) {
	assert.Equal(t, 0, Decimals(1, 20))
	assert.Equal(t, 3, Decimals(1.5, 2.125))
	assert.Equal(t, 4, Decimals(1.0/3))
	assert.Equal(t, 1, Format{Percent: true}.NeededDecimals([][]any{{0.125}, {nil}}, 0))
}

func TestYearsAndCodesAreLabels(t *testing.T) {
	assert.True(t, IsLabel("fiscalYear", [][]any{{int64(2027)}}, 0))
	assert.True(t, IsLabel("order_no", [][]any{{int64(51234)}}, 0))
	assert.False(t, IsLabel("sales_per_year", [][]any{{int64(51234)}}, 0))
}

package figure

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/samber/lo"
)

// usesDecimalComma goes by the first number that can be read in one way only, as 1,5 can and 1,234 cannot.
func usesDecimalComma(grid [][]string, byDefault bool) bool {
	for _, texts := range grid {
		for _, text := range texts {
			if !strings.ContainsAny(text, ".,") {
				continue
			}
			if n, isNumber := quantity(text); isNumber && len(n.readings) == 1 {
				hasFraction := n.readings[0].slack < .5
				return hasFraction == (strings.LastIndex(text[:n.end], ",") > strings.LastIndex(strings.TrimRight(text[:n.end], ". €"), "."))
			}
		}
	}
	return byDefault
}

func (t *table) readNumbers(texts []string, decimalComma bool) *row {
	r := &row{shown: texts, cells: make([]*cell, len(texts))}
	for i, text := range texts {
		c := &cell{row: r, column: t.columns[i]}
		mayBeGrouped := decimalComma && strings.Contains(text, ".")
		if value, isPlain := plainNumber(text); isPlain && !mayBeGrouped {
			c.value = value
		} else if n, isNumber := quantity(text); isNumber {
			c.take(n, lo.Ternary(decimalComma, len(n.readings)-1, 0))
		} else {
			continue
		}
		r.cells[i] = c
		c.column.whole = c.column.whole && c.value == math.Trunc(c.value)
	}
	return r
}

// take gives a cell one reading of a number.
func (c *cell) take(n number, reading int) {
	c.value = n.readings[reading].value * n.scale * lo.Ternary(n.sign < 0, -1.0, 1)
	if n.percent {
		c.unit = percentage
	} else if n.money {
		c.unit = amount
	}
}

// plainNumber reads a number as a program writes it.
func plainNumber(text string) (float64, bool) {
	if !startsWithDigit(strings.TrimPrefix(text, "-")) || strings.ContainsAny(text, ",:_x ") {
		return 0, false
	}
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil
}

var currencyCode = regexp.MustCompile(`^(?:USD|EUR|GBP|CHF|KRW)`)

// quantity reads a cell that holds one number and no more than its unit.
func quantity(text string) (number, bool) {
	first := strings.IndexAny(text, "0123456789")
	if first < 0 || len(text) > 40 || strings.ContainsFunc(text[:first], unicode.IsLetter) && !currencyCode.MatchString(text) {
		return number{}, false
	}
	if _, isDate := asDate(text); isDate && len(text) > 4 {
		return number{}, false
	}
	found := numbers(text)
	if len(found) != 1 || len(strings.Fields(strings.Trim(text[found[0].end:], " )%*"))) > 1 {
		return number{}, false
	}
	n := found[0]
	n.percent = n.percent || strings.HasSuffix(text, "%")
	if strings.Contains(text[:n.start], "(") {
		n.sign = -1
	}
	return n, true
}

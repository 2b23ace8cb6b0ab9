package layout

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"belfry/internal/api"
	"belfry/internal/chart"
	"belfry/internal/tmpl"
)

// longDecimal is a database's number that is too long for a float, and so came as text. With no point it may be a code.
var longDecimal = regexp.MustCompile(`^-?[1-9]\d{15,}\.\d+$`)

func isNumber(cell any) bool {
	switch cell := cell.(type) {
	case int64, float64:
		return true
	case string:
		return longDecimal.MatchString(cell)
	}
	return false
}

// format returns how the cells of a column are written: as the panel sets it, or else with the decimals that the column needs.
func (p *Panel) format(column string, rows [][]any, at int) func(cell any) string {
	f, set := api.ColumnFormat{Style: api.ColumnStyleNumber}, false
	if chart.IsLabel(column, rows, at) {
		f.Style = api.ColumnStylePlain
	}
	for _, own := range p.Formats {
		if strings.EqualFold(own.Column, column) {
			f, set = *own, true
		}
	}
	scale, unit := int64(1), ""
	if f.Style == api.ColumnStylePercent {
		scale, unit = 100, "%"
	}
	var values []float64
	decimals := 0
	for _, row := range rows {
		if text, ok := row[at].(string); ok && isNumber(text) {
			decimals = max(decimals, len(text)-strings.Index(text, ".")-1)
		} else if v, ok := chart.Number(row[at]); ok {
			values = append(values, v*float64(scale))
		}
	}
	if decimals = max(decimals, chart.Decimals(values...)); decimals == 1 && f.Style == api.ColumnStyleNumber {
		decimals = 2
	}
	decimals = api.Or(f.Decimals, decimals)
	return func(cell any) string {
		text := strings.TrimSpace(fmt.Sprint(cell))
		switch v, readable := chart.Number(cell); {
		case cell == nil:
			return ""
		case !readable || !isNumber(cell) && !set && p.Kind != Number:
			return tmpl.OneLine(text, maxCell)
		case chart.Settled(v) == 0:
			text = "0"
		case cell == any(v) && math.Abs(v) < 1e12:
			text = strconv.FormatFloat(v, 'g', 15, 64)
		}
		exact, ok := new(big.Rat).SetString(text)
		if !ok {
			return tmpl.OneLine(text, maxCell)
		}
		if text = exact.Mul(exact, big.NewRat(scale, 1)).FloatString(decimals); strings.Trim(text, "-0.") == "" {
			text = strings.TrimPrefix(text, "-")
		}
		if f.Style != api.ColumnStylePlain {
			text = grouped(text)
		}
		return chart.Localised(p.Language, text) + unit
	}
}

func grouped(decimal string) string {
	whole, _, _ := strings.Cut(decimal, ".")
	for i := len(whole) - 3; i > 0 && decimal[i-1] != '-'; i -= 3 {
		decimal = decimal[:i] + "," + decimal[i:]
	}
	return decimal
}

package table

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// Format says how the numbers of a column are written.
type Format struct {
	Decimals int `json:"decimals,omitempty"`
	// Percent writes 0.25 as 25%.
	Percent bool `json:"percent,omitempty"`
	// Ungrouped leaves out the separators of thousands, as a year or a code needs.
	Ungrouped bool `json:"ungrouped,omitempty"`
	// Language is a code such as "de". Empty means English.
	Language string `json:"-"`
}

// longDecimal is a database's number that is too long for a float, and so came as text. With no point it may be a code.
var longDecimal = regexp.MustCompile(`^-?[1-9]\d{15,}\.\d+$`)

// IsNumber reports whether the database gave a cell as a number, and not as text that happens to spell one.
func IsNumber(cell any) bool {
	switch cell := cell.(type) {
	case int64, float64, json.Number:
		return true
	case string:
		return longDecimal.MatchString(cell)
	}
	return false
}

func (f Format) scale() int64 {
	if f.Percent {
		return 100
	}
	return 1
}

// NeededDecimals returns how many decimals a column needs in this format, so that no digit is lost.
func (f Format) NeededDecimals(rows [][]any, at int) int {
	decimals := 0
	var values []float64
	for _, row := range rows {
		if text, isText := row[at].(string); isText && IsNumber(text) {
			_, fraction, _ := strings.Cut(text, ".")
			decimals = max(decimals, len(fraction))
		} else if v, ok := Number(row[at]); ok {
			values = append(values, v*float64(f.scale()))
		}
	}
	return max(decimals, Decimals(values...))
}

// Write formats a cell, and reports false if it is no number. It rounds in decimal, so 1.005 becomes 1.01.
func (f Format) Write(cell any) (string, bool) {
	exact, ok := exactly(cell)
	if !ok {
		return "", false
	}
	text := exact.Mul(exact, big.NewRat(f.scale(), 1)).FloatString(f.Decimals)
	if strings.Trim(text, "-0.") == "" {
		text = strings.TrimPrefix(text, "-")
	}
	if !f.Ungrouped {
		text = Grouped(text, ",")
	}
	text = Localised(f.Language, text)
	if f.Percent {
		text += "%"
	}
	return text, true
}

// exactly reads a cell as the decimal number that it stands for.
func exactly(cell any) (*big.Rat, bool) {
	v, ok := Number(cell)
	if !ok {
		return nil, false
	}
	if Settled(v) == 0 {
		return new(big.Rat), true
	}
	if _, isFloat := cell.(float64); isFloat && math.Abs(v) < 1e12 {
		// A float's digits after the fifteenth are noise.
		return new(big.Rat).SetString(strconv.FormatFloat(v, 'g', 15, 64))
	}
	return new(big.Rat).SetString(strings.TrimSpace(fmt.Sprint(cell)))
}

// Figure writes a number in English for a chart. Up to four digits get no comma, so that a year reads as one.
func Figure(v float64, decimals int) string {
	text := strconv.FormatFloat(math.Abs(v), 'f', decimals, 64)
	if whole, _, _ := strings.Cut(text, "."); len(whole) > 4 {
		text = Grouped(text, ",")
	}
	if v < 0 {
		return "-" + text
	}
	return text
}

// Grouped puts a separator between the thousands of a decimal number such as -1234.5.
func Grouped(decimal, separator string) string {
	whole, _, _ := strings.Cut(decimal, ".")
	for i := len(whole) - 3; i > 0 && decimal[i-1] != '-'; i -= 3 {
		decimal = decimal[:i] + separator + decimal[i:]
	}
	return decimal
}

var german = strings.NewReplacer(",", ".", ".", ",", "M", " Mio.", "B", " Mrd.", "G", " Mrd.", "T", " Bio.")

// Localised rewrites a number from the English way to that of a language.
func Localised(language, number string) string {
	if language == "de" {
		return german.Replace(number)
	}
	return number
}

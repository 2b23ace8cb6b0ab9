package chart

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"belfry/internal/table"
)

// Drawing is all that a chart is drawn from. It is stored with the chart's picture, so that the chart can be drawn in other forms.
type Drawing struct {
	Spec
	Columns []string `json:"columns"`
	Rows    [][]any  `json:"rows"`
}

// UnmarshalJSON keeps the digits of large whole numbers, which may be labels.
func (d *Drawing) UnmarshalJSON(stored []byte) error {
	type fields Drawing
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.UseNumber()
	return decoder.Decode((*fields)(d))
}

// PNG draws the chart as a picture. The error says in words what is wrong with the data.
func (d *Drawing) PNG() ([]byte, error) { return Render(d.Spec, d.Columns, d.Rows) }

// Scene lays the chart out for a width.
func (d *Drawing) Scene(width float64) (*Scene, error) {
	return Layout(d.Spec, d.Columns, d.Rows, width)
}

// SVG draws the chart as an element for a page.
func (d *Drawing) SVG() (string, error) {
	scene, err := d.Scene(ScreenWidth)
	if err != nil {
		return "", err
	}
	names := make([]string, len(d.Columns))
	for i, column := range d.Columns {
		names[i] = table.Label(column)
	}
	return scene.SVG(oneLine(cmp.Or(d.Title, strings.Join(names, ", ")))), nil
}

package chart

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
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

// SVG draws the chart as an element for a page.
func (d *Drawing) SVG() (string, error) {
	png, err := d.PNG()
	if err != nil {
		return "", err
	}
	const element = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d"><image width="100%%" height="100%%" href="data:image/png;base64,%s"/></svg>`
	return fmt.Sprintf(element, width, height, base64.StdEncoding.EncodeToString(png)), nil
}

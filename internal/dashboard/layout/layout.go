package layout

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"math"
	"strings"
	"time"

	"belfry/internal/i18n"
	"belfry/internal/markup"
	"belfry/internal/tmpl"
)

// ContentSecurityPolicy is all that an export needs: no script, and no request to anywhere.
const ContentSecurityPolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"

// Report is one export of a dashboard.
type Report struct {
	Title, Description, TimeRange string
	// Language is that of its own words.
	Language string
	// MadeAt is in the schedule's zone.
	MadeAt time.Time
	// Summary is the model's, as a text panel; nil when there is none.
	Summary *Panel
	Panels  []Panel
	// Footnote explains the marks in the summary, and may be empty.
	Footnote string
}

// Say puts one of the report's own sentences into its language.
func (r *Report) Say(sentence i18n.Text) string { return sentence.In(r.Language) }

// Footer says when the report was made.
func (r *Report) Footer() string {
	return r.Say(i18n.Say("Data as of %s (%s). Made by Belfry.", tmpl.Date(r.MadeAt, r.Language)+r.MadeAt.Format(" 15:04"), r.MadeAt.Location()))
}

// Failed returns the titles of the panels that have an error, the summary included.
func (r *Report) Failed() []string {
	var titles []string
	for _, p := range r.Panels {
		if p.Error != "" {
			titles = append(titles, p.Title)
		}
	}
	if r.Summary != nil && r.Summary.Error != "" {
		titles = append(titles, r.Summary.Title)
	}
	return titles
}

// The sentences that report.html says, for the catalog.
var _ = []string{i18n.Mark("Incomplete. Could not be filled: %s."), i18n.Mark("Failed: %s"), i18n.Mark("%s on the period before"), i18n.Mark("Figures"), i18n.Mark("No data in this time range."), i18n.Mark("The first %d rows; there are more.")}

//go:embed report.html
var page string

var layout = template.Must(template.New("report").Funcs(template.FuncMap{
	"say":    fmt.Sprintf,
	"join":   strings.Join,
	"policy": func() string { return ContentSecurityPolicy },
	"image":  func(png []byte) template.URL { return template.URL(DataURL(png)) },
	"markdown": func(text string) template.HTML {
		blocks, _ := markup.Parse(text) // a panel's text and a summary are far below its limit
		return template.HTML(markup.HTML(blocks, nil))
	},
}).Parse(page))

// DataURL is an address that holds the image itself.
func DataURL(png []byte) string {
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(png)
}

// HTML returns the export: one file that needs nothing else.
func (r *Report) HTML() ([]byte, error) {
	var out bytes.Buffer
	own := template.Must(layout.Clone()).Funcs(template.FuncMap{"say": func(format string, values ...any) string { return r.Say(i18n.Say(format, values...)) }})
	if err := own.Execute(&out, r); err != nil {
		return nil, fmt.Errorf("writing the export: %w", err)
	}
	return out.Bytes(), nil
}

// Digest is the run's result, in Markdown: the summary, the numbers, and what failed.
// It holds neither the link nor the time of day, so that it changes only when the data does.
func (r *Report) Digest() string { return r.markdown(10) }

// Whole is Digest with all the rows that its tables show.
func (r *Report) Whole() string { return r.markdown(math.MaxInt) }

func (r *Report) markdown(rows int) string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s, %s\n\n", markup.Inline(r.Title), r.TimeRange)
	if r.Summary != nil && r.Summary.Text != "" {
		out.WriteString(r.Summary.Text + "\n\n")
	}
	for _, p := range r.Panels {
		if p.Kind == Number || p.Error != "" {
			fmt.Fprintf(&out, "- **%s:** %s\n", markup.Inline(p.Title), r.Say(p.headline(r.Language)))
		}
	}
	for _, p := range r.Panels {
		if p.Kind == Table && p.Error == "" {
			fmt.Fprintf(&out, "\n## %s\n\n%s", markup.Inline(p.Title), p.table(rows, r.Language))
		}
	}
	return strings.TrimSpace(out.String())
}

// Figures is what a model gets to summarise: every panel, with its first rows.
func (r *Report) Figures() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s, %s\n\n%s\n", r.Title, r.TimeRange, r.Description)
	for _, p := range r.Panels {
		fmt.Fprintf(&out, "\n## %s\n\n", p.Title)
		switch {
		case p.Kind == Text:
			out.WriteString(p.Text + "\n")
		case len(p.Rows) > 0:
			out.WriteString(p.table(chartRows, ""))
		default:
			out.WriteString(p.headline("").String() + "\n")
		}
	}
	return out.String()
}

func (p *Panel) headline(language string) i18n.Text {
	switch {
	case p.Error != "":
		return i18n.Say("failed (%s)", markup.Inline(p.Error.In(language)))
	case p.Number == "":
		return i18n.Say("no data")
	}
	text := strings.TrimSpace(p.Number + " " + markup.Inline(p.Unit))
	if p.Change != "" {
		text += " (" + p.Change + ")"
	}
	return i18n.Plain(text)
}

func (p *Panel) table(limit int, language string) string {
	if len(p.Rows) == 0 {
		return i18n.Say("No data.").In(language) + "\n"
	}
	var out, rule strings.Builder
	for _, column := range p.Columns {
		out.WriteString("| " + markup.Inline(column.Name) + " ")
		rule.WriteString(map[bool]string{false: "| --- ", true: "| ---: "}[column.Numeric])
	}
	out.WriteString("|\n" + rule.String() + "|\n")
	for _, row := range p.Rows[:min(len(p.Rows), limit)] {
		for _, cell := range row {
			out.WriteString("| " + markup.Inline(cell) + " ")
		}
		out.WriteString("|\n")
	}
	if p.Truncated || len(p.Rows) > limit {
		fmt.Fprintf(&out, "\n%s\n", i18n.Say("The first %d rows.", min(len(p.Rows), limit)).In(language))
	}
	return out.String()
}

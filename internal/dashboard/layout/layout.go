package layout

import (
	"fmt"
	"strings"
	"time"

	"belfry/internal/document"
	"belfry/internal/i18n"
	"belfry/internal/markup"
	"belfry/internal/table"
)

// digestRows is how many rows of a table the run's result and its messages have.
const digestRows = 10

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

// Digest is the run's result, in Markdown: the summary, the numbers, and what failed.
// It holds neither the link nor the time of day, so that it changes only when the data does.
func (r *Report) Digest() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s, %s\n\n", markup.Inline(r.Title), r.TimeRange)
	if r.Summary != nil && r.Summary.Text != "" {
		out.WriteString(r.Summary.Text + "\n\n")
	}
	for _, p := range r.Panels {
		if p.Kind == Number || p.Error != "" {
			fmt.Fprintf(&out, "- **%s:** %s\n", markup.Inline(p.Title), r.Say(p.headline()))
		}
	}
	for _, p := range r.Panels {
		if p.Kind == Table && p.Error == "" {
			fmt.Fprintf(&out, "\n## %s\n\n%s", markup.Inline(p.Title), p.table(digestRows, r.Language))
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
			out.WriteString(p.table(document.MaxChartRows, ""))
		default:
			out.WriteString(p.headline().String() + "\n")
		}
	}
	return out.String()
}

// headline does not say why a panel failed, since a template or a summary may pass it on to anyone.
func (p *Panel) headline() i18n.Text {
	switch {
	case p.Error != "":
		return i18n.Say("This part could not be filled.")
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
		rule.WriteString(map[bool]string{false: "| --- ", true: "| ---: "}[column.Type == table.TypeNumber])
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

package reader

import (
	_ "embed"
	"html/template"
	"regexp"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/figure"
	"belfry/internal/i18n"
	"belfry/internal/report"
)

// unsubscribePath is the end of a recipient's link to unsubscribe, which the link in their mail has as the parameter mail.
// The page that it leads to checks its signature.
var unsubscribePath = regexp.MustCompile(`^[\w-]+/[\w-]+/[\w-]+$`)

//go:embed below.html
var belowSource string

var belowLayout = template.Must(template.New("below").Parse(belowSource))

// below is what a reader's page has under the report. below.html reads it.
type below struct {
	Words   map[string]string
	Figures []tracedFigure
	// Flaggable are the figures and key numbers that a flag can name.
	Flaggable []string
	// Form has what the reader has typed, while it is refused. Outcome answers a flag.
	Form    flag
	Outcome string
	Refused bool

	RunPath, UnsubscribePath string
	MayAsk                   bool
	MaxComment, MaxName      int
}

type tracedFigure struct {
	Text, Verdict string
	InDoubt       bool
}

func (v *visit) below(mailPath string) *below {
	d := v.document
	b := &below{RunPath: "/runs/" + v.report.Run.ID, MayAsk: v.report.Run.Result != nil, MaxComment: maxComment, MaxName: maxName}
	if unsubscribePath.MatchString(mailPath) {
		b.UnsubscribePath = "/unsubscribe/" + mailPath
	}
	for _, block := range d.Blocks {
		for _, n := range block.Numbers {
			b.Flaggable = append(b.Flaggable, n.Label+": "+n.Amount(d.Language))
		}
	}
	for _, f := range report.FiguresIn(d, v.report.Figures()) {
		b.Figures = append(b.Figures, tracedFigure{Text: f.Text, Verdict: d.Say(verdictOn(f)), InDoubt: f.InDoubt()})
		b.Flaggable = append(b.Flaggable, f.Text)
	}
	b.Figures = lo.Uniq(b.Figures)
	b.Flaggable = lo.Uniq(b.Flaggable)
	traced := lo.CountBy(b.Figures, func(f tracedFigure) bool { return !f.InDoubt })
	b.Words = lo.MapValues(map[string]i18n.Text{
		"traced":      i18n.Say("Figures traced to the data: %d of %d", traced, len(b.Figures)),
		"flag":        i18n.Say("Does a figure look wrong?"),
		"figure":      i18n.Say("Figure"),
		"wholeReport": i18n.Say("The report as a whole"),
		"comment":     i18n.Say("What is wrong?"),
		"name":        i18n.Say("Your name, if you like"),
		"send":        i18n.Say("Tell the report's owner"),
		"ask":         i18n.Say("Ask a question"),
		"open":        i18n.Say("Open in Belfry"),
		"signIn":      i18n.Say("needs an account"),
		"unsubscribe": i18n.Say("Unsubscribe, or subscribe again"),
	}, func(sentence i18n.Text, _ string) string { return d.Say(sentence) })
	return b
}

func (b *below) html() (template.HTML, error) {
	var out strings.Builder
	err := belowLayout.Execute(&out, b)
	return template.HTML(out.String()), err
}

// verdictOn names the source of a figure, but neither its row nor its arithmetic, which would show other values.
func verdictOn(f *figure.Figure) i18n.Text {
	switch {
	case f.Status == figure.Misplaced:
		return i18n.Say("The data has it, but not for what is said of it")
	case f.Unchecked:
		return i18n.Say("There was too much data to check it")
	case f.InDoubt():
		return i18n.Say("Not found in the data")
	case f.From == "":
		return i18n.Say("Traced to the data")
	case f.Status == figure.Derived:
		return i18n.Say("Worked out from “%s”", f.From)
	}
	return i18n.Say("Found in “%s”", f.From)
}

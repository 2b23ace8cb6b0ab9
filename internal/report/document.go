package report

import (
	"encoding/json"
	"log/slog"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/ent"
	entattachment "belfry/ent/attachment"
	entrun "belfry/ent/run"
	"belfry/internal/chart"
	"belfry/internal/document"
	"belfry/internal/figure"
	"belfry/internal/i18n"
	"belfry/internal/markup"
	"belfry/internal/run"
	"belfry/internal/table"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// Locale is the language and the zone of the report's schedule.
func (r *Report) Locale() table.Locale { return target.Locale(r.Schedule) }

// Document is the whole report, as a notification with no template of its own sends it.
func (r *Report) Document() *document.Document {
	blocks := slices.Concat(r.Notices(), r.Complete(r.Result()))
	d := r.Titled(blocks)
	d.Footnote = target.Footnote(r.Figures(), d.Language)
	return d
}

// Unmarked is the result alone, for the app, which shows a run's warning and marks its figures by itself.
func (r *Report) Unmarked() *document.Document { return r.Titled(r.Complete(r.result(nil))) }

// Titled heads blocks with their own heading or the schedule's name, the audience's row and the day.
func (r *Report) Titled(blocks []document.Block) *document.Document {
	return document.Titled(blocks, r.Locale().Language, r.Schedule.Name, r.Run.PartName, r.Day())
}

// Day is the date of the run's tick, as the schedule's language writes it.
func (r *Report) Day() string {
	in := r.Locale()
	return tmpl.Date(target.Dated(r.Run).In(in.Zone), in.Language)
}

// Notices says that the run failed, or has a warning. Figures in doubt get none, since they are marked where they stand.
// Nor do missing letters, which concern only the PDF, and which that names itself.
func (r *Report) Notices() []document.Block {
	language := r.Locale().Language
	reason := r.Run.ReasonMessage.In(language)
	switch {
	case r.Run.Status == entrun.StatusFAILED:
		if lines := target.MetaOf(r.Run).LastLines; lines != "" {
			reason += "\n" + lines
		}
		return []document.Block{document.Notice(document.Failure, i18n.Say("The run failed.").In(language), reason)}
	case run.Warned(r.Run) && r.Run.ReasonCode != target.FiguresUntraced && r.Run.ReasonCode != target.LettersMissing:
		warning := document.Notice(document.Warning, i18n.Say("Warning:").In(language), reason)
		warning.Instead = i18n.Say("This report may be incomplete.").In(language)
		return []document.Block{warning}
	}
	return nil
}

// Result is the run's result as blocks, with its figures in doubt marked. Most targets give one text. One that knows more
// of its result, as a dashboard does, has stored its blocks.
func (r *Report) Result() []document.Block { return r.result(r.Figures()) }

func (r *Report) result(figures []*figure.Figure) []document.Block {
	if r.Run.Status != entrun.StatusCOMPLETED || r.Run.Result == nil {
		return nil
	}
	if stored := r.storedBlocks(); stored != nil {
		var weaver document.Weaver
		return weaver.Blocks(figure.Mark(weaver.Insert(stored...), figures))
	}
	v := &tmpl.Vars{Result: *r.Run.Result, Data: r.Run.Data, Plain: target.MetaOf(r.Run).Plain}
	result := v.Lookup("result")
	text := figure.Mark(result.Text, figures)
	if v.Plain && result.JSON == "" {
		text = markup.Literal(text)
	}
	return []document.Block{document.Text(text)}
}

// storedBlocks is nil for a run that has none. If they cannot be read, the run's result serves in their place.
func (r *Report) storedBlocks() []document.Block {
	stored, found := lo.First(r.of(entattachment.KindDOCUMENT))
	if !found {
		return nil
	}
	blocks, err := document.Unpack(stored.Content)
	if err != nil {
		slog.Warn("could not read a report's blocks", "run", r.Run.ID, "error", err)
	}
	return blocks
}

// Complete gives blocks their heading and the run's charts: each where a text puts it, or else at the end.
func (r *Report) Complete(blocks []document.Block) []document.Block {
	charts := lo.Map(r.of(entattachment.KindCHART), func(a *ent.Attachment, _ int) document.Block {
		return document.Block{Kind: document.KindChart, Title: a.Title, Chart: &document.Chart{Name: a.Name}}
	})
	return r.WithDrawings(document.PlaceCharts(document.LiftHeading(blocks), charts))
}

// WithDrawings gives each chart the id of its picture, its drawing and its first rows.
func (r *Report) WithDrawings(blocks []document.Block) []document.Block {
	pictures := lo.KeyBy(r.of(entattachment.KindCHART), func(a *ent.Attachment) string { return a.Name })
	blocks = slices.Clone(blocks)
	for i, block := range blocks {
		if block.Chart == nil || pictures[block.Chart.Name] == nil {
			continue
		}
		picture := pictures[block.Chart.Name]
		drawing := drawingOf(picture)
		blocks[i].Chart = &document.Chart{Name: picture.Name, ID: picture.ID, Drawing: drawing}
		if block.Table == nil && drawing != nil {
			blocks[i].Table = document.OfDrawing(drawing, r.Locale())
		}
	}
	return blocks
}

// drawingOf is nil for a chart that has only its picture.
func drawingOf(picture *ent.Attachment) *chart.Drawing {
	var drawing *chart.Drawing
	if json.Unmarshal(picture.Drawing, &drawing) != nil {
		return nil
	}
	return drawing
}

// FiguresIn returns those of a run's figures that a document shows, which may be only a part of its result.
func FiguresIn(d *document.Document, figures []*figure.Figure) []*figure.Figure {
	if len(figures) == 0 {
		return nil
	}
	texts := []string{d.Title}
	charts := map[string]bool{}
	for _, block := range d.Blocks {
		texts = append(texts, block.Title)
		charts[block.Title] = charts[block.Title] || block.Chart != nil
		if block.Kind == document.KindText {
			content, _ := block.Markup(d.Language)
			texts = append(texts, markup.Plain(content))
		}
	}
	shown := strings.Join(texts, "\n")
	return lo.Filter(figures, func(f *figure.Figure, _ int) bool {
		if f.InChart != nil {
			return charts[*f.InChart]
		}
		return f.StandsIn(shown)
	})
}

package target

import (
	"context"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent/schedule"
	"belfry/internal/figure"
	"belfry/internal/tmpl"
)

// FiguresUntraced is the reason code of a run with a figure that was not found in its data.
const FiguresUntraced = "figures_untraced"

// Trace traces the figures of a model's answer, keeps them under key, and returns those that a model could mend:
// the ones that were searched for and not found.
func (a *Attempt) Trace(ctx context.Context, key, answer string) []string {
	figures := a.Figures(ctx, answer)
	a.Ledger.Keep(key, figures)
	return figure.Missing(lo.Reject(figures, func(f *figure.Figure, _ int) bool { return f.Unchecked }))
}

// Figures traces a text by the schedule's check, and keeps nothing.
func (a *Attempt) Figures(ctx context.Context, text string) []*figure.Figure {
	if a.Schedule.FigureCheck == schedule.FigureCheckOFF {
		return nil
	}
	if a.Once("the task") {
		a.Ledger.Told(tmpl.Render(a.Schedule.Prompt, &tmpl.Vars{Named: a.Named}), a.Run.Prompt, string(Overlay(a.Run.Parameters, a.ExtraParameters)))
		if len(a.Run.Event) > 0 {
			a.Ledger.Saw(figure.Source{Name: "event", Text: string(a.Run.Event)})
		}
		if a.Handover != nil {
			a.Ledger.Saw(figure.Source{Name: a.Handover.Name, Text: gjson.ParseBytes(a.Handover.Value).String()})
		}
	}
	return a.Ledger.Trace(ctx, text)
}

// Mends reports whether a model gets one chance to mend its untraced figures.
func (a *Attempt) Mends() bool {
	return a.Schedule.FigureCheck == schedule.FigureCheckREPAIR || a.Schedule.FigureCheck == schedule.FigureCheckHOLD
}

// Mend is the message that sends an answer back over its figures.
func Mend(untraced []string) string {
	return "These figures were not found in the data: " + List(untraced) +
		"\nCheck each against the data, work it out anew or leave it out, then give the whole answer again."
}

// List names the first few figures.
func List(figures []string) string {
	const most = 8
	if len(figures) > most {
		figures = append(figures[:most:most], "…")
	}
	return strings.Join(figures, "; ")
}

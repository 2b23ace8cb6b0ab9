package target

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent/schedule"
	"belfry/internal/figure"
	"belfry/internal/tmpl"
)

// FiguresUntraced is the reason code of a run with a figure that is in doubt.
const FiguresUntraced = "figures_untraced"

// LettersMissing is the reason code of a run whose PDF has letters that no font has.
const LettersMissing = "letters_missing"

// maxMended is how many figures a model is asked to mend by name.
const maxMended = 30

// ChecksFigures reports whether the schedule has its figures traced.
func (a *Attempt) ChecksFigures() bool { return a.Schedule.FigureCheck != schedule.FigureCheckOFF }

// Trace traces the figures of a model's answer, which may cite some results, and keeps them under key.
// It returns those that a model could mend: the ones that were searched for, and are in doubt.
func (a *Attempt) Trace(ctx context.Context, key, answer string, cited figure.Results) []*figure.Figure {
	figures := a.Figures(ctx, answer, cited)
	a.Ledger.Keep(key, figures)
	return lo.Reject(figure.Doubted(figures), func(f *figure.Figure, _ int) bool { return f.Unchecked })
}

// Figures traces a text by the schedule's check, and keeps nothing.
func (a *Attempt) Figures(ctx context.Context, text string, cited figure.Results) []*figure.Figure {
	if !a.ChecksFigures() {
		return nil
	}
	a.NoteTask()
	return a.Ledger.Trace(ctx, text, cited...)
}

// NoteTask enters into the ledger what the run began with: its prompt, its day, its event and its handover.
func (a *Attempt) NoteTask() {
	if !a.Once("the task") {
		return
	}
	a.Ledger.Told(tmpl.Render(a.Schedule.Prompt, &tmpl.Vars{Named: a.Named}), a.Run.Prompt, string(Overlay(a.Run.Parameters, a.ExtraParameters)))
	a.Ledger.Dated(Dated(a.Run).In(Zone(a.Schedule)))
	if len(a.Run.Event) > 0 {
		a.Ledger.Saw(figure.Source{Name: "event", Text: string(a.Run.Event)})
	}
	if a.Handover != nil {
		a.Ledger.Saw(figure.Source{Name: a.Handover.Name, Text: gjson.ParseBytes(a.Handover.Value).String()})
	}
}

// Handed is the run's handover as evidence, in a list of one or none.
func (a *Attempt) Handed() []*figure.Source {
	if a.Handover == nil {
		return nil
	}
	a.NoteTask()
	return lo.Filter(a.Ledger.Sources(), func(s *figure.Source, _ int) bool { return s.Key == "" && s.Name == a.Handover.Name })
}

// Mends reports whether a model gets one chance to mend the figures that are in doubt.
func (a *Attempt) Mends() bool {
	return a.Schedule.FigureCheck == schedule.FigureCheckREPAIR || a.Schedule.FigureCheck == schedule.FigureCheckHOLD
}

// Mend is the message that sends an answer back over its figures.
func Mend(doubted []*figure.Figure) string {
	lines := lo.Map(doubted, func(f *figure.Figure, _ int) string {
		if f.Note == nil {
			return "- " + f.Text + ": It was not found in the data."
		}
		return "- " + f.Text + ": " + f.Note.String()
	})
	return "These figures did not pass the check:\n" + strings.Join(lo.Slice(lo.Uniq(lines), 0, maxMended), "\n") +
		"\n\nCheck each against the data, and correct it or leave it out. Then give the whole answer again, with no word of this check."
}

// Footnote is the line at the end of a report that explains its marks. It is empty if no figure is in doubt.
func Footnote(figures []*figure.Figure, language string) string {
	warning := figure.Warning(figures)
	if warning == "" {
		return ""
	}
	return figure.Sign + " " + warning.In(language)
}

// EndsRun reports whether an error is a failure after which the run is not tried again.
func (a *Attempt) EndsRun(err error) bool {
	f, isFailure := errors.AsType[*Failure](err)
	return isFailure && (!f.Transient || a.Run.Retries >= a.Schedule.MaxRetries)
}

// WithMarks is an answer with its figures in doubt marked, and with the line that says why.
func WithMarks(answer string, figures []*figure.Figure, language string) string {
	if line := Footnote(figures, language); line != "" {
		return figure.Mark(answer, figures) + "\n\n" + line
	}
	return answer
}

// TimeToMend gives a model half the time that the attempt has left, so that the first answer can still be sent if it takes longer.
func TimeToMend(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, isLimited := ctx.Deadline()
	if !isLimited {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Until(deadline)/2)
}

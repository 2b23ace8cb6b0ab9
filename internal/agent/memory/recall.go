package memory

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/ent"
	entmemory "belfry/ent/memory"
	entrun "belfry/ent/run"
	"belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/llm/inference"
	"belfry/internal/llm/tool"
	"belfry/internal/private"
	"belfry/internal/run"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

const (
	// maxQuoted is how many characters of a result the model is shown.
	maxQuoted   = 8000
	notesSchema = `{"type":"object","properties":{"notes":{"type":"array","items":{"type":"string"}}},` +
		`"required":["notes"],"additionalProperties":false}`
)

var capturing = fmt.Sprintf("You keep the memory of a task that runs again and again. Return the whole list of notes for its next run: "+
	"keep those that still hold, and add what it must know, such as figures to compare with and what was reported already. "+
	"Each note is one sentence, with its date where that matters. At most %d notes.", maxNotes)

// Offer implements tool.Source. A schedule's agent always reads the notes. With memory on, it also gets its last result,
// and takes new notes.
func (s *Service) Offer(ctx context.Context, job *tool.Job) (offer tool.Offer, err error) {
	a := job.Attempt
	if !job.Routine() {
		return offer, nil
	}
	load := func(ctx context.Context, ids []string) (map[string][]*ent.Memory, error) {
		all, err := s.Of(ctx, ids)
		return lo.GroupBy(all, func(n *ent.Memory) string { return n.ScheduleID }), err
	}
	notes, err := db.Each(ctx, s.DB, "notes "+access.Rights(ctx), a.Schedule.ID, load)
	if err != nil {
		return offer, err
	}
	if a.Run.Origin == entrun.OriginPART {
		// A part is for one row of an audience. Earlier runs' notes and results may be about another row, so it gets only people's notes.
		job.Memory = false
		notes = lo.Filter(notes, func(n *ent.Memory, _ int) bool { return n.RunID == "" })
	}
	anyPrivate := slices.ContainsFunc(notes, func(n *ent.Memory) bool { return n.Private })
	if err := private.ReadIf(ctx, a, anyPrivate, i18n.Say("A note")); err != nil {
		return offer, err
	}
	if len(notes) > 0 {
		offer.Context = "# Notes from earlier runs\n\n" + list(notes)
	}
	if !job.Memory {
		return offer, nil
	}
	if run.Regular(a.Run) {
		offer.After = func(ctx context.Context, answer string, ask tool.Ask) error {
			return capture(ctx, job, notes, answer, ask)
		}
	}
	// The schedule's own conversation holds the last result already.
	if a.Schedule.ConversationMode == schedule.ConversationModeOWN {
		return offer, nil
	}
	last, err := s.lastResult(ctx, a)
	if err != nil {
		return offer, err
	}
	offer.Context = inference.Paragraphs(offer.Context, last)
	return offer, nil
}

func list(notes []*ent.Memory) string {
	lines := make([]string, len(notes))
	for i, note := range notes {
		lines[i] = "- " + note.Text
	}
	return strings.Join(lines, "\n")
}

func (s *Service) lastResult(ctx context.Context, a *target.Attempt) (string, error) {
	last, err := s.DB.Read.Run.Query().
		Where(
			entrun.ScheduleID(a.Schedule.ID),
			entrun.StatusEQ(entrun.StatusCOMPLETED),
			entrun.OriginNotIn(run.Irregular...),
			entrun.ReasonCodeNotIn(target.NothingToReport, target.Quiet),
			entrun.ResultNotNil(),
			entrun.PrivateTo(""),
		).
		Order(ent.Desc(entrun.FieldScheduledAt)).
		First(ctx)
	if err != nil {
		return "", ent.MaskNotFound(err)
	}
	if err := private.ReadIf(ctx, a, last.Private, i18n.Say("The last result")); err != nil {
		return "", err
	}
	return "# The last result\n\n" + tmpl.Shorten(*last.Result, maxQuoted), nil
}

// capture asks the model for new notes, which replace those that earlier runs took. It is safe to repeat.
func capture(ctx context.Context, job *tool.Job, notes []*ent.Memory, answer string, ask tool.Ask) error {
	captured := slices.DeleteFunc(slices.Clone(notes), func(n *ent.Memory) bool { return n.RunID == "" })
	prompt := inference.Paragraphs(
		inference.Clock(job.Attempt),
		"# Task", tmpl.Shorten(job.Prompt, maxQuoted),
		"# Notes so far", list(captured),
		"# This run's result", tmpl.Shorten(answer, maxQuoted),
	)
	reply, err := ask(ctx, "Memory", capturing, prompt, json.RawMessage(notesSchema))
	if err != nil {
		return err
	}
	var wanted struct{ Notes []string }
	if err := json.Unmarshal([]byte(reply), &wanted); err != nil {
		return err
	}
	texts := wanted.Notes[:min(len(wanted.Notes), maxNotes)]
	for i, text := range texts {
		texts[i] = tmpl.Shorten(db.Clean(strings.TrimSpace(text)), maxNote)
	}
	return job.Attempt.Write(ctx, func(ctx context.Context, tx *db.Tx) error {
		return replace(ctx, tx, job.Attempt.Run.ID, texts)
	})
}

func replace(ctx context.Context, tx *db.Tx, runID string, texts []string) error {
	r, err := tx.Run.Get(ctx, runID)
	if err != nil {
		return err
	}
	own := entmemory.And(entmemory.ScheduleID(r.ScheduleID), entmemory.PrivateTo(""))
	if _, err := tx.Memory.Delete().Where(own, entmemory.RunIDNEQ(""), entmemory.TextNotIn(texts...)).Exec(ctx); err != nil {
		return err
	}
	kept, err := tx.Memory.Query().Where(own).Select(entmemory.FieldText).Strings(ctx)
	if err != nil {
		return err
	}
	for _, text := range texts {
		if text == "" || slices.Contains(kept, text) {
			continue
		}
		err := tx.Memory.Create().SetScheduleID(r.ScheduleID).SetRunID(runID).SetPrivate(r.Private).SetText(text).Exec(ctx)
		if err != nil {
			return err
		}
		kept = append(kept, text)
	}
	return nil
}

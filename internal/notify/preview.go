package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entchannel "belfry/ent/channel"
	"belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/i18n"
	"belfry/internal/markup"
	"belfry/internal/report"
	"belfry/internal/tmpl"
)

// maxSample limits each text of a preview that has no limit of its own here, in characters.
const maxSample = 100_000

// Preview renders a draft with the schedule's latest result, or else with a sample.
func (s *Service) Preview(ctx context.Context, in api.NotificationPreviewInput) (*api.RenderedMessage, error) {
	if _, err := access.User(ctx); err != nil {
		return nil, err
	}
	w := wording{kind: in.Kind, subject: in.Subject, message: in.Message, draft: !in.Failed}
	if err := w.check(); err != nil {
		return nil, err
	}
	if err := checkSamples(in); err != nil {
		return nil, err
	}
	r, err := s.sample(ctx, in)
	if err != nil {
		return nil, err
	}
	// A draft could otherwise read the variables of a schedule's owner.
	r.Schedule.OwnerID = access.From(ctx).ID
	r.Schedule.Name = in.ScheduleName
	r.Schedule.Prompt = in.Prompt
	r.Schedule.TitleTemplate = in.TitleTemplate
	return s.render(ctx, r, w), nil
}

func checkSamples(in api.NotificationPreviewInput) error {
	if err := checkTemplate("titleTemplate", in.TitleTemplate, maxSample); err != nil {
		return err
	}
	if err := apperr.Text("scheduleName", in.ScheduleName, maxSample); err != nil {
		return err
	}
	if err := apperr.Text("prompt", in.Prompt, maxSample); err != nil {
		return err
	}
	return apperr.Text("sampleResult", in.SampleResult, maxSample)
}

func (s *Service) sample(ctx context.Context, in api.NotificationPreviewInput) (*report.Report, error) {
	now := time.Now()
	r := &report.Report{
		Schedule: &ent.Schedule{},
		Run:      &ent.Run{Status: run.StatusCOMPLETED, ScheduledAt: now, FinishedAt: &now, Result: &in.SampleResult},
	}
	if in.Failed {
		r.Run.Status = run.StatusFAILED
		r.Run.Result = nil
		r.Run.ReasonCode = "example"
		r.Run.ReasonMessage = i18n.Plain(in.SampleResult)
	}
	if in.ScheduleID == nil {
		return r, nil
	}
	var err error
	r.Schedule, err = access.ForRead(ctx, "schedule", s.DB.Read.Schedule.Get, *in.ScheduleID)
	if err != nil || in.Failed {
		return r, err
	}
	latest, err := s.DB.Read.Run.Query().
		Where(run.ScheduleID(r.Schedule.ID), run.StatusEQ(run.StatusCOMPLETED), run.OriginNEQ(run.OriginFOLLOW_UP)).
		Order(ent.Desc(run.FieldScheduledAt)).First(ctx)
	// A private run comes without its result.
	if err != nil || latest.Result == nil {
		return r, ent.MaskNotFound(err)
	}
	return s.reportOf(ctx, latest)
}

// Rendered returns what the schedule's notifications would send for a run, as far as the viewer may read it.
func (s *Service) Rendered(ctx context.Context, r *ent.Run) ([]*api.RenderedMessage, error) {
	notifications, err := s.Notifications(ctx, r.ScheduleID)
	if err != nil {
		return nil, err
	}
	var (
		messages []*api.RenderedMessage
		source   *report.Report
	)
	for _, n := range notifications {
		if !applies(n.SendWhen, r.Status) {
			continue
		}
		if source == nil {
			source, err = s.reportOf(ctx, r)
			if err != nil {
				return nil, err
			}
		}
		message := s.render(ctx, source, wording{kind: entchannel.Kind(n.Kind), subject: n.Subject, message: n.Message, attach: Formats(n)})
		message.Destination = destination(n)
		messages = append(messages, message)
	}
	return messages, nil
}

func (s *Service) render(ctx context.Context, r *report.Report, w wording) *api.RenderedMessage {
	m := s.compose(ctx, r, w)
	// One recipient shows what all get, and files count as sent without being read.
	m.Recipients = []string{""}
	for _, files := range [][]channel.File{m.Images, m.Files} {
		for i := range files {
			files[i].Content = lo.Ternary(kinds[w.kind].Uploads, []byte{}, nil)
		}
	}
	rendered := &api.RenderedMessage{Kind: w.kind, RunID: api.NilIfZero(r.Run.ID)}
	for _, part := range kinds[w.kind].Blank(channel.Hook{}).Parts(m) {
		var indented bytes.Buffer
		if json.Indent(&indented, part.Payload, "", "  ") == nil {
			part.Payload = indented.Bytes()
		}
		shown := &api.RenderedPart{Title: part.Title, HTML: markup.HTML(part.Blocks, nil), Payload: string(part.Payload)}
		if part.Preview != nil {
			shown.Mail = new(part.Preview())
		}
		rendered.Parts = append(rendered.Parts, shown)
	}
	return rendered
}

// The limits of a notification's templates, in characters.
const (
	maxSubject = 1000
	maxMessage = 20_000
)

func (w wording) check() error {
	if err := checkTemplate("subject", w.subject, maxSubject); err != nil {
		return err
	}
	return checkTemplate("message", w.message, maxMessage)
}

func checkTemplate(field, template string, limit int) error {
	if err := apperr.Text(field, template, limit); err != nil {
		return err
	}
	return tmpl.Check(field, template, "values")
}

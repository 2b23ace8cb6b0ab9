package notify

import (
	"context"
	"log/slog"
	"sync"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/attachment"
	entchannel "belfry/ent/channel"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/figure"
	"belfry/internal/report"
	"belfry/internal/run"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

const (
	// maxEventField is the most bytes of the message, the result and the data in a webhook's event.
	maxEventField = 1 << 20
	// maxUpload is the most bytes of charts and exports in one message.
	maxUpload = 10 << 20
)

// reportOf reads a run's schedule and files with the rights of ctx.
func (s *Service) reportOf(ctx context.Context, r *ent.Run) (*report.Report, error) {
	reports, err := s.reportsOf(ctx, r)
	if err != nil {
		return nil, err
	}
	if reports[r.ID] == nil {
		return nil, apperr.NotFound("schedule")
	}
	return reports[r.ID], nil
}

func (s *Service) reportsOf(ctx context.Context, runs ...*ent.Run) (map[string]*report.Report, error) {
	schedules, err := s.Schedules.Find(ctx, lo.Map(runs, func(r *ent.Run, _ int) string { return r.ScheduleID }))
	if err != nil {
		return nil, err
	}
	files, err := report.Attachments(ctx, s.DB.Read, lo.Map(runs, func(r *ent.Run, _ int) string { return r.ID })...)
	byID := lo.KeyBy(schedules, func(row *ent.Schedule) string { return row.ID })
	filesOf := lo.GroupBy(files, func(f *ent.Attachment) string { return f.RunID })
	reports := make(map[string]*report.Report, len(runs))
	for _, r := range runs {
		if schedule := byID[r.ScheduleID]; schedule != nil {
			reports[r.ID] = &report.Report{Schedule: schedule, Run: r, Attachments: filesOf[r.ID]}
		}
	}
	return reports, err
}

// lastResult gives the value of {{last_result}} in a message. A private result goes only into the message of a private run.
func (s *Service) lastResult(ctx context.Context, r *ent.Run, language string) func() string {
	return sync.OnceValue(func() string {
		last, err := run.Last(ctx, s.DB.Read, r)
		if err != nil {
			slog.WarnContext(ctx, "could not read the last result for a message", "run", r.ID, "error", err)
		}
		if last == nil || last.Private && !r.Private {
			return ""
		}
		return run.Quoted(last, language)
	})
}

// compose renders a report. Its files are without their content.
func (s *Service) compose(ctx context.Context, r *report.Report, w wording) *channel.Message {
	v := s.varsOf(ctx, r, w)
	m := w.word(r, v)
	m.Link = s.Config.PublicURL + "/runs/" + r.Run.ID
	if len(r.Notices()) > 0 {
		w.guest = true
		m.ForGuests = w.word(r, v).Words()
	}
	s.addFiles(ctx, m, r, w)
	if kinds[w.kind].Pages {
		m.Incidents = []channel.Incident{{
			Key: incidentKey(r.Run), Summary: m.Title, Detail: m.Plain(), Footnote: m.Footnote,
			Link: m.Link, Resolved: m.Outcome != channel.Failed,
		}}
	}
	if w.kind == entchannel.KindWEBHOOK {
		m.Event = event(r, v, m, tmpl.Render(w.template(r, v), v))
	}
	return m
}

// varsOf returns the variables of a message's templates.
func (s *Service) varsOf(ctx context.Context, r *report.Report, w wording) *tmpl.Vars {
	language := target.Language(r.Schedule)
	v := &tmpl.Vars{Params: r.Run.Parameters, Named: variable.OfOwner(ctx, s.DB, r.Schedule), LastResult: s.lastResult(ctx, r.Run, language)}
	v = target.Fill(v, r.Schedule, r.Run)
	// A program reads a webhook's event, and a mark or a German date would spoil its values.
	if w.kind != entchannel.KindWEBHOOK {
		figures := r.Figures()
		v.Language = language
		v.Mark = func(text string) string { return figure.Mark(text, figures) }
	}
	v.ChatURL = s.Config.PublicURL + "/runs/" + r.Run.ID
	if r.Run.ConversationID != "" {
		v.ChatURL = s.Config.PublicURL + "/c/" + r.Run.ConversationID
	}
	return v
}

func (s *Service) addFiles(ctx context.Context, m *channel.Message, r *report.Report, w wording) {
	linked := new(*r.Run)
	// Like a private run, one whose links are closed gets those that ask for a sign-in.
	linked.Private = linked.Private || w.linksClosed
	for _, a := range r.Attachments {
		file := channel.File{ID: a.ID, Name: a.Name, Title: a.Title, MediaType: a.MediaType}
		switch {
		case a.Kind == attachment.KindCHART:
			file.URL = s.imageURL(ctx, linked, a.ID)
			file.Public = s.public() && !linked.Private
			m.Images = append(m.Images, file)
		case a.Kind == attachment.KindFILE || a.Kind == attachment.KindEXPORT && w.kind == entchannel.KindEMAIL: // elsewhere an export has its own link
			file.URL = s.Config.PublicURL + report.StoredPath(ctx, s.Box, linked, a.ID)
			m.Files = append(m.Files, file)
		}
	}
	for _, f := range r.Files(w.attach...) {
		m.Files = append(m.Files, channel.File{ID: f.Key, Name: f.Name, MediaType: f.MediaType, URL: s.Config.PublicURL + report.Path(ctx, s.Box, linked, f)})
	}
}

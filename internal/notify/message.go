package notify

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/attachment"
	entchannel "belfry/ent/channel"
	entrun "belfry/ent/run"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/figure"
	"belfry/internal/i18n"
	"belfry/internal/markup"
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

// wording is the part of a notification that shapes its messages.
type wording struct {
	kind             entchannel.Kind
	subject, message string
	attach           []api.AttachFormat
	// stillOpen says that the message is sent at the end of maintenance, and not when its run ended.
	stillOpen bool
	// draft says that the templates are being written, and so are shown whether they fit the run or not.
	draft bool
}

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
	files, err := report.Listing(s.DB.Read, lo.Map(runs, func(r *ent.Run, _ int) string { return r.ID })...).All(ctx)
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
	link := s.Config.PublicURL + "/runs/" + r.Run.ID
	language := target.Language(r.Schedule)
	meta := target.MetaOf(r.Run)
	v := &tmpl.Vars{Params: r.Run.Parameters, Named: variable.OfOwner(ctx, s.DB, r.Schedule), LastResult: s.lastResult(ctx, r.Run, language)}
	v = target.Fill(v, r.Schedule, r.Run)
	v.Language = lo.Ternary(w.kind == entchannel.KindWEBHOOK, "", language)
	figures := r.Figures()
	// A program reads a webhook's event, and a mark would spoil its numbers.
	if w.kind != entchannel.KindWEBHOOK {
		v.Mark = func(text string) string { return figure.Mark(text, figures) }
	}
	v.ChatURL = link
	if r.Run.ConversationID != "" {
		v.ChatURL = s.Config.PublicURL + "/c/" + r.Run.ConversationID
	}
	title := w.ifFitting(r.Schedule.TitleTemplate, meta, v)
	m := &channel.Message{
		Title: tmpl.Title(title, v), Outcome: channel.Completed, Link: link, DashboardURL: v.DashboardURL, Language: language,
		Footnote: target.Footnote(figures, language),
	}
	if subject := w.ifFitting(w.subject, meta, v); subject != "" {
		m.Subject = tmpl.Title(subject, v)
	}

	// Whatever the template says, a failure or a warning does not pass for a clean result.
	template := cmp.Or(w.ifFitting(w.message, meta, v), "{{result}}")
	var notice string
	switch {
	case r.Run.Status == entrun.StatusFAILED:
		m.Outcome = channel.Failed
		if title == "" || title == tmpl.DefaultTitle {
			m.Title = tmpl.Title("[{{schedule_name}}] "+m.Say(i18n.Say("Failed")), v)
		}
		if !slices.Contains(tmpl.Names(template), "error") {
			notice = "**" + m.Say(i18n.Say("The run failed.")) + "** " + markup.Escape(m.Say(r.Run.ReasonMessage)) + "\n\n"
		}
	case meta.News == target.NewsOfTrouble && slices.Contains(tmpl.Names(template), "result"):
		m.Outcome = channel.Warning
	case r.Run.ReasonCode == target.FiguresUntraced:
		m.Outcome = channel.Warning
	case run.Warned(r.Run):
		m.Outcome = channel.Warning
		notice = "**" + m.Say(i18n.Say("Warning:")) + "** " + markup.Escape(m.Say(r.Run.ReasonMessage)) + "\n\n"
	}
	if w.stillOpen {
		notice = "*" + m.Say(i18n.Say("Maintenance is over, and this is still open.")) + "*\n\n" + notice
	}
	if meta.Alarm {
		m.Outcome = channel.Failed
	}
	// One byte past what is read is enough to have the message marked as cut.
	m.Body = notice + withoutHeading(markdown(template, v), m.Title)
	m.Body = m.Body[:min(len(m.Body), markup.MaxSource+1)]

	for _, a := range r.Attachments {
		file := channel.File{ID: a.ID, Name: a.Name, Title: a.Title, MediaType: a.MediaType}
		switch {
		case a.Kind == attachment.KindCHART:
			file.URL = s.imageURL(ctx, r.Run, a.ID)
			file.Public = s.public() && !r.Run.Private
			m.Images = append(m.Images, file)
		case a.Kind == attachment.KindFILE || a.Kind == attachment.KindEXPORT && w.kind == entchannel.KindEMAIL: // elsewhere an export has its own link
			file.URL = s.Config.PublicURL + "/files/" + a.ID
			m.Files = append(m.Files, file)
		}
	}
	for _, f := range r.Files(w.attach...) {
		m.Files = append(m.Files, channel.File{ID: f.Key, Name: f.Name, MediaType: f.MediaType, URL: s.Config.PublicURL + report.Path(ctx, s.Box, r.Run, f)})
	}
	if kinds[w.kind].Pages {
		m.Incidents = []channel.Incident{{
			Key: incidentKey(r.Run), Summary: m.Title, Detail: m.Plain(), Footnote: m.Footnote,
			Link: link, Resolved: m.Outcome != channel.Failed,
		}}
	}
	if w.kind == entchannel.KindWEBHOOK {
		m.Event = event(r, v, m, tmpl.Render(template, v))
	}
	return m
}

// ifFitting returns an owner's template, or nothing if it would misword a watch's run, so that the default takes its place.
func (w wording) ifFitting(template string, meta target.Meta, v *tmpl.Vars) string {
	if !w.draft && meta.MiswordedBy(template, v) {
		return ""
	}
	return template
}

// withoutHeading drops a first heading that the title already ends with.
func withoutHeading(body, title string) string {
	first, rest, _ := strings.Cut(body, "\n")
	marks, heading, _ := strings.Cut(strings.TrimSpace(first), " ")
	if marks == "" || strings.Trim(marks, "#") != "" || strings.TrimSpace(rest) == "" || !strings.HasSuffix(" "+title, " "+heading) {
		return body
	}
	return rest
}

// markdown fills a message's template. Values are escaped, so that they stay text. The exceptions are the result
// and those of its fields that have several lines or members: they are Markdown, unless a program wrote them.
func markdown(template string, v *tmpl.Vars) string {
	return tmpl.RenderMarkdown(template, v, func(value tmpl.Value) string {
		whole := value.Name == "result" || strings.HasPrefix(value.Name, "result.") && strings.Contains(value.Text, "\n")
		composite := strings.HasPrefix(value.Name, "result") && (strings.HasPrefix(value.JSON, "{") || strings.HasPrefix(value.JSON, "["))
		switch {
		case composite || whole && !v.Plain:
			return value.Text
		case whole:
			return markup.Literal(value.Text)
		}
		return markup.Escape(value.Text)
	})
}

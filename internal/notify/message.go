package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/internal/apperr"

	"belfry/ent"
	"belfry/ent/attachment"
	entchannel "belfry/ent/channel"
	"belfry/ent/run"
	"belfry/internal/api"
	"belfry/internal/channel"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/tmpl/markup"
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
}

// report is an ended run with all that its messages are made of.
type report struct {
	schedule *ent.Schedule
	run      *ent.Run
	// files are without their content.
	files []*ent.Attachment
}

// reportOf reads a run's schedule and files with the rights of ctx.
func (s *Service) reportOf(ctx context.Context, r *ent.Run) (*report, error) {
	reports, err := s.reportsOf(ctx, r)
	if reports[r.ID] == nil {
		return nil, cmp.Or(err, apperr.NotFound("schedule"))
	}
	return reports[r.ID], err
}

func (s *Service) reportsOf(ctx context.Context, runs ...*ent.Run) (map[string]*report, error) {
	schedules, err := s.Schedules.Find(ctx, lo.Map(runs, func(r *ent.Run, _ int) string { return r.ScheduleID }))
	if err != nil {
		return nil, err
	}
	files, err := s.DB.Read.Attachment.Query().
		Where(attachment.RunIDIn(lo.Map(runs, func(r *ent.Run, _ int) string { return r.ID })...)).
		Order(attachment.ByCreatedAt(), attachment.ByID()).
		Select(attachment.FieldRunID, attachment.FieldKind, attachment.FieldName, attachment.FieldTitle, attachment.FieldMediaType).All(ctx)
	byID, filesOf := lo.KeyBy(schedules, func(row *ent.Schedule) string { return row.ID }), lo.GroupBy(files, func(f *ent.Attachment) string { return f.RunID })
	reports := make(map[string]*report, len(runs))
	for _, r := range runs {
		if schedule := byID[r.ScheduleID]; schedule != nil {
			reports[r.ID] = &report{schedule, r, filesOf[r.ID]}
		}
	}
	return reports, err
}

// compose renders a report. Its files are without their content.
func (s *Service) compose(r *report, w wording) *channel.Message {
	link := s.Config.PublicURL + "/runs/" + r.run.ID
	v := target.VarsOf(r.schedule, r.run)
	if v.ChatURL = link; r.run.ConversationID != "" {
		v.ChatURL = s.Config.PublicURL + "/c/" + r.run.ConversationID
	}
	m := &channel.Message{
		Title: tmpl.Title(r.schedule.TitleTemplate, v), Outcome: channel.Completed, Link: link, DashboardURL: v.DashboardURL,
	}
	if w.subject != "" {
		m.Subject = tmpl.Title(w.subject, v)
	}

	// Whatever the template says, a failure or a warning does not pass for a clean result.
	template := cmp.Or(w.message, "{{result}}")
	var notice string
	switch {
	case r.run.Status == run.StatusFAILED:
		m.Outcome = channel.Failed
		if r.schedule.TitleTemplate == "" || r.schedule.TitleTemplate == tmpl.DefaultTitle {
			m.Title = tmpl.Title("[{{schedule_name}}] Failed", v)
		}
		if !slices.Contains(tmpl.Names(template), "error") {
			notice = "**The run failed.** " + markup.Escape(r.run.ReasonMessage) + "\n\n"
		}
	case r.run.ReasonCode != "" && r.run.ReasonCode != target.NothingToReport:
		m.Outcome = channel.Warning
		notice = "**Warning:** " + markup.Escape(r.run.ReasonMessage) + "\n\n"
	}
	// One byte past what is read is enough to have the message marked as cut.
	m.Body = notice + withoutHeading(markdown(template, v), m.Title)
	m.Body = m.Body[:min(len(m.Body), markup.MaxSource+1)]

	for _, a := range r.files {
		file := channel.File{ID: a.ID, Name: a.Name, Title: a.Title, MediaType: a.MediaType}
		switch {
		case a.Kind == attachment.KindCHART:
			file.URL, file.Public = s.imageURL(a.ID), s.public()
			m.Images = append(m.Images, file)
		case a.Kind == attachment.KindFILE || w.kind == entchannel.KindEMAIL: // elsewhere an export has its own link
			file.URL = s.Config.PublicURL + "/files/" + a.ID
			m.Files = append(m.Files, file)
		}
	}
	if w.kind == entchannel.KindWEBHOOK {
		m.Event = event(r, v, m, tmpl.Render(template, v))
	}
	return m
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

// markdown fills a message's template. A value is text, but for a result and those
// of its fields that have several lines or members, which are Markdown unless a program wrote them.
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

func event(r *report, v *tmpl.Vars, m *channel.Message, message string) channel.Event {
	truncated := len(v.Data) > maxEventField
	bounded := func(text string) string {
		if len(text) <= maxEventField {
			return text
		}
		truncated = true
		return strings.ToValidUTF8(text[:maxEventField], "")
	}
	var data json.RawMessage
	if !truncated && len(v.Data) > 0 {
		data = v.Data
	}
	fields := channel.Object{
		"schedule":      channel.Object{"id": r.schedule.ID, "name": r.schedule.Name},
		"run":           channel.Object{"id": r.run.ID, "scheduled_at": r.run.ScheduledAt.UTC()},
		"status":        v.Status,
		"subject":       cmp.Or(m.Subject, m.Title),
		"message":       bounded(message),
		"result":        bounded(v.Result),
		"data":          data,
		"reason":        api.NilIfZero(api.RunReason{Code: r.run.ReasonCode, Message: r.run.ReasonMessage}),
		"chat_url":      v.ChatURL,
		"dashboard_url": api.NilIfZero(v.DashboardURL),
	}
	fields["truncated"] = truncated
	return channel.Event{Type: "run." + v.Status, Timestamp: v.CompletedAt.UTC(), Data: fields}
}

// fill reads the content of files, in order, as far as maxUpload goes.
func (s *Service) fill(ctx context.Context, lists ...[]channel.File) error {
	room := maxUpload
	for _, files := range lists {
		for i := range files {
			row, err := s.DB.Read.Attachment.Query().Where(attachment.ID(files[i].ID), attachment.SizeLTE(room)).Only(ctx)
			if ent.IsNotFound(err) {
				continue
			} else if err != nil {
				return err
			}
			files[i].Content, room = row.Content, room-row.Size
		}
	}
	return nil
}

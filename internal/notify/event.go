package notify

import (
	"cmp"
	"encoding/json"
	"strings"

	"belfry/ent"
	"belfry/internal/api"
	"belfry/internal/channel"
	"belfry/internal/report"
	"belfry/internal/tmpl"
)

func event(r *report.Report, v *tmpl.Vars, m *channel.Message, message string) channel.Event {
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
		"schedule":      channel.Object{"id": r.Schedule.ID, "name": r.Schedule.Name},
		"run":           channel.Object{"id": r.Run.ID, "scheduled_at": r.Run.ScheduledAt.UTC()},
		"status":        v.Status,
		"subject":       cmp.Or(m.Subject, m.Title),
		"message":       channel.WithFootnote(bounded(message), m.Footnote),
		"result":        bounded(v.Result),
		"data":          data,
		"reason":        reasonForPrograms(r.Run),
		"chat_url":      v.ChatURL,
		"dashboard_url": api.NilIfZero(v.DashboardURL),
	}
	fields["truncated"] = truncated
	if len(r.Run.Parameters) > 0 {
		fields["parameters"] = r.Run.Parameters
	}
	return channel.Event{Type: "run." + v.Status, Timestamp: v.CompletedAt.UTC(), Data: fields}
}

// reasonForPrograms is a run's reason in English, or nil.
func reasonForPrograms(r *ent.Run) channel.Object {
	if r.ReasonCode == "" && r.ReasonMessage == "" {
		return nil
	}
	return channel.Object{"code": r.ReasonCode, "message": r.ReasonMessage.String()}
}

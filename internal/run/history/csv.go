package history

import (
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/web"
)

// csvPage is small because each result may have megabytes.
const csvPage = 50

var columns = []struct {
	name  string
	value func(s *ent.Schedule, r *ent.Run) string
}{
	{"schedule", func(s *ent.Schedule, _ *ent.Run) string { return s.Name }},
	{"run_id", func(_ *ent.Schedule, r *ent.Run) string { return r.ID }},
	{"status", func(_ *ent.Schedule, r *ent.Run) string { return strings.ToLower(string(r.Status)) }},
	{"origin", func(_ *ent.Schedule, r *ent.Run) string { return strings.ToLower(string(r.Origin)) }},
	{"started_by", func(_ *ent.Schedule, r *ent.Run) string { return r.ActorName }},
	{"scheduled_at", func(_ *ent.Schedule, r *ent.Run) string { return instant(&r.ScheduledAt) }},
	{"started_at", func(_ *ent.Schedule, r *ent.Run) string { return instant(r.StartedAt) }},
	{"finished_at", func(_ *ent.Schedule, r *ent.Run) string { return instant(r.FinishedAt) }},
	{"lateness_ms", func(_ *ent.Schedule, r *ent.Run) string { return milliseconds(lateness(r)) }},
	{"duration_ms", func(_ *ent.Schedule, r *ent.Run) string { return milliseconds(duration(r)) }},
	{"attempts", func(_ *ent.Schedule, r *ent.Run) string { return strconv.Itoa(r.Attempts) }},
	{"missed_ticks", func(_ *ent.Schedule, r *ent.Run) string { return strconv.Itoa(r.MissedCount) }},
	{"input_tokens", func(_ *ent.Schedule, r *ent.Run) string { return strconv.Itoa(r.InputTokens) }},
	{"output_tokens", func(_ *ent.Schedule, r *ent.Run) string { return strconv.Itoa(r.OutputTokens) }},
	{"cost", func(_ *ent.Schedule, r *ent.Run) string { return strconv.FormatFloat(r.Cost, 'f', 6, 64) }},
	{"reason_code", func(_ *ent.Schedule, r *ent.Run) string { return r.ReasonCode }},
	{"reason", func(_ *ent.Schedule, r *ent.Run) string { return r.ReasonMessage.String() }},
	{"result", func(_ *ent.Schedule, r *ent.Run) string { return api.Or(r.Result, "") }},
}

// ServeCSV streams the runs of the schedule named by ?scheduleId= that have come due, the latest first.
func (s *Service) ServeCSV(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	schedule, err := access.ForRead(ctx, "schedule", s.DB.Read.Schedule.Get, r.URL.Query().Get("scheduleId"))
	if err != nil {
		web.Error(w, err)
		return
	}
	out := web.NewCSV(w, schedule.Name+".csv")
	record := make([]string, len(columns))
	for i, c := range columns {
		record[i] = c.name
	}
	_ = out.Row(record...) // an error is kept for out.Error
	filter := &api.RunFilter{ScheduleID: &schedule.ID, To: new(time.Now())}
	var after *string
	for out.Error() == nil {
		page, err := s.Runs.Page(ctx, new(csvPage), after, filter, true)
		if err != nil {
			if ctx.Err() == nil {
				slog.Error("an export broke off", "schedule", schedule.ID, "error", err)
			}
			// Breaking the connection keeps the client from taking a part of the history for all of it.
			panic(http.ErrAbortHandler)
		}
		for _, run := range page.Nodes {
			for i, c := range columns {
				record[i] = c.value(schedule, run)
			}
			_ = out.Row(record...)
		}
		out.Flush()
		if !page.PageInfo.HasNextPage {
			return
		}
		after = page.PageInfo.EndCursor
	}
}

func instant(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

func milliseconds(d time.Duration, known bool) string {
	if !known {
		return ""
	}
	return strconv.FormatInt(d.Milliseconds(), 10)
}

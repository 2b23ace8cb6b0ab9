package history

import (
	"encoding/csv"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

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
	{"schedule", func(s *ent.Schedule, _ *ent.Run) string { return asText(s.Name) }},
	{"run_id", func(_ *ent.Schedule, r *ent.Run) string { return r.ID }},
	{"status", func(_ *ent.Schedule, r *ent.Run) string { return strings.ToLower(string(r.Status)) }},
	{"origin", func(_ *ent.Schedule, r *ent.Run) string { return strings.ToLower(string(r.Origin)) }},
	{"started_by", func(_ *ent.Schedule, r *ent.Run) string { return asText(r.ActorName) }},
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
	{"reason", func(_ *ent.Schedule, r *ent.Run) string { return asText(r.ReasonMessage) }},
	{"result", func(_ *ent.Schedule, r *ent.Run) string { return asText(api.Or(r.Result, "")) }},
}

// ServeCSV streams the runs of the schedule named by ?scheduleId= that have come due, the latest first.
func (s *Service) ServeCSV(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	schedule, err := access.ForRead(ctx, "schedule", s.DB.Read.Schedule.Get, r.URL.Query().Get("scheduleId"))
	if err != nil {
		web.Error(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": schedule.Name + ".csv"}))
	w.Header().Set("Cache-Control", "no-store")
	// Without a byte order mark, Excel reads the file in the system's legacy code page.
	_, _ = io.WriteString(w, "\uFEFF")
	out := csv.NewWriter(w)
	record := make([]string, len(columns))
	for i, c := range columns {
		record[i] = c.name
	}
	_ = out.Write(record) // Error keeps what went wrong
	filter := &api.RunFilter{ScheduleID: &schedule.ID, To: new(time.Now())}
	for page := (&api.RunPage{PageInfo: &api.PageInfo{HasNextPage: true}}); page.PageInfo.HasNextPage && out.Error() == nil; {
		if page, err = s.Runs.Page(ctx, new(csvPage), page.PageInfo.EndCursor, filter, true); err != nil {
			if ctx.Err() == nil {
				slog.Error("an export broke off", "schedule", schedule.ID, "error", err)
			}
			panic(http.ErrAbortHandler) // a part must not pass for the whole
		}
		for _, run := range page.Nodes {
			for i, c := range columns {
				record[i] = c.value(schedule, run)
			}
			_ = out.Write(record)
		}
		out.Flush()
	}
}

// asText puts an apostrophe before what a spreadsheet would take for a formula, and so also
// before an apostrophe: dropping one at the start always gives the text back.
func asText(text string) string {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, unicode.IsSpace))
	if strings.ContainsRune("=+-@＝＋－＠", first) || strings.IndexAny(text, "'\t\r") == 0 {
		return "'" + text
	}
	return text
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

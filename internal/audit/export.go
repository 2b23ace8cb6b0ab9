package audit

import (
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/web"
)

// ServeCSV sends every entry that matches, newest first. The query's parameters are the fields of AuditFilter.
func (l *Log) ServeCSV(w http.ResponseWriter, r *http.Request) {
	filter, err := filterOf(r.URL.Query())
	if err != nil {
		web.Error(w, err)
		return
	}
	page, err := l.List(r.Context(), new(api.MaxPage), nil, filter)
	if err != nil {
		web.Error(w, err)
		return
	}
	out := web.NewCSV(w, "audit.csv")
	defer out.Flush()
	err = out.Row("time", "actor_id", "actor_email", "via", "action", "resource_id", "resource_name", "details", "sentence")
	for err == nil {
		for _, e := range page.Nodes {
			err = out.Row(e.CreatedAt.UTC().Format(time.RFC3339Nano), e.ActorID, e.ActorEmail, e.Via, e.Action, e.ResourceID, e.ResourceName, string(e.Details), e.Sentence.String())
		}
		if err != nil || !page.PageInfo.HasNextPage {
			return
		}
		page, err = l.List(r.Context(), new(api.MaxPage), page.PageInfo.EndCursor, filter)
	}
	slog.WarnContext(r.Context(), "the export of the audit log broke off", "error", err)
	panic(http.ErrAbortHandler) // so that a part does not pass for the whole
}

func filterOf(query url.Values) (*api.AuditFilter, error) {
	text := func(name string) *string { return api.NilIfZero(query.Get(name)) }
	f := &api.AuditFilter{ActorID: text("actorId"), Action: text("action"), ResourceID: text("resourceId"), Search: text("search")}
	for name, bound := range map[string]**time.Time{"from": &f.From, "to": &f.To} {
		if given := text(name); given != nil {
			at, err := time.Parse(time.RFC3339Nano, *given)
			if err != nil {
				return nil, apperr.Invalid(name, "must be a time such as 2027-01-31T09:00:00Z")
			}
			*bound = &at
		}
	}
	return f, nil
}

package audit

import (
	"context"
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
	if err := l.writeCSV(r.Context(), out.Row, filter, page); err != nil {
		slog.WarnContext(r.Context(), "the export of the audit log broke off", "error", err)
		// Breaking the connection keeps the client from taking a part of the log for all of it.
		panic(http.ErrAbortHandler)
	}
}

// writeCSV writes the entries of page and of all later pages. It stops without an error when the client has gone.
func (l *Log) writeCSV(ctx context.Context, row func(...string) error, filter *api.AuditFilter, page *api.AuditEntryConnection) error {
	err := row("time", "actor_id", "actor_email", "via", "action", "resource_id", "resource_name", "details", "sentence")
	if err != nil {
		return err
	}
	for {
		for _, e := range page.Nodes {
			at := e.CreatedAt.UTC().Format(time.RFC3339Nano)
			clientGone := row(at, e.ActorID, e.ActorEmail, e.Via, e.Action, e.ResourceID, e.ResourceName,
				string(e.Details), e.Sentence.String()) != nil
			if clientGone {
				return nil
			}
		}
		if !page.PageInfo.HasNextPage {
			return nil
		}
		page, err = l.List(ctx, new(api.MaxPage), page.PageInfo.EndCursor, filter)
		if err != nil {
			return err
		}
	}
}

func filterOf(query url.Values) (*api.AuditFilter, error) {
	text := func(name string) *string { return api.NilIfZero(query.Get(name)) }
	from, err := parseTime(query, "from")
	if err != nil {
		return nil, err
	}
	to, err := parseTime(query, "to")
	if err != nil {
		return nil, err
	}
	return &api.AuditFilter{
		ActorID: text("actorId"), Action: text("action"), ResourceID: text("resourceId"), Search: text("search"),
		From: from, To: to,
	}, nil
}

// parseTime returns nil for a parameter that is not given.
func parseTime(query url.Values, name string) (*time.Time, error) {
	given := query.Get(name)
	if given == "" {
		return nil, nil
	}
	at, err := time.Parse(time.RFC3339Nano, given)
	if err != nil {
		return nil, apperr.Invalid(name, "must be a time such as 2027-01-31T09:00:00Z")
	}
	return &at, nil
}

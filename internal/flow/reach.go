package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/flow/plan"
	"belfry/internal/handler"
	"belfry/internal/netguard"
	"belfry/internal/plainjson"
	"belfry/internal/private"
	"belfry/internal/report/audience"
	"belfry/internal/secret"
	"belfry/internal/source/datasource"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/trigger"
	"belfry/internal/variable"
)

// A flow's steps, a watch and an audience reach databases and addresses in these ways. Outside a run, the attempt is nil.

const httpLimit = 2 * time.Minute

// Query gives the output of an SQL step. limits has all but the statement.
func (s *Service) Query(ctx context.Context, a *target.Attempt, q *plan.SQL, vars *tmpl.Vars, limits datasource.Query) (_ json.RawMessage, err error) {
	var result *datasource.Result
	if limits.SQL, limits.Params = sqltmpl.Bind(q.Query, vars); a == nil {
		result, err = s.Data.Query(ctx, q.DatabaseID, limits)
	} else {
		result, err = s.Data.QueryInRun(ctx, a, q.DatabaseID, limits)
	}
	switch {
	case errors.Is(err, datasource.ErrUnreachable):
		return nil, target.Transient(datasource.Unreachable, 0, "%v", err)
	case err != nil:
		return nil, err
	case result.Truncated:
		return nil, apperr.Limit("", "the query gives over %d rows, so later steps would get only a part", len(result.Rows))
	}
	return plan.Table(result.Columns, result.Rows)
}

// Rows gives the rows of a query, as a list of objects.
func (s *Service) Rows(ctx context.Context, a *target.Attempt, databaseID, query string, limit int) (json.RawMessage, error) {
	output, err := s.Query(ctx, a, &plan.SQL{DatabaseID: databaseID, Query: query}, a.Vars(), datasource.Query{MaxRows: limit})
	return json.RawMessage(gjson.GetBytes(output, "rows").Raw), err
}

// RowsNow is Rows for the viewer, as a tick of this moment would have them.
func (s *Service) RowsNow(ctx context.Context, q api.FlowSQLActionInput, parameters json.RawMessage, timeZone string) (json.RawMessage, error) {
	viewer, err := access.User(ctx)
	if err := cmp.Or(err, tmpl.Check("audience.query", q.Query)); err != nil {
		return nil, err
	}
	vars := target.Fill(&tmpl.Vars{Params: parameters, Named: variable.Lookup(ctx, s.DB, viewer)}, &ent.Schedule{Trigger: plainjson.Encode(trigger.Spec{TimeZone: timeZone})}, &ent.Run{ScheduledAt: time.Now()})
	output, err := s.Query(ctx, nil, &plan.SQL{DatabaseID: q.DatabaseID, Query: q.Query}, vars, datasource.Query{MaxRows: audience.MaxRows})
	if failure, ok := errors.AsType[*target.Failure](err); ok {
		err = apperr.Conflict("%s", failure.Message)
	}
	return json.RawMessage(gjson.GetBytes(output, "rows").Raw), err
}

// Exchange is the request of an HTTP step.
type Exchange struct {
	Step plan.Step
	Vars *tmpl.Vars
	// HolderID is the flow or the schedule that has the step, and Sealed its secret headers.
	HolderID string
	Sealed   []byte
	// Trusted lets a fixed address be a private one.
	Trusted bool
	// Limit is the largest answer, in bytes.
	Limit int
	// Prepare may change the request within its origin.
	Prepare func(*http.Request)
	// Earlier hides the secrets of other requests that the service may know: a flow's other steps, or one that was redirected here.
	Earlier secret.Masker
}

// Answer is a 2xx, or the 304 of a conditional request, with secrets masked.
type Answer struct {
	Status int
	Header http.Header
	Body   string
	URL    *url.URL
	// Secrets hides those of the request, which URL and Header may hold.
	Secrets secret.Masker
	// Masked says that Body had one.
	Masked bool
}

// Exchange makes a request. It follows no redirect, which could take a secret elsewhere.
func (s *Service) Exchange(ctx context.Context, a *target.Attempt, x Exchange) (*Answer, error) {
	limited, cancel := context.WithTimeout(ctx, httpLimit)
	defer cancel()
	request, masker, err := s.request(limited, a, x)
	if err != nil {
		return nil, err
	}
	x.Prepare(request)
	mayBePrivate := s.AllowPrivate || x.Trusted && x.Step.Action.HTTP.Origin() != ""
	res, err := netguard.Client(mayBePrivate).Transport.RoundTrip(request)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), handler.ConnectionFailure(request.URL.Host, err, masker))
	}
	defer func() { _ = res.Body.Close() }()
	read, err := io.ReadAll(io.LimitReader(res.Body, int64(x.Limit)+1))
	answer := &Answer{Status: res.StatusCode, Header: res.Header, Body: masker.Hide(string(read)), URL: request.URL, Secrets: masker}
	answer.Masked = answer.Body != string(read)
	conditional := request.Header.Get("If-None-Match")+request.Header.Get("If-Modified-Since") != ""
	switch {
	case res.StatusCode/100 != 2 && (res.StatusCode != http.StatusNotModified || !conditional):
		return answer, handler.StatusFailure(request.URL.Host, res, answer.Body, masker)
	case err != nil:
		return nil, cmp.Or(ctx.Err(), handler.ConnectionFailure(request.URL.Host, err, masker))
	case len(read) > x.Limit:
		// Trimmed or masked, the start of a longer answer could pass for the whole.
		return nil, apperr.Limit("", "the answer is over the limit of %d bytes", x.Limit)
	}
	return answer, nil
}

// request also returns what hides the request's secrets in the answer.
func (s *Service) request(ctx context.Context, a *target.Attempt, x Exchange) (*http.Request, secret.Masker, error) {
	var none secret.Masker
	secretHeaders := secretHeaders([]plan.Step{x.Step})
	if a != nil && len(secretHeaders) > 0 {
		if err := private.UseSecretHeaders(ctx, a, x.HolderID); err != nil {
			return nil, none, err
		}
	}
	stored := s.openHeaders(x.Sealed)
	spec, err := x.Step.Action.HTTP.WithSecrets(func(name string) string { return stored[headerKey(x.Step, name)] })
	if err != nil {
		return nil, none, err
	}
	named, err := s.Variables.ForRequest(ctx, a, x.HolderID, spec.URL, spec.Templates()...)
	if err != nil {
		return nil, none, err
	}
	vars := *x.Vars
	vars.Secrets = named
	request, err := spec.Request(ctx, &vars)
	if err != nil {
		return nil, none, err
	}
	masker := named.Masker().With(x.Earlier)
	for _, header := range secretHeaders {
		masker = masker.And(request.Header.Get(header.Name))
	}
	return request, masker, nil
}

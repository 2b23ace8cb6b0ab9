package flow

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/flow/plan"
	"belfry/internal/plainjson"
	"belfry/internal/report/audience"
	"belfry/internal/source/datasource"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/trigger"
	"belfry/internal/variable"
)

// Query runs the query of an SQL step, a watch or an audience, and returns its rows, columns and count.
// options has everything but the statement. Outside a run, a is nil.
func (s *Service) Query(
	ctx context.Context, a *target.Attempt, q *plan.SQL, vars *tmpl.Vars, options datasource.Query,
) (json.RawMessage, error) {
	options.SQL, options.Params = sqltmpl.Bind(q.Query, vars)
	var result *datasource.Result
	var err error
	if a == nil {
		result, err = s.Data.Query(ctx, q.DatabaseID, options)
	} else {
		result, err = s.Data.QueryInRun(ctx, a, q.DatabaseID, options)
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
	output, err := s.Query(ctx, a, &plan.SQL{DatabaseID: databaseID, Query: query}, a.AudienceVars(), datasource.Query{MaxRows: limit})
	return json.RawMessage(gjson.GetBytes(output, "rows").Raw), err
}

// RowsNow is Rows for the viewer, as a tick of this moment would have them.
func (s *Service) RowsNow(ctx context.Context, q api.FlowSQLActionInput, parameters json.RawMessage, timeZone string) (json.RawMessage, error) {
	if _, err := access.User(ctx); err != nil {
		return nil, err
	}
	if err := tmpl.Check("audience.query", q.Query); err != nil {
		return nil, err
	}
	draft := &ent.Schedule{Trigger: plainjson.Encode(trigger.Spec{TimeZone: timeZone}), AudienceDatabaseID: q.DatabaseID, AudienceQuery: q.Query}
	return s.AudienceOf(ctx, draft, &ent.Run{ScheduledAt: time.Now(), Parameters: parameters})
}

// AudienceOf gives the viewer the rows of a schedule's audience query, with the variables of a run.
func (s *Service) AudienceOf(ctx context.Context, of *ent.Schedule, r *ent.Run) (json.RawMessage, error) {
	vars := target.Fill(&tmpl.Vars{Params: r.Parameters, Named: variable.Lookup(ctx, s.DB, access.From(ctx))}, of, r)
	query := &plan.SQL{DatabaseID: of.AudienceDatabaseID, Query: of.AudienceQuery}
	output, err := s.Query(ctx, nil, query, vars, datasource.Query{MaxRows: audience.MaxRows})
	if failure, ok := errors.AsType[*target.Failure](err); ok {
		err = apperr.Conflict("%s", failure.Message)
	}
	return json.RawMessage(gjson.GetBytes(output, "rows").Raw), err
}

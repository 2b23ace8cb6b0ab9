package datasource

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/internal/apperr"
	"belfry/internal/figure"
	"belfry/internal/llm/tool"
	"belfry/internal/plainjson"
	"belfry/internal/private"
	"belfry/internal/source/sqlread"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// ToolRows is how many rows of one query a model sees.
const ToolRows = 200

// Unreachable is the reason code of a run whose database did not answer.
const Unreachable = "database_unreachable"

// Offer implements tool.Source: the agent sees its databases' tables, and queries them.
func (s *Service) Offer(ctx context.Context, job *tool.Job) (tool.Offer, error) {
	if len(job.Agent.DatabaseIds) == 0 {
		return tool.Offer{}, nil
	}
	var rows []*ent.Database
	for _, id := range job.Agent.DatabaseIds {
		row, err := s.Get(ctx, id)
		if apperr.Is(err, apperr.CodeNotFound) {
			err = tool.Gone(job, "a database")
		}
		if err != nil {
			return tool.Offer{}, err
		}
		if err := private.ReadSource(ctx, job.Attempt, row.ID, row.Name, row.Private); err != nil {
			return tool.Offer{}, err
		}
		row, err = s.asAgentReads(ctx, job.Attempt, row)
		if err != nil {
			return tool.Offer{}, err
		}
		rows = append(rows, row)
	}
	desk, err := s.NewDesk(ctx, rows, target.Zone(job.Attempt.Schedule), job.Prompt, job.Agent.Instructions)
	if err != nil {
		return tool.Offer{}, err
	}

	query := tool.New("query_database", fmt.Sprintf("Runs one read-only SQL statement, and returns at most %d rows.", ToolRows),
		`{"type":"object","properties":{"database":{"type":"string","description":"The database's name."},"sql":{"type":"string","description":"Write the run's variables, such as {{yesterday}}, in place of their values."}},"required":["database","sql"]}`,
		func(ctx context.Context, key string, args struct{ Database, SQL string }) (string, error) {
			row, err := desk.Database(args.Database)
			if err != nil {
				return "", err
			}
			return s.answer(ctx, job.Attempt, row, Query{SQL: args.SQL, MaxRows: ToolRows, Key: key})
		})
	query.Note = func(_ context.Context, call tool.Call, result string) {
		args := gjson.ParseBytes(call.Arguments)
		source := Evidence(call.Key, args.Get("database").Str, args.Get("sql").Str, result, job.Attempt.Vars().ForModel())
		source.Cut = source.Cut || call.Cut
		job.Attempt.Ledger.Saw(source)
	}
	return tool.Offer{Context: desk.Context + "\n\n" + aboutVariables(job), Tools: append([]tool.Tool{query}, desk.Lookups...)}, nil
}

// moreRows ends the answer to a query that has more rows than an agent sees.
const moreRows = "There are more rows than these. Aggregate or narrow the query."

var readsTable = regexp.MustCompile(`(?i)\bfrom\b`)

// Evidence is a query's answer, given as JSON with rows. One that reads no table only repeats its writer.
func Evidence(key, name, query, answer string, vars *tmpl.Vars) figure.Source {
	source := figure.Source{Key: key, Name: name, Query: query, Tabular: true, Empty: !gjson.Get(answer, "rows.0").Exists()}
	source.Days = sqltmpl.Days(query, vars)
	source.Filters = sqltmpl.Filters(query, vars)
	source.Blank = blankAnswer(answer)
	if readsTable.MatchString(query) {
		source.Text, _, _ = strings.Cut(answer, "\n") // the rest is Belfry's words on it
		source.Cut = strings.HasSuffix(answer, moreRows)
	}
	return source
}

// queryForModel runs a query that a model wrote, with the run's variables bound.
func (s *Service) queryForModel(ctx context.Context, a *target.Attempt, row *ent.Database, q Query) (*Result, error) {
	if err := apperr.Text("sql", q.SQL, sqlread.MaxSQL); err != nil {
		return nil, err
	}
	vars := a.Vars().ForModel()
	statement, params, err := bindForModel(row, q.SQL, vars)
	if err != nil {
		return nil, err
	}
	if err := s.refuseClock(ctx, row, q.SQL, vars); err != nil {
		return nil, err
	}
	q.SQL = statement
	q.Params = params
	return s.QueryInRun(ctx, a, row.ID, q)
}

func (s *Service) answer(ctx context.Context, a *target.Attempt, row *ent.Database, q Query) (string, error) {
	result, err := s.queryForModel(ctx, a, row, q)
	if errors.Is(err, ErrUnreachable) {
		return "", target.Transient(Unreachable, 0, "%v", err)
	} else if err != nil {
		return "", err
	}
	text := ForModel(result)
	if len(result.Rows) == 0 || Blank(result.Rows) {
		text += s.Misspelled(ctx, row, q.SQL, sqltmpl.Filters(q.SQL, a.Vars().ForModel()))
	}
	return text, nil
}

// ForModel writes a query's answer as a model reads it.
func ForModel(result *Result) string {
	text := string(plainjson.Encode(map[string]any{"columns": result.Columns, "rows": append([][]any{}, result.Rows...)})) + "\n"
	if result.Truncated {
		text += moreRows
	}
	return text
}

package question

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/internal/agent"
	"belfry/internal/db"
	"belfry/internal/document"
	"belfry/internal/figure"
	"belfry/internal/llm/inference"
	"belfry/internal/llm/tool"
	"belfry/internal/markup"
	"belfry/internal/report"
	"belfry/internal/run"
	"belfry/internal/source/datasource"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// The most characters that a model is given of the report, and of all its results.
const (
	maxReport  = 40_000
	maxResults = 120_000
)

// evidence is what the model has been shown.
type evidence struct {
	ledger figure.Ledger
	cited  figure.Results
}

// show enters a result, and returns it as the model reads it, with the name by which to cite it.
func (e *evidence) show(ctx context.Context, source figure.Source, text string) string {
	e.ledger.Saw(source)
	seen := e.ledger.Source(source.Key)
	if seen == nil {
		return text
	}
	return inference.Paragraphs(text, e.cited.Add(ctx, seen))
}

// gather returns the report and what its run has read, as far as the viewer may read that.
func (s *Service) gather(ctx context.Context, e *evidence, r *report.Report) (string, error) {
	e.ledger.Dated(target.Dated(r.Run).In(r.Locale().Zone))
	own := run.AsEvidence(r.Run)
	own.Name = "the report"
	own.Text = asRead(r)
	own.Current = true
	if len(r.Figures()) == 0 && r.Run.InputTokens == 0 {
		own.Report = false // no model wrote it, so it is data
	}
	e.ledger.Saw(own)
	// With this, the figures of an answer are checked even if the run read nothing.
	e.ledger.Saw(figure.Source{Key: "question"})
	sections := []string{"# The report", scopeOf(r.Run), tmpl.Shorten(target.WithMarks(own.Text, r.Figures(), ""), maxReport)}

	sources, err := s.sourcesOf(ctx, r)
	if err != nil {
		return "", err
	}
	room := maxResults
	for _, source := range sources {
		if len(source.Text) > room {
			sections = append(sections, "# Result: "+source.Name, "It is too large to show.")
			continue
		}
		room -= len(source.Text)
		sections = append(sections, "# Result: "+source.Name, e.show(ctx, source, source.Text))
	}
	return inference.Paragraphs(sections...), nil
}

// asRead is the report as its readers got it. The result of a dashboard or a flow leaves out text panels, formats and the zone.
func asRead(r *report.Report) string {
	if len(r.Result()) < 2 {
		return *r.Run.Result
	}
	d := r.Unmarked()
	paragraphs := []string{d.Title}
	for _, block := range document.WithoutDetails(d.Blocks) {
		content, _ := block.Markup(d.Language)
		paragraphs = append(paragraphs, block.Title, markup.Plain(content))
	}
	return inference.Paragraphs(paragraphs...)
}

// scopeOf names the values that a report was made for, such as its audience's region. It is empty if there are none.
func scopeOf(r *ent.Run) string {
	var values []string
	for name, value := range gjson.ParseBytes(r.Parameters).ForEach {
		if !strings.HasPrefix(name.Str, "@") {
			values = append(values, name.Str+" = "+tmpl.OneLine(value.Raw, 200))
		}
	}
	if len(values) == 0 {
		return ""
	}
	return "It was made only for these parameters, to which your queries must keep unless the question goes further: " + strings.Join(values, ", ")
}

// sourcesOf returns the results of an agent's calls, or else the first rows of each query that the run has kept.
func (s *Service) sourcesOf(ctx context.Context, r *report.Report) (sources []figure.Source, err error) {
	calls, err := agent.CallsOf(ctx, s.DB.Read, r.Run.ID)
	if err != nil {
		return nil, err
	}
	for i, call := range calls {
		if datasource.IsLookup(call.Name) {
			continue
		}
		key := fmt.Sprint("call ", i+1)
		switch call.Name {
		case "create_chart", "calculate":
		case "query_database":
			arguments := gjson.Parse(call.Arguments)
			vars := target.VarsOf(r.Schedule, r.Run).ForModel()
			sources = append(sources, datasource.Evidence(key, arguments.Get("database").Str, arguments.Get("sql").Str, call.Result, vars))
		default:
			sources = append(sources, figure.Source{Key: key, Name: call.Name, Query: call.Arguments, Text: call.Result})
		}
	}
	if len(sources) > 0 {
		return sources, nil
	}
	tables, err := r.FirstRows(ctx, s.DB.Conn, datasource.ToolRows)
	for i, t := range tables {
		text := datasource.ForModel(&datasource.Result{Columns: t.Columns, Rows: t.Rows, Truncated: t.Cut})
		sources = append(sources, figure.Source{Key: fmt.Sprint("rows ", i+1), Name: t.Title, Text: text, Tabular: true, Cut: t.Cut})
	}
	return sources, err
}

// offerQueries lets the model query those of the used databases that the viewer may read. With none, it offers nothing.
func (s *Service) offerQueries(ctx context.Context, e *evidence, r *report.Report, used []string, text string) (catalog string, tools []tool.Tool, err error) {
	readable, err := s.DB.Read.Database.Query().Where(db.IDIn(used)).Order(db.ByName).All(ctx)
	if err != nil || len(readable) == 0 {
		return "", nil, err
	}
	desk, err := s.Data.NewDesk(ctx, readable, r.Locale().Zone, text, r.Schedule.Prompt)
	if _, isDown := errors.AsType[*target.Failure](err); isDown {
		return "The report's databases cannot be read at present.", nil, nil
	} else if err != nil {
		return "", nil, err
	}
	query := tool.New("query_database", fmt.Sprintf("Runs one read-only SQL statement, and returns at most %d rows.", datasource.ToolRows),
		`{"type":"object","properties":{"database":{"type":"string","description":"The database's name."},"sql":{"type":"string"}},"required":["database","sql"]}`,
		func(ctx context.Context, key string, args struct{ Database, SQL string }) (string, error) {
			row, err := desk.Database(args.Database)
			if err != nil {
				return "", err
			}
			return s.query(ctx, e, row, key, args.SQL)
		})
	return desk.Context, append([]tool.Tool{query}, desk.Lookups...), nil
}

func (s *Service) query(ctx context.Context, e *evidence, row *ent.Database, key, sql string) (string, error) {
	result, err := s.Data.Query(ctx, row.ID, datasource.Query{SQL: sql, MaxRows: datasource.ToolRows})
	if err != nil {
		return "", err
	}
	text := datasource.ForModel(result)
	if len(text) > maxResults {
		return "", fmt.Errorf("the result has over %d characters; ask for less", maxResults)
	}
	return e.show(ctx, datasource.Evidence(key, row.Name, sql, text, &tmpl.Vars{}), text), nil
}

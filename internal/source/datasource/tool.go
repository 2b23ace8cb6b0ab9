package datasource

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/ent/database"
	"belfry/internal/apperr"
	"belfry/internal/figure"
	"belfry/internal/i18n"
	"belfry/internal/llm/tool"
	"belfry/internal/plainjson"
	"belfry/internal/private"
	"belfry/internal/source/sqlread"
	"belfry/internal/source/sqltmpl"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// What an agent sees of a database: rows of one query, and characters of its schema.
const (
	ToolRows   = 200
	toolSchema = 20_000
)

// Unreachable is the reason code of a run whose database did not answer.
const Unreachable = "database_unreachable"

var dialects = map[database.Kind]string{
	database.KindPOSTGRES: "PostgreSQL", database.KindMYSQL: "MySQL", database.KindSQLITE: "SQLite", database.KindUPLOAD: "SQLite",
}

// Offer implements tool.Source: the agent sees its databases' tables, and queries them.
func (s *Service) Offer(ctx context.Context, job *tool.Job) (tool.Offer, error) {
	if len(job.Agent.DatabaseIds) == 0 {
		return tool.Offer{}, nil
	}
	ids := map[string]string{}
	rows := map[string]*ent.Database{}
	sections := []string{"# Databases"}
	for _, id := range job.Agent.DatabaseIds {
		row, err := s.Get(ctx, id)
		if apperr.Is(err, apperr.CodeNotFound) {
			err = tool.Gone(job, "a database")
		}
		if err != nil {
			return tool.Offer{}, err
		}
		name := claimName(ids, row)
		rows[row.ID] = row
		tables, err := s.describe(ctx, job.Attempt, row)
		if err != nil {
			return tool.Offer{}, err
		}
		sections = append(sections, section(name, row, tables))
	}
	sections = append(sections, aboutVariables(job))
	query := tool.New("query_database", fmt.Sprintf("Runs one read-only SQL statement, and returns at most %d rows.", ToolRows),
		`{"type":"object","properties":{"database":{"type":"string","description":"The database's name."},"sql":{"type":"string","description":"Write the run's variables, such as {{yesterday}}, in place of their values."}},"required":["database","sql"]}`,
		func(ctx context.Context, key string, args struct{ Database, SQL string }) (string, error) {
			id := ids[strings.ToLower(strings.TrimSpace(args.Database))]
			if id == "" {
				return "", fmt.Errorf("there is no database named %q", args.Database)
			}
			return s.answer(ctx, job.Attempt, rows[id], Query{SQL: args.SQL, MaxRows: ToolRows, Key: key})
		})
	query.Note = func(_ context.Context, call tool.Call, result string) {
		args := gjson.ParseBytes(call.Arguments)
		source := Evidence(call.Key, args.Get("database").Str, args.Get("sql").Str, result, job.Attempt.Vars().ForModel())
		source.Cut = source.Cut || call.Cut
		job.Attempt.Ledger.Saw(source)
	}
	return tool.Offer{Context: strings.Join(sections, "\n\n"), Tools: []tool.Tool{query}}, nil
}

// claimName gives a database a name that no other of an agent's has, in any case.
func claimName(ids map[string]string, row *ent.Database) string {
	name := row.Name
	for n := 2; ids[strings.ToLower(name)] != ""; n++ {
		name = fmt.Sprintf("%s %d", row.Name, n)
	}
	ids[strings.ToLower(name)] = row.ID
	return name
}

// Names returns the ids of an agent's databases by the names that its model knows, in lower case.
func Names(order []string, rows []*ent.Database) map[string]string {
	ids := map[string]string{}
	slices.SortFunc(rows, func(a, b *ent.Database) int { return slices.Index(order, a.ID) - slices.Index(order, b.ID) })
	for _, row := range rows {
		claimName(ids, row)
	}
	return ids
}

// moreRows ends the answer to a query that has more rows than an agent sees.
const moreRows = "There are more rows than these. Aggregate or narrow the query."

var readsTable = regexp.MustCompile(`(?i)\bfrom\b`)

// Evidence is a query's answer, given as JSON with rows. One that reads no table only repeats its writer.
func Evidence(key, name, query, answer string, vars *tmpl.Vars) figure.Source {
	source := figure.Source{Key: key, Name: name, Query: query, Tabular: true, Empty: !gjson.Get(answer, "rows.0").Exists()}
	source.Days = vars.DaysIn(query)
	source.Filters = sqltmpl.Filters(query, vars)
	source.Blank = blankAnswer(answer)
	if readsTable.MatchString(query) {
		source.Text = answer
		source.Cut = strings.HasSuffix(answer, moreRows)
	}
	return source
}

func (s *Service) describe(ctx context.Context, a *target.Attempt, row *ent.Database) (string, error) {
	if err := private.ReadSource(ctx, a, row.ID, row.Name, row.Private); err != nil {
		return "", err
	}
	tables, err := s.tables(ctx, row)
	if e := apperr.As(err); e != nil {
		message := i18n.Say("The database %s cannot be read: %s", row.Name, e.Message)
		return "", &target.Failure{Code: Unreachable, Message: message, Transient: errors.Is(err, ErrUnreachable)}
	}
	return listTables(tables), err
}

// Catalog tells a model outside any run of databases that the viewer may read. It also returns them by their names there, in lower case.
func (s *Service) Catalog(ctx context.Context, rows []*ent.Database) (text string, byName map[string]*ent.Database) {
	ids := map[string]string{}
	byName = map[string]*ent.Database{}
	sections := []string{"# Databases"}
	for _, row := range rows {
		name := claimName(ids, row)
		byName[strings.ToLower(name)] = row
		tables, err := s.tables(ctx, row)
		sections = append(sections, section(name, row, lo.Ternary(err == nil, listTables(tables), "It cannot be read at present.")))
	}
	return strings.Join(sections, "\n\n"), byName
}

func section(name string, row *ent.Database, tables string) string {
	return fmt.Sprintf("## %s (%s)\n%s\n%s", name, dialects[row.Kind], row.Description, tables)
}

func listTables(tables []sqlread.Table) string {
	lines := make([]string, len(tables))
	for i, table := range tables {
		columns := make([]string, len(table.Columns))
		for j, column := range table.Columns {
			columns[j] = column.Name + " " + column.Type
		}
		lines[i] = fmt.Sprintf("- %s(%s)", table.Name, strings.Join(columns, ", "))
	}
	return tmpl.Shorten(strings.Join(lines, "\n"), toolSchema)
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
	return ForModel(result), nil
}

// ForModel writes a query's answer as a model reads it.
func ForModel(result *Result) string {
	text := string(plainjson.Encode(map[string]any{"columns": result.Columns, "rows": append([][]any{}, result.Rows...)})) + "\n"
	if result.Truncated {
		text += moreRows
	}
	return text
}

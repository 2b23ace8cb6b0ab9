package datasource

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"belfry/ent"
	"belfry/ent/database"
	"belfry/internal/apperr"
	"belfry/internal/llm/tool"
	"belfry/internal/schedule/private"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// What an agent sees of a database: rows of one query, and characters of its schema.
const (
	toolRows   = 200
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
	sections := []string{"# Databases"}
	for _, id := range job.Agent.DatabaseIds {
		row, err := s.Get(ctx, id)
		if apperr.Is(err, apperr.CodeNotFound) {
			err = tool.Gone(job, "a database")
		}
		if err != nil {
			return tool.Offer{}, err
		}
		name := row.Name
		for n := 2; ids[strings.ToLower(name)] != ""; n++ {
			name = fmt.Sprintf("%s %d", row.Name, n)
		}
		ids[strings.ToLower(name)] = id
		tables, err := s.describe(ctx, job.Attempt, row)
		if err != nil {
			return tool.Offer{}, err
		}
		sections = append(sections, fmt.Sprintf("## %s (%s)\n%s\n%s", name, dialects[row.Kind], row.Description, tables))
	}
	query := tool.New("query_database", fmt.Sprintf("Runs one read-only SQL statement, and returns at most %d rows.", toolRows),
		`{"type":"object","properties":{"database":{"type":"string","description":"The database's name."},"sql":{"type":"string"}},"required":["database","sql"]}`,
		func(ctx context.Context, _ string, args struct{ Database, SQL string }) (string, error) {
			id := ids[strings.ToLower(strings.TrimSpace(args.Database))]
			if id == "" {
				return "", fmt.Errorf("there is no database named %q", args.Database)
			}
			return s.answer(ctx, job.Attempt, id, args.SQL)
		})
	return tool.Offer{Context: strings.Join(sections, "\n\n"), Tools: []tool.Tool{query}}, nil
}

func (s *Service) describe(ctx context.Context, a *target.Attempt, row *ent.Database) (string, error) {
	if err := private.ReadSource(ctx, a, row.ID, row.Name, row.Private); err != nil {
		return "", err
	}
	tables, err := s.tables(ctx, row)
	if e := apperr.As(err); e != nil {
		message := fmt.Sprintf("The database %s cannot be read: %s", row.Name, e.Message)
		return "", &target.Failure{Code: Unreachable, Message: message, Transient: errors.Is(err, ErrUnreachable)}
	}
	lines := make([]string, len(tables))
	for i, table := range tables {
		columns := make([]string, len(table.Columns))
		for j, column := range table.Columns {
			columns[j] = column.Name + " " + column.Type
		}
		lines[i] = fmt.Sprintf("- %s(%s)", table.Name, strings.Join(columns, ", "))
	}
	return tmpl.Shorten(strings.Join(lines, "\n"), toolSchema), err
}

func (s *Service) answer(ctx context.Context, a *target.Attempt, id, sql string) (string, error) {
	result, err := s.QueryInRun(ctx, a, id, Query{SQL: sql, MaxRows: toolRows})
	if errors.Is(err, ErrUnreachable) {
		return "", target.Transient(Unreachable, 0, "%v", err)
	} else if err != nil {
		return "", err
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(map[string]any{"columns": result.Columns, "rows": append([][]any{}, result.Rows...)})
	if result.Truncated {
		text.WriteString("There are more rows than these. Aggregate or narrow the query.")
	}
	return text.String(), err
}

// Package sentences is migration 12. Releases 0.1 and 0.2 stored Belfry's sentences in English, and it turns each into
// its key and values, as package i18n reads them.
//
// Like every migration, it must do the same for ever. So it has its own copy of the old formats and of the stored form,
// and uses nothing of the product.
package sentences

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	"entgo.io/ent/dialect"
	"github.com/pressly/goose/v3"
)

// Version is its number among the migrations.
const Version = 12

const batchSize = 2000

// column is a place where sentences are stored.
type column struct {
	table, name string
	// attempts says that it holds a run's failed attempts as JSON, each with a sentence.
	attempts bool
}

var columns = []column{
	{table: "alerts", name: "detail"},
	{table: "approvals", name: "title"},
	{table: "audit_entries", name: "sentence"},
	{table: "channels", name: "last_error"},
	{table: "deliveries", name: "error"},
	{table: "executions", name: "reason_message"},
	{table: "knowledge_bases", name: "embedding_problem"},
	{table: "runs", name: "failed_attempts", attempts: true},
	{table: "runs", name: "reason_message"},
	{table: "schedules", name: "never_fires"},
	{table: "schedules", name: "obstacle"},
	{table: "steps", name: "error"},
}

// Migration returns the migration for an ent dialect. It is one transaction, so that no row is ever converted twice.
func Migration(name string) *goose.Migration {
	up := func(ctx context.Context, tx *sql.Tx) error {
		m := &migration{tx: tx, postgres: name == dialect.Postgres, matcher: newMatcher()}
		for _, c := range columns {
			if err := m.convertColumn(ctx, c); err != nil {
				return fmt.Errorf("converting %s.%s: %w", c.table, c.name, err)
			}
		}
		return nil
	}
	return goose.NewGoMigration(Version, &goose.GoFunc{RunTx: up}, nil)
}

type migration struct {
	tx       *sql.Tx
	postgres bool
	matcher  *matcher
}

type row struct{ id, text string }

func (m *migration) convertColumn(ctx context.Context, c column) error {
	for after := ""; ; {
		batch, err := m.read(ctx, c, after)
		if err != nil || len(batch) == 0 {
			return err
		}
		if err := m.write(ctx, c, m.convert(c, batch)); err != nil {
			return err
		}
		after = batch[len(batch)-1].id
	}
}

func (m *migration) read(ctx context.Context, c column, after string) ([]row, error) {
	text := "CAST(" + c.name + " AS text)"
	query := fmt.Sprintf("SELECT id, %s FROM %s WHERE id > $1 AND %s <> '' ORDER BY id LIMIT %d", text, c.table, text, batchSize)
	rows, err := m.tx.QueryContext(ctx, query, after)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var batch []row
	for rows.Next() {
		var r row
		if err := rows.Scan(&r.id, &r.text); err != nil {
			return nil, err
		}
		batch = append(batch, r)
	}
	return batch, rows.Err()
}

// convert returns the new content of the rows that change, by id.
func (m *migration) convert(c column, batch []row) map[string]string {
	convertText := m.matcher.convert
	if c.attempts {
		convertText = m.convertAttempts
	}
	changed := map[string]string{}
	// Most rows of a batch say the same few things.
	cache := map[string]string{}
	for _, r := range batch {
		converted, cached := cache[r.text]
		if !cached {
			converted = convertText(r.text)
			cache[r.text] = converted
		}
		if converted != r.text {
			changed[r.id] = converted
		}
	}
	return changed
}

// convertAttempts leaves a list that it cannot read as it is.
func (m *migration) convertAttempts(list string) string {
	var attempts []map[string]any
	if err := json.Unmarshal([]byte(list), &attempts); err != nil {
		return list
	}
	for _, attempt := range attempts {
		reason, _ := attempt["reason"].(map[string]any)
		if message, ok := reason["message"].(string); ok {
			reason["message"] = m.matcher.convert(message)
		}
	}
	return encode(attempts)
}

func (m *migration) write(ctx context.Context, c column, changed map[string]string) error {
	if len(changed) == 0 {
		return nil
	}
	value, pairs := "v.value", "json_each($1)"
	if m.postgres {
		pairs = "json_each_text($1::text::json)"
		if c.attempts {
			value += "::json"
		}
	}
	statement := fmt.Sprintf("UPDATE %s SET %s = %s FROM %s v WHERE %s.id = v.key", c.table, c.name, value, pairs, c.table)
	_, err := m.tx.ExecContext(ctx, statement, encode(changed))
	return err
}

func encode(value any) string {
	encoded, _ := json.Marshal(value) // it is given only strings, numbers, lists and maps
	return string(encoded)
}

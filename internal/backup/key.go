package backup

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"belfry/internal/db"
	"belfry/internal/secret"
)

// sealedColumns yields the table and name of each column that secret.Box has encrypted.
func sealedColumns() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, t := range tables() {
			for _, c := range t.Columns {
				if strings.HasSuffix(c.Name, "_sealed") && !yield(t.Name, c.Name) {
					return
				}
			}
		}
	}
}

type sealed struct {
	id    string
	value []byte
}

func readSealed(ctx context.Context, c db.Conn, table, column, afterID string, limit int) ([]sealed, error) {
	return db.Collect(ctx, c, func(s *sealed) []any { return []any{&s.id, &s.value} },
		fmt.Sprintf(`SELECT id, %[2]s FROM "%[1]s" WHERE length(%[2]s) > 0 AND id > $1 ORDER BY id LIMIT $2`, table, column), afterID, limit)
}

// CheckKey returns secret.ErrWrongKey if box cannot open a sample of the stored secrets.
func CheckKey(ctx context.Context, d *db.DB, box *secret.Box) error {
	for table, column := range sealedColumns() {
		rows, err := readSealed(ctx, d.Conn, table, column, "", 1)
		if len(rows) > 0 {
			_, err = box.Open(rows[0].value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Reseal encrypts every stored secret with another key, all or nothing, and returns how many there
// were. One that has the new key already is left, so that a rotation that broke off can be repeated.
func Reseal(ctx context.Context, d *db.DB, from, to *secret.Box) (int, error) {
	return db.Get(ctx, d, func(tx *db.Tx) (count int, err error) {
		for table, column := range sealedColumns() {
			n, err := resealColumn(ctx, tx, table, column, from, to)
			if err != nil {
				return 0, fmt.Errorf("%s.%s: %w", table, column, err)
			}
			count += n
		}
		return count, nil
	})
}

func resealColumn(ctx context.Context, tx *db.Tx, table, column string, from, to *secret.Box) (count int, err error) {
	const batch = 100
	for last := ""; ; {
		rows, err := readSealed(ctx, tx.Conn, table, column, last, batch)
		if err != nil || len(rows) == 0 {
			return count, err
		}
		for _, row := range rows {
			last, count = row.id, count+1
			if _, err := to.Open(row.value); err == nil {
				continue
			}
			plain, err := from.Open(row.value)
			if err == nil {
				_, err = tx.Exec(ctx, fmt.Sprintf(`UPDATE "%s" SET %s = $1 WHERE id = $2`, table, column), to.Seal(plain), row.id)
			}
			if err != nil {
				return 0, err
			}
		}
	}
}

package backup

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"belfry/internal/config/setting"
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

// keySetting holds a signature by the key that last opened the secrets.
const keySetting = "secret_key_check"

// RequireKey refuses a key that does not open the stored secrets. It looks at them only when the key is new to the database.
func RequireKey(ctx context.Context, d *db.DB, box *secret.Box) error {
	signature := box.Sign(keySetting, "")
	if known, err := setting.Get(ctx, d.Read, keySetting, ""); err != nil || known == signature {
		return err
	}
	if err := CheckKey(ctx, d, box); errors.Is(err, secret.ErrWrongKey) {
		return fmt.Errorf("%w; start with the installation's key or, if that is lost, run belfry rotate-key --lost", err)
	} else if err != nil {
		return err
	}
	return d.Tx(ctx, func(tx *db.Tx) error { return setting.Put(ctx, tx, keySetting, signature) })
}

// Resealing moves the stored secrets from one key to another.
type Resealing struct {
	From, To *secret.Box
	// EraseLost erases a secret that neither key opens, instead of giving up.
	EraseLost bool
	// Moved and Erased are set by Run.
	Moved, Erased int
}

// Run is all or nothing. A secret that has the new key already is left, so that a rotation that broke off can be repeated.
func (r *Resealing) Run(ctx context.Context, d *db.DB) error {
	return d.Tx(ctx, func(tx *db.Tx) error {
		r.Moved, r.Erased = 0, 0
		for table, column := range sealedColumns() {
			if err := r.column(ctx, tx, table, column); err != nil {
				return fmt.Errorf("%s.%s: %w", table, column, err)
			}
		}
		return setting.Put(ctx, tx, keySetting, r.To.Sign(keySetting, ""))
	})
}

func (r *Resealing) column(ctx context.Context, tx *db.Tx, table, column string) error {
	const batch = 100
	for last := ""; ; {
		rows, err := readSealed(ctx, tx.Conn, table, column, last, batch)
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, row := range rows {
			last = row.id
			if _, err := r.To.Open(row.value); err == nil {
				continue
			}
			plain, err := r.From.Open(row.value)
			switch {
			case err == nil:
				r.Moved++
			case r.EraseLost:
				r.Erased++
			default:
				return err
			}
			resealed := append([]byte{}, r.To.Seal(plain)...) // never NULL, which some columns refuse
			if _, err := tx.Exec(ctx, fmt.Sprintf(`UPDATE "%s" SET %s = $1 WHERE id = $2`, table, column), resealed, row.id); err != nil {
				return err
			}
		}
	}
}

package handler

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/target"
)

// Sweep deletes rows that have outlived their use.
type Sweep struct {
	// What names them, such as "Expired event keys".
	What string
	Run  func(ctx context.Context) (deleted int, err error)
}

// Maintenance sweeps, refreshes the planner's statistics and, on SQLite, checks the file for damage.
type Maintenance struct{ Sweeps []Sweep }

// Bind implements Handler.
func (Maintenance) Bind(raw json.RawMessage, _ target.Ref) (target.Ref, error) {
	_, err := decode[struct{}](raw, "no settings")
	return target.Ref{Config: json.RawMessage("{}")}, err
}

// Run implements Handler.
func (m Maintenance) Run(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	var done []string
	for _, sweep := range m.Sweeps {
		deleted, err := sweep.Run(access.System(ctx))
		if err != nil {
			return nil, maintenanceFailure(ctx, err)
		}
		done = append(done, fmt.Sprintf("%s deleted: %d", sweep.What, deleted))
	}
	tend := tendSQLite
	if a.DB.Postgres() {
		tend = tendPostgres
	}
	report, err := tend(ctx, a.DB)
	if err != nil {
		return nil, maintenanceFailure(ctx, err)
	}
	return &target.Result{Text: "Maintenance done\n\n- " + strings.Join(append(done, report), "\n- ")}, nil
}

func maintenanceFailure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return &target.Failure{Code: "maintenance_failed", Message: i18n.Say("Maintenance failed: %v", err), Transient: db.Unavailable(err)}
}

// tendSQLite does the long work on a reader, so that no tick waits for it.
func tendSQLite(ctx context.Context, d *db.DB) (string, error) {
	var verdict string
	if err := d.QueryRow(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return "", err
	}
	if verdict != "ok" {
		return "", i18n.Errorf("the database is damaged, so restore a backup: %s", verdict)
	}
	if err := d.Shrink(ctx); err != nil {
		return "", err
	}
	_, err := d.Writer().ExecContext(ctx, "PRAGMA optimize; PRAGMA wal_checkpoint(PASSIVE)")
	return "The database file is sound, and its statistics are fresh", err
}

func tendPostgres(ctx context.Context, d *db.DB) (string, error) {
	_, err := d.Writer().ExecContext(ctx, "VACUUM (ANALYZE, SKIP_LOCKED, TRUNCATE false) schedules, runs, steps, messages, river_job")
	return "The busiest tables are vacuumed, and their statistics are fresh", err
}

// Package account keeps people: users with their passwords, sessions and tokens, groups,
// organisation units and permissions.
package account

import (
	"context"
	"encoding/json"
	"slices"

	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/config/setting"
	"belfry/internal/db"
)

// Mailer queues a mail in Markdown, and reports false when there is no channel to send it through.
type Mailer func(ctx context.Context, tx *db.Tx, to, subject, markdown string) (bool, error)

// Service is safe for several goroutines.
type Service struct {
	DB *db.DB
	// PublicURL is the base of links.
	PublicURL string
	// Mail sends invitations and password resets; nil sends none.
	Mail Mailer

	throttle throttle
}

// peopleLock names the lock that changes to users, groups and units take.
const peopleLock = "people"

// administer runs a change that only an admin may make, with inTurn.
func administer[T any](ctx context.Context, s *Service, change func(tx *db.Tx) (T, error)) (T, error) {
	if _, err := access.Admin(ctx); err != nil {
		var none T
		return none, err
	}
	return inTurn(ctx, s, change)
}

// inTurn runs a change while no other change to people is under way. That way, checks across rows
// (the last admin, a cycle of units) hold on PostgreSQL too.
func inTurn[T any](ctx context.Context, s *Service, change func(tx *db.Tx) (T, error)) (T, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (none T, err error) {
		if err := tx.LockName(ctx, peopleLock); err != nil {
			return none, err
		}
		return change(tx)
	})
}

// DefaultPermissions returns the permissions of a user for whom nothing else is set.
func (s *Service) DefaultPermissions(ctx context.Context) (*api.Permissions, error) {
	if _, err := access.Admin(ctx); err != nil {
		return nil, err
	}
	defaults, err := access.Defaults(ctx, s.DB.Read)
	return &defaults, err
}

// SetDefaultPermissions changes those defaults that the input names.
func (s *Service) SetDefaultPermissions(ctx context.Context, in api.PermissionOverrides) (*api.Permissions, error) {
	return administer(ctx, s, func(tx *db.Tx) (*api.Permissions, error) {
		defaults, err := access.Defaults(ctx, tx.Client)
		if err != nil {
			return nil, err
		}
		defaults = access.Overlay(defaults, in)
		tx.Publish(access.Changed(""))
		return &defaults, setting.Put(ctx, tx, access.DefaultsKey, defaults)
	})
}

func encodePermissions(in *api.PermissionOverrides) json.RawMessage {
	encoded, _ := json.Marshal(in) // booleans and strings always encode
	return encoded
}

// maxIDs is the most users or groups that one input may name.
const maxIDs = 10_000

// existing returns ids without repeats, and refuses one that names no row of table.
func existing(ctx context.Context, tx *db.Tx, field, table string, ids ...string) ([]string, error) {
	if len(ids) > maxIDs {
		return nil, apperr.Limit(field, "has %d entries; the limit is %d", len(ids), maxIDs)
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	for i, id := range ids {
		ids[i] = db.Clean(id)
	}
	if len(ids) == 0 {
		return nil, nil
	}
	found, err := tx.Strings(ctx, `SELECT id FROM "`+table+`" WHERE `+tx.In("id", "$1"), tx.List(ids))
	if err != nil {
		return nil, err
	}
	slices.Sort(found)
	for _, id := range ids {
		if _, ok := slices.BinarySearch(found, id); !ok {
			return nil, apperr.Invalid(field, "%q does not exist", id)
		}
	}
	return ids, nil
}

// counts returns, for each of the ids, how many rows of table hold it in column.
func (s *Service) counts(ctx context.Context, table, column string, ids []string) (map[string]int, error) {
	type count struct {
		id string
		n  int
	}
	rows, err := db.Collect(ctx, s.DB.Conn, func(c *count) []any { return []any{&c.id, &c.n} },
		"SELECT "+column+", count(*) FROM "+table+" WHERE "+s.DB.In(column, "$1")+" GROUP BY "+column, s.DB.List(ids))
	counted := make(map[string]int, len(rows))
	for _, row := range rows {
		counted[row.id] = row.n
	}
	return counted, err
}

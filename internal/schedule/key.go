package schedule

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"entgo.io/ent/dialect/sql"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
)

// digestOf tells whether two inputs that came with the same key are the same.
func digestOf(in *api.CreateScheduleInput) string {
	if api.Or(in.Key, "") == "" {
		return ""
	}
	encoded, _ := json.Marshal(api.Plain(in)) // it was decoded from JSON
	return fmt.Sprintf("%.16x", sha256.Sum256(encoded))
}

// ByKey returns the viewer's own schedule with a key, or nil.
func (s *Service) ByKey(ctx context.Context, key string) (*ent.Schedule, error) {
	v, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	// The partial index needs its literal.
	keyed := func(q *sql.Selector) { q.Where(sql.ExprP(q.C(entschedule.FieldKey) + " <> ''")) }
	return db.OrNil(s.db.Read.Schedule.Query().Where(keyed, entschedule.OwnerID(v.ID), entschedule.Key(db.Clean(key))).Only(ctx))
}

// createOnce is create, but an input whose key is known gives the schedule that has it.
func (s *Service) createOnce(ctx context.Context, tx *db.Tx, origin Origin, numbered bool, inputs []*api.CreateScheduleInput) ([]*ent.Schedule, error) {
	if !slices.ContainsFunc(inputs, func(in *api.CreateScheduleInput) bool { return api.Or(in.Key, "") != "" }) {
		return s.create(ctx, tx, origin, numbered, inputs)
	}
	if err := tx.LockName(ctx, "keys of "+origin.OwnerID); err != nil {
		return nil, err
	}
	rows := make([]*ent.Schedule, len(inputs))
	for i, in := range inputs {
		row, err := s.keyed(ctx, tx, origin, in)
		if err != nil && numbered {
			err = apperr.Under(fmt.Sprintf("inputs.%d", i), err)
		}
		if err != nil {
			return nil, err
		}
		rows[i] = row
	}
	return rows, nil
}

func (s *Service) keyed(ctx context.Context, tx *db.Tx, origin Origin, in *api.CreateScheduleInput) (*ent.Schedule, error) {
	key := api.Or(in.Key, "")
	if err := apperr.Text("key", key, apperr.MaxName); err != nil {
		return nil, err
	}
	known, err := s.ByKey(tx.Context(ctx), key)
	switch {
	case err != nil:
		return nil, err
	case known == nil:
		made, err := s.CreateFor(ctx, tx, origin, in)
		if key != "" && ent.IsConstraintError(err) {
			err = apperr.Conflict("this API token is limited, and does not reach %s", key)
		}
		return made, err
	case known.KeyDigest != digestOf(in):
		return nil, apperr.Conflict("the schedule “%s” was already created with this key, from other content", known.Name)
	}
	return known, nil
}

// Package variable keeps the values and the secrets that templates read by name, and the OAuth connections among them.
//
// secrets.go says where a secret may go, and mention.go who may name a variable in a template.
package variable

import (
	"bytes"
	"context"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/oauth"
	"belfry/internal/private"
	"belfry/internal/secret"
)

const (
	maxValue = 32_000
	maxUses  = 100
)

// Service manages variables.
type Service struct {
	DB      *db.DB
	Box     *secret.Box
	SignIns *oauth.SignIns
}

// List returns those that the viewer may use, by name.
func (s *Service) List(ctx context.Context) ([]*ent.Variable, error) {
	return s.DB.Read.Variable.Query().Order(db.ByName).All(ctx)
}

// Editable narrows ids to those that the viewer may change.
func (s *Service) Editable(ctx context.Context, ids []string) ([]string, error) {
	return s.DB.Read.Variable.Query().Where(db.IDIn(ids)).IDs(access.Writable(ctx))
}

// Create makes a variable for the viewer.
func (s *Service) Create(ctx context.Context, in api.CreateVariableInput) (*ent.Variable, error) {
	viewer, err := access.Creator(ctx, ent.TypeSchedule)
	if err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Variable, error) {
		blank := &ent.Variable{OwnerID: viewer.ID, Secret: api.Or(in.Secret, false) || in.Oauth != nil}
		var edit api.UpdateVariableInput
		api.Copy(&edit, &in)
		create := tx.Variable.Create().SetOwnerID(viewer.ID).SetSecret(blank.Secret)
		if err := s.apply(ctx, tx, create.Mutation(), blank, edit); err != nil {
			return nil, err
		}
		saved, err := uniquelyNamed(create.Save(ctx))
		if err != nil {
			return nil, err
		}
		return saved, record(ctx, tx, blank, saved)
	})
}

// Update edits a variable.
func (s *Service) Update(ctx context.Context, id string, in api.UpdateVariableInput) (*ent.Variable, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Variable, error) {
		old, err := access.ForWrite(ctx, "variable", tx.Variable.Get, id)
		if err != nil {
			return nil, err
		}
		update := tx.Variable.UpdateOne(old)
		if err := s.apply(ctx, tx, update.Mutation(), old, in); err != nil {
			return nil, err
		}
		saved, err := uniquelyNamed(update.Save(ctx))
		if err != nil {
			return nil, err
		}
		// A sign-in does not outlast the client or the client secret that it was made with.
		before, _ := s.storedValue(old) // one that cannot be decrypted counts as changed
		given := api.Or(in.Value, "")
		if !bytes.Equal(saved.Oauth, old.Oauth) || given != "" && given != before {
			if err := oauth.Forget(ctx, tx, id); err != nil {
				return nil, err
			}
		}
		return saved, record(ctx, tx, old, saved)
	})
}

// record notes who changed a plain variable. Other people's schedules must approve the change before a private run reads it.
// The value is left out, since those people may not be allowed to see it.
func record(ctx context.Context, tx *db.Tx, old, saved *ent.Variable) error {
	if saved.Secret || saved.Name == old.Name && saved.Plain == old.Plain {
		return nil
	}
	return private.Record(ctx, tx, saved.ID, 0, []*private.Change{{Field: "value", After: new("…")}})
}

func uniquelyNamed(row *ent.Variable, err error) (*ent.Variable, error) {
	if ent.IsConstraintError(err) {
		err = apperr.Invalid("name", "another variable has this name; it may be someone else's")
	}
	return row, err
}

// Delete removes a variable.
func (s *Service) Delete(ctx context.Context, id string) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		if _, err := access.ForWrite(ctx, "variable", tx.Variable.Get, id); err != nil {
			return err
		}
		if err := oauth.Forget(ctx, tx, id); err != nil {
			return err
		}
		return tx.Variable.DeleteOneID(id).Exec(ctx)
	})
}

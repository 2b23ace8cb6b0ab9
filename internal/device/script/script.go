// Package script keeps scripts, their versions and their folders. Package device runs them.
package script

import (
	"context"
	"strings"

	"entgo.io/ent/dialect/sql"

	"belfry/ent"
	"belfry/ent/grant"
	entschedule "belfry/ent/schedule"
	entscript "belfry/ent/script"
	"belfry/ent/scriptversion"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/private"
	"belfry/internal/schedule"
	"belfry/internal/secret"
)

// Limits, in characters.
const (
	MaxSource      = 500_000
	maxDescription = 2000
)

// Service is the library of scripts.
type Service struct {
	DB  *db.DB
	Box *secret.Box
}

// List returns the scripts that the viewer may read, by name.
func (s *Service) List(ctx context.Context) ([]*ent.Script, error) {
	return s.DB.Read.Script.Query().Order(db.ByName, entscript.ByID()).All(ctx)
}

// Get returns nil for a script that the viewer cannot see.
func (s *Service) Get(ctx context.Context, id string) (*ent.Script, error) {
	row, err := s.DB.Read.Script.Get(ctx, id)
	return row, ent.MaskNotFound(err)
}

// Create stores a script as its version 1.
func (s *Service) Create(ctx context.Context, in api.CreateScriptInput) (*ent.Script, error) {
	viewer, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	if err := access.MayCreate(ctx, ent.TypeScript); err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Script, error) {
		create := tx.Script.Create().SetOwnerID(viewer.ID)
		err := s.apply(ctx, tx, create.Mutation(), &ent.Script{OwnerID: viewer.ID}, api.UpdateScriptInput{
			Name: &in.Name, Description: in.Description, FolderID: in.FolderID,
			SafeToRepeat: in.SafeToRepeat, Inputs: in.Inputs, Secrets: in.Secrets,
		})
		if err != nil {
			return nil, err
		}
		row, err := create.Save(ctx)
		if err != nil {
			return nil, err
		}
		return row, addVersion(ctx, tx, row.ID, row.Version, in.Interpreter, in.Source)
	})
}

// Update edits a script. Another source or interpreter becomes a new version.
func (s *Service) Update(ctx context.Context, id string, in api.UpdateScriptInput) (*ent.Script, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Script, error) {
		if err := tx.Lock(ctx, entscript.Table, id); err != nil {
			return nil, err
		}
		old, err := access.ForWrite(ctx, "script", tx.Script.Get, id)
		if err != nil {
			return nil, err
		}
		if api.Or(in.ExpectedVersion, old.Version) != old.Version {
			return nil, apperr.Conflict("someone has saved version %d of this script since you opened it", old.Version)
		}
		latest, err := Version(ctx, tx.Client, id, old.Version)
		if err != nil {
			return nil, err
		}
		update := tx.Script.UpdateOne(old)
		if err := s.apply(ctx, tx, update.Mutation(), old, in); err != nil {
			return nil, err
		}
		interpreter := api.Or(in.Interpreter, latest.Interpreter)
		source := api.Or(in.Source, latest.Source)
		if interpreter != latest.Interpreter || unixLines(source) != latest.Source {
			if err := addVersion(ctx, tx, id, old.Version+1, interpreter, source); err != nil {
				return nil, err
			}
			update.SetVersion(old.Version + 1)
			changes := private.Diff(
				private.Fields{"interpreter": latest.Interpreter, "source": latest.Source},
				private.Fields{"interpreter": interpreter, "source": unixLines(source)},
			)
			if err := private.Record(ctx, tx, id, old.Version+1, changes); err != nil {
				return nil, err
			}
		}
		saved, err := update.Save(ctx)
		if err != nil {
			return nil, err
		}
		return saved, private.Record(ctx, tx, id, 0, private.Diff(executed(old), executed(saved)))
	})
}

// executed returns the fields of a script that affect its runs, whichever version they use.
func executed(s *ent.Script) private.Fields {
	return private.Fields{"inputs": s.Inputs, "secrets": s.SecretNames}
}

// apply checks and sets everything but the source and the interpreter.
func (s *Service) apply(ctx context.Context, tx *db.Tx, m *ent.ScriptMutation, old *ent.Script, in api.UpdateScriptInput) error {
	name, err := apperr.Name("name", api.Or(in.Name, old.Name))
	if err != nil {
		return err
	}
	description := api.Or(in.Description, old.Description)
	if err := apperr.Text("description", description, maxDescription); err != nil {
		return err
	}
	m.SetName(name)
	m.SetDescription(description)
	m.SetSafeToRepeat(api.Or(in.SafeToRepeat, old.SafeToRepeat))

	if in.FolderID != nil && *in.FolderID != api.Or(old.FolderID, "") {
		if err := checkMove(ctx, tx, "folderId", old.OwnerID, *in.FolderID); err != nil {
			return err
		}
		if *in.FolderID == "" {
			m.ClearFolderID()
		} else {
			m.SetFolderID(*in.FolderID)
		}
	}
	return s.applyVariables(m, old, in.Inputs, in.Secrets)
}

func addVersion(ctx context.Context, tx *db.Tx, scriptID string, number int, interpreter scriptversion.Interpreter, source string) error {
	if strings.TrimSpace(source) == "" {
		return apperr.Invalid("source", "must not be empty")
	}
	if err := apperr.Text("source", source, MaxSource); err != nil {
		return err
	}
	return tx.ScriptVersion.Create().SetScriptID(scriptID).SetNumber(number).SetAuthorName(access.From(ctx).Name).
		SetInterpreter(interpreter).SetSource(unixLines(source)).Exec(access.System(ctx))
}

// unixLines undoes what a Windows editor adds, which a shell would take for part of a command.
func unixLines(source string) string {
	return strings.ReplaceAll(strings.TrimPrefix(source, "\uFEFF"), "\r\n", "\n")
}

// Delete removes a script. One that has started runs to its end.
func (s *Service) Delete(ctx context.Context, id string) (string, error) {
	return id, s.DB.Tx(ctx, func(tx *db.Tx) error {
		if _, err := access.ForWrite(ctx, "script", tx.Script.Get, id); err != nil {
			return err
		}
		if err := tx.Script.DeleteOneID(id).Exec(ctx); err != nil {
			return err
		}
		if _, err := tx.Grant.Delete().Where(grant.ResourceID(id)).Exec(access.System(ctx)); err != nil {
			return err
		}
		return schedule.TargetGone(ctx, tx, entschedule.TargetKindSCRIPT, id)
	})
}

// Version returns one version of a script.
func Version(ctx context.Context, c *ent.Client, scriptID string, number int) (*ent.ScriptVersion, error) {
	return c.ScriptVersion.Query().Where(scriptversion.ScriptID(scriptID), scriptversion.Number(number)).Only(ctx)
}

// Latest returns the latest version of a script that the caller holds. It is empty if the script was just deleted.
func (s *Service) Latest(ctx context.Context, row *ent.Script) (ent.ScriptVersion, error) {
	latest, err := loader.Row(ctx, "latest script version", row.ID, func(v *ent.ScriptVersion) string { return v.ScriptID },
		func(ctx context.Context, ids []string) ([]*ent.ScriptVersion, error) {
			return s.DB.Read.ScriptVersion.Query().Where(scriptversion.ScriptIDIn(ids...), func(q *sql.Selector) {
				q.Where(sql.ExprP("number = (SELECT version FROM scripts WHERE scripts.id = script_id)"))
			}).All(access.System(ctx))
		})
	return api.Or(latest, ent.ScriptVersion{Interpreter: scriptversion.InterpreterSH}), err
}

// Versions lists a script's versions, newest first.
func (s *Service) Versions(ctx context.Context, row *ent.Script, first, before *int) ([]*ent.ScriptVersion, error) {
	size, err := api.PageSize(first)
	if err != nil {
		return nil, err
	}
	return s.DB.Read.ScriptVersion.Query().
		Where(scriptversion.ScriptID(row.ID), scriptversion.NumberLT(api.Or(before, row.Version+1))).
		Order(scriptversion.ByNumber(sql.OrderDesc())).Limit(size).All(ctx)
}

// CanEdit reports whether the viewer may change a script.
func (s *Service) CanEdit(ctx context.Context, id string) (bool, error) {
	return loader.Has(ctx, "writable scripts", id, func(ctx context.Context, ids []string) ([]string, error) {
		return s.DB.Read.Script.Query().Where(entscript.IDIn(ids...)).IDs(access.Writable(ctx))
	})
}

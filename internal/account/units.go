package account

import (
	"context"
	"strings"

	"belfry/ent"
	"belfry/ent/orgunit"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
)

// Units returns all organisation units by name.
func (s *Service) Units(ctx context.Context) ([]*ent.OrgUnit, error) {
	return s.DB.Read.OrgUnit.Query().Order(db.ByName).All(ctx)
}

// UnitSize counts the users who are placed directly in a unit.
func (s *Service) UnitSize(ctx context.Context, id string) (int, error) {
	return loader.One(ctx, "account.unitSize", id, func(ctx context.Context, ids []string) (map[string]int, error) {
		return s.counts(ctx, user.Table, user.FieldOrgUnitID, ids)
	})
}

// CreateUnit adds an organisation unit, for an admin.
func (s *Service) CreateUnit(ctx context.Context, in api.CreateOrgUnitInput) (*ent.OrgUnit, error) {
	return administer(ctx, s, func(tx *db.Tx) (*ent.OrgUnit, error) {
		parent := api.Or(in.ParentID, "")
		name, err := fitUnit(ctx, tx, "", in.Name, parent)
		if err != nil {
			return nil, err
		}
		return tx.OrgUnit.Create().SetName(name).SetNillableParentID(api.NilIfZero(parent)).Save(ctx)
	})
}

// UpdateUnit renames or moves an organisation unit, for an admin.
func (s *Service) UpdateUnit(ctx context.Context, id string, in api.UpdateOrgUnitInput) (*ent.OrgUnit, error) {
	return administer(ctx, s, func(tx *db.Tx) (*ent.OrgUnit, error) {
		unit, err := access.ForWrite(ctx, "unit", tx.OrgUnit.Get, id)
		if err != nil {
			return nil, err
		}
		parent := api.Or(in.ParentID, api.Or(unit.ParentID, ""))
		name, err := fitUnit(ctx, tx, id, api.Or(in.Name, unit.Name), parent)
		if err != nil {
			return nil, err
		}
		tx.Publish(access.Changed(""))
		update := tx.OrgUnit.UpdateOne(unit).SetName(name)
		if parent == "" {
			return update.ClearParentID().Save(ctx)
		}
		return update.SetParentID(parent).Save(ctx)
	})
}

// fitUnit checks that the unit self may have this name under this parent, and returns the name as it is stored.
func fitUnit(ctx context.Context, tx *db.Tx, self, name, parent string) (string, error) {
	name, err := apperr.Name("name", name)
	if err != nil {
		return "", err
	}
	units, err := tx.OrgUnit.Query().All(ctx)
	if err != nil {
		return "", err
	}
	parents := make(map[string]string, len(units))
	for _, unit := range units {
		parents[unit.ID] = api.Or(unit.ParentID, "")
		if unit.ID != self && parents[unit.ID] == parent && strings.EqualFold(unit.Name, name) {
			return "", &apperr.Error{Code: apperr.CodeConflict, Field: "name", Message: i18n.Say("a unit with this name exists there already")}
		}
	}
	if _, ok := parents[parent]; !ok && parent != "" {
		return "", apperr.Invalid("parentId", "%q does not exist", parent)
	}
	for above := parent; above != ""; above = parents[above] {
		if above == self {
			return "", apperr.Invalid("parentId", "a unit cannot be moved under itself")
		}
	}
	return name, nil
}

// DeleteUnit removes a unit that has none below it, for an admin. Its users move up to its parent.
func (s *Service) DeleteUnit(ctx context.Context, id string) (string, error) {
	return administer(ctx, s, func(tx *db.Tx) (string, error) {
		unit, err := access.ForWrite(ctx, "unit", tx.OrgUnit.Get, id)
		if err != nil {
			return "", err
		}
		hasUnitsBelow, err := tx.OrgUnit.Query().Where(orgunit.ParentID(id)).Exist(ctx)
		if err != nil {
			return "", err
		}
		if hasUnitsBelow {
			return "", apperr.Conflict("“%s” has units below it; move or delete them first", unit.Name)
		}
		if _, err := tx.Exec(ctx, "UPDATE users SET org_unit_id = $1 WHERE org_unit_id = $2", unit.ParentID, id); err != nil {
			return "", err
		}
		if err := dropGrantsTo(ctx, tx, id); err != nil {
			return "", err
		}
		tx.Publish(access.Changed(""))
		return id, tx.OrgUnit.DeleteOne(unit).Exec(ctx)
	})
}

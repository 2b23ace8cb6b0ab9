// Package sharing lets things reach other people: by grants, by copies, and by a new owner.
package sharing

import (
	"context"
	"fmt"

	"belfry/ent"
	"belfry/ent/grant"
	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/run"
	"belfry/internal/schedule"
)

// maxRecipients is the most grants of one thing, and the most copies made at once.
const maxRecipients = 500

// Service is safe for several goroutines.
type Service struct {
	DB        *db.DB
	Schedules *schedule.Service
	Runs      *run.Service
}

// reach returns a thing with what the viewer may do to it, or nil when they may not know of it.
func reach(ctx context.Context, conn db.Conn, c *ent.Client, resourceID string) (*ownable.Resource, grant.Access, error) {
	r, err := ownable.Find(ctx, conn, resourceID)
	if err != nil || r == nil {
		return nil, grant.AccessNONE, err
	}
	level, err := r.Access(ctx, c)
	if err != nil || level == grant.AccessNONE {
		return nil, level, err
	}
	return r, level, nil
}

func grantsOf(ctx context.Context, c *ent.Client, resourceID string) ([]*ent.Grant, error) {
	return c.Grant.Query().Where(grant.ResourceID(resourceID)).Order(grant.ByID()).All(access.System(ctx))
}

// Sharing says who may reach a thing. It is nil when the viewer may not.
func (s *Service) Sharing(ctx context.Context, resourceID string) (*api.Sharing, error) {
	r, level, err := reach(ctx, s.DB.Conn, s.DB.Read, resourceID)
	if r == nil {
		return nil, err
	}
	sharing := &api.Sharing{ResourceID: r.ID, Access: level, CanManage: access.Manages(ctx, r.OwnerID)}
	sharing.Owner, err = s.DB.Read.User.Get(ctx, r.OwnerID)
	if ent.MaskNotFound(err) != nil {
		return nil, err
	}
	if !sharing.CanManage {
		return sharing, nil
	}
	sharing.Grants, err = grantsOf(ctx, s.DB.Read, r.ID)
	return sharing, err
}

// SetGrants replaces a thing's grants, for its owner or an admin. Of two grants to one principal the higher holds.
func (s *Service) SetGrants(ctx context.Context, resourceID string, inputs []*api.GrantInput) ([]*ent.Grant, error) {
	if len(inputs) > maxRecipients {
		return nil, apperr.Limit("grants", "a thing has at most %d grants; share with a group instead", maxRecipients)
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) ([]*ent.Grant, error) {
		r, _, err := reach(ctx, tx.Conn, tx.Client, resourceID)
		switch {
		case err != nil:
			return nil, err
		case r == nil:
			return nil, apperr.NotFound("the thing to share")
		case !access.Manages(ctx, r.OwnerID):
			return nil, apperr.Forbidden("only its owner or an admin may share this %s", i18n.Word(r.Noun))
		case r.OwnerID == "" && id.Prefix(r.ID) == schedulePrefix:
			return nil, apperr.Forbidden("a system schedule is for admins alone")
		}
		if err := tx.Lock(ctx, r.Table, r.ID); err != nil {
			return nil, err
		}
		creates, err := newGrants(ctx, tx, r.ID, inputs)
		if err != nil {
			return nil, err
		}
		readers, err := tx.Strings(ctx, "DELETE FROM grants WHERE resource_id = $1 RETURNING principal_id", r.ID)
		if err != nil {
			return nil, err
		}
		if id.Prefix(r.ID) == schedulePrefix {
			tx.Publish(schedule.LostTo(r.ID, readers...))
		}
		return tx.Grant.CreateBulk(creates...).Save(access.System(ctx))
	})
}

const schedulePrefix = "sch"

func newGrants(ctx context.Context, tx *db.Tx, resourceID string, inputs []*api.GrantInput) ([]*ent.GrantCreate, error) {
	named := make([]recipient, len(inputs))
	ids := make([]string, len(inputs))
	for i, in := range inputs {
		var err error
		named[i], err = recipientOf(in)
		if err != nil {
			return nil, apperr.Under(fmt.Sprint("grants.", i), err)
		}
		ids[i] = named[i].id
	}
	known, err := principalsByID(ctx, tx.Client, ids)
	if err != nil {
		return nil, err
	}
	var creates []*ent.GrantCreate
	byPrincipal := map[string]*ent.GrantCreate{}
	for i, to := range named {
		level := inputs[i].Access
		switch p, earlier := known[to.id], byPrincipal[to.id]; {
		case p == nil || p.Kind != to.kind:
			return nil, apperr.Invalid(fmt.Sprint("grants.", i, ".", to.field), "%q does not exist", to.id)
		case earlier != nil && level == grant.AccessWRITE:
			earlier.SetAccess(level)
		case earlier == nil && level != grant.AccessNONE:
			byPrincipal[to.id] = tx.Grant.Create().SetResourceID(resourceID).SetPrincipalID(to.id).SetAccess(level)
			creates = append(creates, byPrincipal[to.id])
		}
	}
	return creates, nil
}

// recipient is the one id that a GrantInput gives.
type recipient struct {
	id, field string
	kind      api.PrincipalKind
}

func recipientOf(in *api.GrantInput) (recipient, error) {
	var given []recipient
	add := func(id *string, field string, kind api.PrincipalKind) {
		if id != nil {
			given = append(given, recipient{db.Clean(*id), field, kind})
		}
	}
	add(in.UserID, "userId", api.PrincipalKindUser)
	add(in.GroupID, "groupId", api.PrincipalKindGroup)
	add(in.OrgUnitID, "orgUnitId", api.PrincipalKindOrgUnit)
	if len(given) != 1 {
		return recipient{}, apperr.Invalid("", "needs exactly one of userId, groupId and orgUnitId")
	}
	return given[0], nil
}

// Sweep deletes the grants of things that are gone, and returns how many. Ids are never used again, so until then they reach nothing.
func (s *Service) Sweep(ctx context.Context) (swept int, err error) {
	for _, kind := range ownable.Kinds {
		orphans, err := s.DB.Strings(ctx, `SELECT id FROM grants g WHERE substr(resource_id, 1, 3) = $1
			AND NOT EXISTS (SELECT 1 FROM "`+kind.Table+`" r WHERE r.id = g.resource_id) LIMIT 10000`, kind.Prefix)
		if err == nil && len(orphans) > 0 {
			err = s.DB.Tx(ctx, func(tx *db.Tx) error {
				_, err := tx.Exec(ctx, "DELETE FROM grants WHERE "+tx.In("id", "$1"), tx.List(orphans))
				return err
			})
		}
		if err != nil {
			return swept, err
		}
		swept += len(orphans)
	}
	return swept, nil
}

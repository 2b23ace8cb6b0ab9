package private

import (
	"context"
	"encoding/json"
	"time"

	"entgo.io/ent/dialect/sql"
	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/ent/consent"
	"belfry/ent/edit"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/schedule"
	"belfry/internal/target"
)

// maxStopped is the most schedules that Stopped names.
const maxStopped = 100

// Service shows and approves the edits that wait.
type Service struct {
	DB    *db.DB
	Kinds target.Kinds
}

type pendingEdit struct {
	*ent.Edit
	of *ownable.Resource
}

// unapproved returns the edits of a thing that a user neither made in person nor approved.
func unapproved(ctx context.Context, d *db.DB, userID string, of *ownable.Resource, version int) ([]pendingEdit, error) {
	ctx = access.System(ctx)
	foreign := edit.Or(edit.AuthorIDNEQ(userID), edit.TokenNameNEQ(""))
	q := d.Read.Edit.Query().Where(edit.ResourceID(of.ID), foreign, func(s *sql.Selector) {
		consents := sql.Table(consent.Table)
		s.Where(sql.NotExists(sql.Select().From(consents).Where(sql.And(
			sql.ColumnsEQ(consents.C(consent.FieldEditID), s.C(edit.FieldID)), sql.EQ(consents.C(consent.FieldUserID), userID)))))
	})
	if version > 0 {
		q.Where(edit.VersionLTE(version))
	}
	rows, err := q.Order(edit.ByID()).All(ctx)
	edits := make([]pendingEdit, len(rows))
	for i, row := range rows {
		edits[i] = pendingEdit{row, of}
	}
	return edits, err
}

// pinned is the script version that a schedule keeps to, or zero.
func pinned(s *ent.Schedule) int { return int(gjson.GetBytes(s.TargetConfig, "version").Int()) }

// Editor is the last person whose change to a schedule, or to what it runs, waits for approval; empty for none.
func Editor(ctx context.Context, d *db.DB, kinds target.Kinds, s *ent.Schedule) (string, error) {
	edits, err := waitingFor(ctx, d, kinds, s)
	if len(edits) == 0 {
		return s.SteeredBy, err
	}
	return edits[len(edits)-1].AuthorID, err
}

// OfSchedule returns the edits that wait for a schedule's owner, to that owner or an admin.
func (s *Service) OfSchedule(ctx context.Context, row *ent.Schedule) ([]*api.UnapprovedEdit, error) {
	if !access.Manages(ctx, row.OwnerID) {
		return nil, nil
	}
	edits, err := waitingFor(ctx, s.DB, s.Kinds, row)
	if err != nil {
		return nil, err
	}
	return s.show(ctx, edits)
}

// OfHolder returns the edits that keep a flow or a script from its secrets, to its owner or an admin.
func (s *Service) OfHolder(ctx context.Context, holderID string) ([]*api.UnapprovedEdit, error) {
	holder, err := ownable.Find(ctx, s.DB.Conn, holderID)
	if holder == nil || !access.Manages(ctx, holder.OwnerID) {
		return nil, err
	}
	if guarded, err := newReview(s.DB, s.Kinds).isGuarded(ctx, holderID); err != nil || !guarded {
		return nil, err
	}
	edits, err := unapproved(ctx, s.DB, holder.OwnerID, holder, 0)
	if err != nil {
		return nil, err
	}
	return s.show(ctx, edits)
}

func (s *Service) show(ctx context.Context, edits []pendingEdit) ([]*api.UnapprovedEdit, error) {
	shown := make([]*api.UnapprovedEdit, len(edits))
	for i, e := range edits {
		author, err := s.nameOf(ctx, e.AuthorID)
		if err != nil {
			return nil, err
		}
		shown[i] = &api.UnapprovedEdit{ID: e.ID, ResourceName: e.of.Name, AuthorName: author, TokenName: e.TokenName, CreatedAt: e.CreatedAt}
		if err := json.Unmarshal(e.Changes, &shown[i].Changes); err != nil {
			return nil, err
		}
	}
	return shown, nil
}

func (s *Service) nameOf(ctx context.Context, userID string) (string, error) {
	names, err := s.DB.Strings(ctx, "SELECT name FROM users WHERE id = $1", userID)
	if len(names) == 0 {
		return "A deleted user", err
	}
	return names[0], err
}

// Stopped names, to an editor of a thing, the schedules that use it and fail until an edit is approved.
func (s *Service) Stopped(ctx context.Context, resourceID string) ([]*api.StoppedSchedule, error) {
	thing, err := ownable.Find(ctx, s.DB.Conn, resourceID)
	if thing == nil {
		return nil, err
	}
	if may, err := thing.Readable(access.Writable(ctx), s.DB.Read); err != nil || !may {
		return nil, err
	}
	ctx = access.System(ctx)
	using := []string{resourceID}
	if thing.Table != entschedule.Table {
		using, err = schedule.Using(ctx, s.DB.Conn, s.DB.Read, s.Kinds, resourceID)
		if err != nil {
			return nil, err
		}
	}
	rows, err := s.DB.Read.Schedule.Query().Where(db.IDIn(using), entschedule.StateNEQ(entschedule.StateENDED)).
		Order(db.ByName).Limit(10 * maxStopped).All(ctx)
	if err != nil {
		return nil, err
	}
	review := newReview(s.DB, s.Kinds)
	var stopped []*api.StoppedSchedule
	for _, row := range rows {
		stops, err := s.stops(ctx, review, row)
		if err != nil {
			return nil, err
		}
		if !stops {
			continue
		}
		ownerName, err := s.nameOf(ctx, row.OwnerID)
		if err != nil {
			return nil, err
		}
		stopped = append(stopped, &api.StoppedSchedule{Name: row.Name, OwnerName: ownerName})
		if len(stopped) == maxStopped {
			break
		}
	}
	return stopped, nil
}

// stops reports whether a schedule's runs fail until an edit is approved.
func (s *Service) stops(ctx context.Context, review *review, row *ent.Schedule) (bool, error) {
	all, err := schedule.Uses(ctx, s.DB.Conn, s.DB.Read, s.Kinds, row)
	if err != nil {
		return false, err
	}
	found, err := review.standingOf(ctx, row, all)
	if err != nil {
		return false, err
	}
	if found.stopped() {
		return true, nil
	}
	if !found.steered && !found.partEdited {
		return false, nil
	}
	// Its runs may take in private data from earlier runs, such as a memory.
	return hasReadPrivate(ctx, s.DB.Read, row.ID)
}

// ApproveSchedule accepts, for its owner, what others changed in a schedule and in what it runs. lastEditID may be nil.
func (s *Service) ApproveSchedule(ctx context.Context, scheduleID string, version int, lastEditID *string) (*ent.Schedule, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Schedule, error) {
		if err := tx.Lock(ctx, entschedule.Table, scheduleID); err != nil {
			return nil, err
		}
		row, err := access.ForRead(ctx, "schedule", tx.Schedule.Get, scheduleID)
		switch {
		case err != nil:
			return nil, err
		case !access.Manages(ctx, row.OwnerID):
			return nil, apperr.Forbidden("only its owner or an admin may approve changes to this schedule")
		case row.Version != version:
			return nil, apperr.Conflict("this schedule was changed again: it is at version %d now", row.Version)
		}
		edits, err := waitingFor(tx.Context(ctx), s.DB, s.Kinds, row)
		if err != nil {
			return nil, err
		}
		if err := consentTo(ctx, tx, row.OwnerID, edits, lastEditID); err != nil {
			return nil, err
		}
		if err := schedule.SetSteeredBy(ctx, tx, row.ID, ""); err != nil {
			return nil, err
		}
		return tx.Schedule.Get(ctx, row.ID)
	})
}

// Approve accepts, for its owner, what others changed in a thing.
func (s *Service) Approve(ctx context.Context, resourceID, lastEditID string) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		thing, err := ownable.Find(ctx, tx.Conn, resourceID)
		if err != nil {
			return err
		}
		readable, err := ownable.Readable(ctx, tx.Client, db.Clean(resourceID))
		switch {
		case err != nil:
			return err
		case thing == nil || !readable:
			return apperr.NotFound("flow or script")
		case !access.Manages(ctx, thing.OwnerID):
			return apperr.Forbidden("only its owner or an admin may approve changes to this %s", i18n.Word(thing.Noun))
		}
		edits, err := unapproved(tx.Context(ctx), s.DB, thing.OwnerID, thing, 0)
		if err != nil {
			return err
		}
		return consentTo(ctx, tx, thing.OwnerID, edits, &lastEditID)
	})
}

func consentTo(ctx context.Context, tx *db.Tx, userID string, edits []pendingEdit, lastSeen *string) error {
	var rows db.Rows
	for _, e := range edits {
		if lastSeen != nil && e.ID > *lastSeen {
			return apperr.Conflict("the %s “%s” was changed again since you looked", i18n.Word(e.of.Noun), e.of.Name)
		}
		rows.Add(id.New("cns"), e.ID)
	}
	_, err := tx.Exec(ctx, "INSERT INTO consents (id, edit_id, user_id, created_at) SELECT v.*, $2, $3 FROM "+
		tx.Table("$1", "id text", "edit text")+" v WHERE true ON CONFLICT DO NOTHING", rows, userID, time.Now())
	return err
}

// Inherit is called when things get a new owner. Every edit that the old owner made or approved counts as approved by the new one.
func Inherit(ctx context.Context, tx *db.Tx, resourceIDs []string, fromID, toID string) error {
	ids, err := tx.Strings(ctx, "SELECT id FROM edits e WHERE "+tx.In("resource_id", "$1")+
		" AND (author_id = $2 AND token_name = '' OR EXISTS (SELECT 1 FROM consents c WHERE c.edit_id = e.id AND c.user_id = $2))", tx.List(resourceIDs), fromID)
	if err != nil {
		return err
	}
	edits := make([]pendingEdit, len(ids))
	for i, editID := range ids {
		edits[i].Edit = &ent.Edit{ID: editID}
	}
	return consentTo(ctx, tx, toID, edits, nil)
}

// Sweep deletes the edits of things that are gone, and returns their number.
func (s *Service) Sweep(ctx context.Context) (int, error) {
	query := "SELECT id FROM edits e WHERE true"
	for _, table := range []string{"schedules", "agents", "flows", "dashboards", "scripts", "variables"} {
		query += " AND NOT EXISTS (SELECT 1 FROM " + table + " WHERE id = e.resource_id)"
	}
	return s.DB.Purge(ctx, edit.Table, query)
}

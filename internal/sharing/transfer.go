package sharing

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belfry/ent"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/alert"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/private"
	"belfry/internal/schedule"
	"belfry/internal/schedule/event"
	"belfry/internal/target"
)

// Transfer gives what one user owns to another, for an admin: the things named, or with nil all.
// It refuses, and moves nothing, when a schedule would not run for the new owner.
func (s *Service) Transfer(ctx context.Context, fromID, toID string, only []string) (*api.Transfer, error) {
	if _, err := access.Admin(ctx); err != nil {
		return nil, err
	}
	if fromID == toID {
		return nil, apperr.Invalid("toUserId", "is the present owner")
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*api.Transfer, error) {
		if err := tx.LockName(ctx, "people"); err != nil {
			return nil, err
		}
		if _, err := party(ctx, tx, "fromUserId", fromID); err != nil {
			return nil, err
		}
		heir, err := party(ctx, tx, "toUserId", toID)
		if err != nil {
			return nil, err
		}
		if heir.Disabled {
			return nil, apperr.Invalid("toUserId", "%s", explain(&api.CopyProblem{User: heir, Obstacle: api.CopyObstacleDisabled}))
		}
		schedules, others, err := move(ctx, tx, fromID, toID, only)
		if err != nil {
			return nil, err
		}
		if err := private.Inherit(ctx, tx, slices.Concat(schedules, others), fromID, toID); err != nil {
			return nil, err
		}
		if err := s.settle(ctx, tx, fromID, heir, schedules); err != nil {
			return nil, err
		}
		done := &api.Transfer{Schedules: len(schedules), Others: len(others)}
		done.EndedWebhooks, err = event.EndHooksOfOthers(ctx, tx, schedules, heir.ID)
		if err != nil || only != nil {
			return done, err
		}
		routes, err := alert.HandOverRoutes(ctx, tx, fromID, toID)
		done.Others += routes
		return done, err
	})
}

var errOnlyPreview = errors.New("a preview is rolled back")

// PreviewTransfer is Transfer that changes nothing.
func (s *Service) PreviewTransfer(ctx context.Context, fromID, toID string, only []string) (*api.Transfer, error) {
	var preview *api.Transfer
	err := s.DB.Tx(ctx, func(tx *db.Tx) (err error) {
		preview, err = s.Transfer(tx.Context(ctx), fromID, toID, only)
		if err != nil {
			return err
		}
		return errOnlyPreview
	})
	if !errors.Is(err, errOnlyPreview) {
		return nil, err
	}
	return preview, nil
}

func party(ctx context.Context, tx *db.Tx, field, id string) (*ent.User, error) {
	u, err := tx.User.Query().Where(user.ID(db.Clean(id))).WithGroups().Only(ctx)
	if ent.IsNotFound(err) {
		return nil, apperr.Invalid(field, "%q is not a user", id)
	}
	return u, err
}

// move changes the owner, and returns the ids of what it moved.
func move(ctx context.Context, tx *db.Tx, fromID, toID string, only []string) (schedules, others []string, err error) {
	narrowed, args := "", []any{toID, fromID}
	if only != nil {
		narrowed, args = " AND "+tx.In("id", "$3"), append(args, tx.List(only))
	}
	if err := schedule.YieldKeys(ctx, tx, fromID, toID, only); err != nil {
		return nil, nil, err
	}
	moved := map[string]bool{}
	for _, kind := range ownable.Kinds {
		ids, err := tx.Strings(ctx, `UPDATE "`+kind.Table+`" SET owner_id = $1 WHERE owner_id = $2`+narrowed+" RETURNING id", args...)
		if err != nil {
			return nil, nil, err
		}
		for _, id := range ids {
			moved[id] = true
		}
		if kind.Prefix == schedulePrefix {
			schedules = ids
		} else {
			others = append(others, ids...)
		}
	}
	if i := slices.IndexFunc(only, func(id string) bool { return !moved[id] }); i >= 0 {
		return nil, nil, apperr.Invalid(fmt.Sprint("resourceIds.", i), "%q does not belong to this user", only[i])
	}
	return schedules, others, nil
}

// settle makes schedules that have changed hands run for their new owner.
func (s *Service) settle(ctx context.Context, tx *db.Tx, fromID string, heir *ent.User, ids []string) error {
	if err := schedule.Adopt(ctx, tx, ids, heir.ID); err != nil {
		return err
	}
	if err := s.mustRun(ctx, tx, heir, ids); err != nil {
		return err
	}
	if err := private.Bequeath(ctx, tx, s.Runs, ids, fromID, heir.ID); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, "UPDATE conversations SET owner_id = $2 WHERE "+tx.In("schedule_id", "$1"), tx.List(ids), heir.ID); err != nil {
		return err
	}
	stranded, err := tx.Strings(ctx, `SELECT id FROM schedules s WHERE `+tx.In("id", "$1")+` AND state = 'DEAD_LETTER' AND
		(SELECT reason_code FROM runs r WHERE r.schedule_id = s.id AND r.status = 'FAILED' ORDER BY r.scheduled_at DESC LIMIT 1) = $2`,
		tx.List(ids), target.OwnerUnavailable)
	if err != nil {
		return err
	}
	for _, id := range stranded {
		if _, err := s.Schedules.Resume(tx.Context(ctx), id); err != nil {
			return err
		}
	}
	for _, id := range ids {
		tx.Publish(schedule.LostTo(id, fromID))
	}
	return nil
}

// maxRefused is the most schedules that the refusal of a transfer names.
const maxRefused = 50

// mustRun refuses a transfer, and names all that keeps each schedule from running for heir.
// What would stop a schedule for anyone, such as a deleted target, does not count.
func (s *Service) mustRun(ctx context.Context, tx *db.Tx, heir *ent.User, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	viewers, err := access.ViewersOf(ctx, tx.Client, []*ent.User{heir})
	if err != nil {
		return err
	}
	if access.MaySchedule(viewers[heir.ID]) != nil {
		return apperr.Invalid("toUserId", "%s", explain(&api.CopyProblem{User: heir, Obstacle: api.CopyObstacleCannotSchedule}))
	}
	lacks, err := s.Schedules.LacksAfterTransfer(tx.Context(ctx), viewers[heir.ID], ids)
	if err != nil || len(lacks) == 0 {
		return err
	}
	var reasons []i18n.Text
	for _, lack := range lacks[:min(len(lacks), maxRefused)] {
		reasons = append(reasons, i18n.Say("“%s” would not run: %s", lack.ScheduleName, lack.Why))
	}
	if len(lacks) > maxRefused {
		reasons = append(reasons, i18n.Say("Further schedules that would not run: %d.", len(lacks)-maxRefused))
	}
	return apperr.Invalid("toUserId", "nothing was transferred. %s", i18n.Join(reasons, " "))
}

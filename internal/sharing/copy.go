package sharing

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belfry/ent"
	"belfry/ent/grant"
	"belfry/ent/notification"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/schedule"
)

// copying is a copy that its sender may make.
type copying struct {
	original *ent.Schedule
	// users are the recipients in the order given, each once.
	users    []*ent.User
	viewers  map[string]*access.Viewer
	problems []*api.CopyProblem
	// withSecrets passes on the original's direct URLs, and the secrets of its target.
	withSecrets bool
}

// unhindered are the recipients who have no problem so far.
func (c *copying) unhindered() []*ent.User {
	return slices.DeleteFunc(slices.Clone(c.users), func(u *ent.User) bool {
		return slices.ContainsFunc(c.problems, func(p *api.CopyProblem) bool { return p.User == u })
	})
}

// noteRefusal reports whether an error refuses to save a recipient's copy, and if so adds it to the problems.
func (c *copying) noteRefusal(u *ent.User, err error) bool {
	refusal := apperr.As(err)
	if refusal == nil {
		return false
	}
	why := i18n.Say("The copy cannot be saved (%s).", refusal.Text())
	c.problems = append(c.problems, &api.CopyProblem{User: u, Obstacle: api.CopyObstacleTargetUnreadable, Reason: &why})
	return true
}

// refusal names all the problems.
func (c *copying) refusal() error {
	reasons := make([]i18n.Text, len(c.problems))
	for i, p := range c.problems {
		reasons[i] = explain(p)
	}
	return apperr.Invalid("userIds", "nothing was copied: %s", i18n.Join(reasons, "; "))
}

func (s *Service) planCopy(ctx context.Context, scheduleID string, userIDs []string) (*copying, error) {
	c, checker := s.DB.Read, s.Schedules.Checker()
	if len(userIDs) > maxRecipients {
		return nil, apperr.Limit("userIds", "a schedule is copied to at most %d users at once", maxRecipients)
	}
	original, err := access.ForWrite(ctx, "schedule", c.Schedule.Get, scheduleID)
	if err != nil {
		return nil, err
	}
	if original.Source == entschedule.SourceSYSTEM {
		return nil, apperr.Conflict("a system schedule cannot be copied")
	}
	if err := access.MayCreate(ctx, ent.TypeSchedule); err != nil {
		return nil, err
	}
	found, err := c.User.Query().Where(db.IDIn(userIDs)).WithGroups().All(ctx)
	if err != nil {
		return nil, err
	}
	plan := &copying{original: original}
	plan.viewers, err = access.ViewersOf(ctx, c, found)
	if err != nil {
		return nil, err
	}
	for i, id := range userIDs {
		at := slices.IndexFunc(found, func(u *ent.User) bool { return u.ID == id })
		if at < 0 {
			return nil, apperr.Invalid(fmt.Sprint("userIds.", i), "%q is not a user", id)
		}
		u := found[at]
		if slices.Contains(plan.users, u) {
			continue
		}
		plan.users = append(plan.users, u)
		problem, err := problemFor(ctx, checker, u, plan.viewers[id], original)
		if err != nil {
			return nil, err
		}
		if problem != nil {
			plan.problems = append(plan.problems, problem)
		}
	}
	return plan, nil
}

// problemFor is what keeps a schedule from running for a user; nil when nothing does.
func problemFor(ctx context.Context, checker *schedule.Checker, u *ent.User, v *access.Viewer, original *ent.Schedule) (*api.CopyProblem, error) {
	switch {
	case u.Disabled:
		return &api.CopyProblem{User: u, Obstacle: api.CopyObstacleDisabled}, nil
	case access.MaySchedule(v) != nil:
		return &api.CopyProblem{User: u, Obstacle: api.CopyObstacleCannotSchedule}, nil
	}
	why, err := checker.LacksInCopy(ctx, v, original)
	if err != nil || why == "" {
		return nil, err
	}
	return &api.CopyProblem{User: u, Obstacle: api.CopyObstacleTargetUnreadable, Reason: &why}, nil
}

func explain(p *api.CopyProblem) i18n.Text {
	who := fmt.Sprint(p.User.Name, " (", p.User.Email, ")")
	switch p.Obstacle {
	case api.CopyObstacleDisabled:
		return i18n.Say("%s is disabled", who)
	case api.CopyObstacleCannotSchedule:
		return i18n.Say("%s does not have the permission to run schedules", who)
	}
	return i18n.Say("it would not run with %s as its owner: %s", who, *p.Reason)
}

// PreviewCopy names the recipients for whom a copy would not run, or could not be saved.
func (s *Service) PreviewCopy(ctx context.Context, scheduleID string, userIDs []string) (*api.CopyPreview, error) {
	plan, err := s.planCopy(ctx, scheduleID, userIDs)
	if err != nil {
		return nil, err
	}
	for _, u := range plan.unhindered() {
		if err := s.tryCopy(ctx, plan, u); err != nil {
			return nil, err
		}
	}
	direct, err := s.DB.Read.Notification.Query().Where(notification.ScheduleID(scheduleID), notification.ChannelIDIsNil()).Count(ctx)
	if len(plan.original.TargetSealed) > 0 {
		direct++
	}
	return &api.CopyPreview{Problems: plan.problems, DirectUrls: direct}, err
}

// tryCopy makes one copy and rolls it back. Each has a transaction of its own, so that a long list holds up no other write.
func (s *Service) tryCopy(ctx context.Context, plan *copying, u *ent.User) error {
	err := s.DB.Tx(ctx, func(tx *db.Tx) error {
		if _, err := s.copyTo(ctx, tx, plan, u); err != nil {
			return err
		}
		return errOnlyPreview
	})
	if errors.Is(err, errOnlyPreview) || plan.noteRefusal(u, err) {
		return nil
	}
	return err
}

// Copy gives each user a schedule of their own, or none of them one. The viewer must be able to
// edit the original and to create schedules; a recipient only to run them.
func (s *Service) Copy(ctx context.Context, scheduleID string, userIDs []string, withDirectURLs bool) ([]*ent.Schedule, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) ([]*ent.Schedule, error) {
		plan, err := s.planCopy(tx.Context(ctx), scheduleID, userIDs)
		if err != nil {
			return nil, err
		}
		if len(plan.problems) > 0 {
			return nil, plan.refusal()
		}
		if withDirectURLs && !access.Manages(ctx, plan.original.OwnerID) {
			return nil, apperr.Forbidden("a direct URL is a secret, so only the schedule's owner or an admin may pass it on")
		}
		plan.withSecrets = withDirectURLs
		copies := make([]*ent.Schedule, len(plan.users))
		for i, u := range plan.users {
			copies[i], err = s.copyTo(ctx, tx, plan, u)
			if plan.noteRefusal(u, err) {
				return nil, plan.refusal()
			}
			if err != nil {
				return nil, err
			}
		}
		return copies, nil
	})
}

// copyTo creates one copy with its recipient's rights to the target, and its sender's right to create.
func (s *Service) copyTo(ctx context.Context, tx *db.Tx, plan *copying, u *ent.User) (*ent.Schedule, error) {
	in, err := s.Schedules.Definition(ctx, tx.Client, plan.original)
	if err != nil {
		return nil, err
	}
	if !plan.withSecrets {
		in.Notifications = slices.DeleteFunc(in.Notifications, func(n *api.NotificationInput) bool { return n.ChannelID == nil })
	}
	owner, err := tx.User.Get(ctx, plan.original.OwnerID)
	if err != nil {
		return nil, err
	}
	origin := schedule.Origin{
		OwnerID: u.ID, CopyOf: plan.original, CopiedFromOwner: owner.Name, WithSecrets: plan.withSecrets, SteeredBy: plan.original.SteeredBy,
	}
	// Someone else wrote this prompt, so it gets no secret and none of the recipient's private sources until they approve it.
	if !access.SpeaksFor(ctx, u.ID) {
		origin.SteeredBy = access.From(ctx).ID
	}
	creator := *plan.viewers[u.ID]
	creator.Permissions.Schedules = grant.AccessWRITE
	created, err := s.Schedules.CreateFor(access.As(ctx, &creator), tx, origin, in)
	if err != nil {
		return nil, err
	}
	return schedule.Credit(ctx, tx, created, access.From(ctx).ID)
}

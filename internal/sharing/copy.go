package sharing

import (
	"context"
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

// PreviewCopy names the recipients for whom a copy would not run.
func (s *Service) PreviewCopy(ctx context.Context, scheduleID string, userIDs []string) (*api.CopyPreview, error) {
	plan, err := s.planCopy(ctx, scheduleID, userIDs)
	if err != nil {
		return nil, err
	}
	direct, err := s.DB.Read.Notification.Query().Where(notification.ScheduleID(scheduleID), notification.ChannelIDIsNil()).Count(ctx)
	if len(plan.original.TargetSealed) > 0 {
		direct++
	}
	return &api.CopyPreview{Problems: plan.problems, DirectUrls: direct}, err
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
			reasons := make([]i18n.Text, len(plan.problems))
			for i, p := range plan.problems {
				reasons[i] = explain(p)
			}
			return nil, apperr.Invalid("userIds", "nothing was copied: %s", i18n.Join(reasons, "; "))
		}
		if withDirectURLs && !access.Manages(ctx, plan.original.OwnerID) {
			return nil, apperr.Forbidden("a direct URL is a secret, so only the schedule's owner or an admin may pass it on")
		}
		in, err := s.Schedules.Definition(ctx, tx.Client, plan.original)
		if err != nil {
			return nil, err
		}
		if !withDirectURLs {
			in.Notifications = slices.DeleteFunc(in.Notifications, func(n *api.NotificationInput) bool { return n.ChannelID == nil })
		}
		owner, err := tx.User.Get(ctx, plan.original.OwnerID)
		if err != nil {
			return nil, err
		}
		copies := make([]*ent.Schedule, len(plan.users))
		for i, u := range plan.users {
			origin := schedule.Origin{
				OwnerID: u.ID, CopyOf: plan.original, CopiedFromOwner: owner.Name, WithSecrets: withDirectURLs, SteeredBy: plan.original.SteeredBy,
			}
			// Someone else wrote this prompt, so it gets no secret and none of the recipient's private sources until they approve it.
			if !access.SpeaksFor(ctx, u.ID) {
				origin.SteeredBy = access.From(ctx).ID
			}
			copies[i], err = s.copyTo(ctx, tx, plan.viewers[u.ID], origin, in)
			if err != nil {
				return nil, err
			}
		}
		return copies, nil
	})
}

// copyTo creates one copy with its recipient's rights to the target, and its sender's right to create.
func (s *Service) copyTo(ctx context.Context, tx *db.Tx, recipient *access.Viewer, origin schedule.Origin, in *api.CreateScheduleInput) (*ent.Schedule, error) {
	creator := *recipient
	creator.Permissions.Schedules = grant.AccessWRITE
	created, err := s.Schedules.CreateFor(access.As(ctx, &creator), tx, origin, in)
	if refusal := apperr.As(err); refusal != nil {
		return nil, apperr.Invalid("userIds", "nothing was copied: the copy for %s (%s) is refused at %v", recipient.Name, recipient.Email, refusal)
	} else if err != nil {
		return nil, err
	}
	return schedule.Credit(ctx, tx, created, access.From(ctx).ID)
}

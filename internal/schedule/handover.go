package schedule

import (
	"context"
	"time"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/access/ownable"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/target/uses"
)

// Lack is what keeps one schedule from running for someone.
type Lack struct {
	ScheduleName string
	Why          i18n.Text
}

// LacksAfterTransfer lists what keeps each of the schedules from running for their heir. ctx carries the transaction that has moved them.
// The things that its viewer may read are named. What stopped a schedule before the transfer is left out.
func (s *Service) LacksAfterTransfer(ctx context.Context, heir *access.Viewer, scheduleIDs []string) ([]Lack, error) {
	moved := withIDs(s.db.Conn, scheduleIDs)
	stoppedBefore, err := s.Checker().stoppedAtGates(db.Committed(ctx), moved)
	if err != nil {
		return nil, err
	}
	c := s.Checker()
	inquiry := uses.Inquiry{Owner: heir, Reader: access.From(ctx), OnlyRights: true, NewOwner: true}
	var lacks []Lack
	err = scan(ctx, c.conn, c.kinds, moved, func(row *ent.Schedule, list uses.List) error {
		why, err := c.survey.Obstacles(ctx, list, inquiry)
		if err != nil {
			return err
		}
		stopped, err := c.atGates(ctx, row, list)
		if err != nil {
			return err
		}
		if stopped != "" && !stoppedBefore[row.ID] {
			why = sentences(why, i18n.Say("It needs a secret or a private source, and %s has not approved the changes to what it runs. Transfer that too.", heir.Name))
		}
		if why != "" {
			lacks = append(lacks, Lack{ScheduleName: row.Name, Why: why})
		}
		return nil
	})
	return lacks, err
}

// stoppedAtGates tells, by id, which of the selected schedules a gate stops.
func (c *Checker) stoppedAtGates(ctx context.Context, only []selection) (map[string]bool, error) {
	stopped := map[string]bool{}
	err := scan(ctx, c.conn, c.kinds, only, func(row *ent.Schedule, list uses.List) error {
		why, err := c.atGates(ctx, row, list)
		stopped[row.ID] = why != ""
		return err
	})
	return stopped, err
}

// LacksInCopy says what would keep a copy of a schedule from running for its recipient, once they have approved the copy itself.
// The things that the context's viewer may read are named.
func (c *Checker) LacksInCopy(ctx context.Context, recipient *access.Viewer, original *ent.Schedule) (i18n.Text, error) {
	copied := *original
	copied.OwnerID = recipient.ID
	copied.CreatedAt = time.Now()
	copied.SteeredBy = ""
	notified, err := notificationUses(ctx, c.conn, []string{original.ID})
	if err != nil {
		return "", err
	}
	list := append(declared(c.kinds, &copied), notified[original.ID]...)
	why, err := c.survey.Obstacles(ctx, list, uses.Inquiry{Owner: recipient, Reader: access.From(ctx), ForCopy: true, NewOwner: true})
	if err != nil {
		return "", err
	}
	stopped, err := c.atGates(ctx, &copied, list)
	return sentences(why, stopped), err
}

// explainTarget says what the viewer lacks for a duplicate whose target was refused. If they lack nothing, it returns the refusal.
func (s *Service) explainTarget(ctx context.Context, original *ent.Schedule, refusal error) error {
	viewer := access.From(ctx)
	// Whoever may read a schedule sees the name of its target.
	thing, err := ownable.Find(ctx, s.db.Conn, original.TargetID)
	if err != nil {
		return err
	}
	readable, err := ownable.Readable(ctx, s.db.Read, original.TargetID)
	if err != nil {
		return err
	}
	if thing != nil && !readable {
		return apperr.Invalid("id", "cannot be duplicated: %s", uses.NotShared(thing, viewer))
	}
	why, err := s.Checker().LacksInCopy(ctx, viewer, original)
	if err != nil {
		return err
	}
	if why == "" {
		return refusal
	}
	return apperr.Invalid("id", "cannot be duplicated: %s", why)
}

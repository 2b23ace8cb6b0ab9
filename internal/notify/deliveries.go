package notify

import (
	"context"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/delivery"
	"belfry/ent/notification"
	"belfry/internal/access"
	"belfry/internal/alert"
	"belfry/internal/api/loader"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/db/live"
	"belfry/internal/i18n"
	"belfry/internal/report/audience"
	"belfry/internal/run"
)

// Deliveries returns a run's deliveries, in the order of its notifications.
func (s *Service) Deliveries(ctx context.Context, runID string) ([]*ent.Delivery, error) {
	return loader.Many(ctx, "deliveries", runID, func(d *ent.Delivery) string { return d.RunID },
		func(ctx context.Context, ids []string) ([]*ent.Delivery, error) {
			return s.DB.Read.Delivery.Query().Where(delivery.RunIDIn(ids...)).Order(delivery.ByID()).All(ctx)
		})
}

// Resend queues an ended delivery again. It goes where its notification and its row of the audience now point, so that
// a mistyped address can be mended first. Of a failed one, the parts that arrived are left out.
func (s *Service) Resend(ctx context.Context, id string) (*ent.Delivery, error) {
	if _, err := access.User(ctx); err != nil {
		return nil, err
	}
	// The audience's query may be slow, so it runs before the transaction.
	_, r, schedule, err := resendable(ctx, s.DB.Read, id)
	if err != nil {
		return nil, err
	}
	if err := s.Audiences.Readdress(ctx, schedule, r); err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Delivery, error) {
		if err := tx.Lock(ctx, delivery.Table, id); err != nil {
			return nil, err
		}
		d, r, schedule, err := resendable(ctx, tx.Client, id)
		if err != nil {
			return nil, err
		}
		ctx := access.System(ctx)
		now := time.Now()
		update := tx.Delivery.UpdateOne(d).SetStatus(delivery.StatusPENDING).SetReasonCode("").SetFailures(0).AddTurn(1).
			SetQueuedAt(now).SetDueAt(now).ClearFinishedAt().ClearError().
			SetLine("").SetPlace(delivery.PlaceFRONT) // it is out of order on purpose
		whole := d.Status != delivery.StatusFAILED
		n, err := tx.Notification.Query().Where(notification.ID(d.NotificationID)).WithChannel().Only(ctx)
		if ent.IsNotFound(err) {
			return nil, apperr.Conflict("its notification has been removed from the schedule")
		} else if err != nil {
			return nil, err
		}
		to, err := s.recipientsOf(tx.Context(ctx), tx.Client, schedule, r, n)
		if err != nil {
			return nil, err
		}
		if err := noteIncident(ctx, tx, n, r, false); err != nil {
			return nil, err
		}
		address(update.Mutation(), n, to)
		whole = whole || !s.sameDestination(n, d)
		if whole {
			update.SetSentParts([]string{}).ClearContentSealed().AddResends(1)
		}
		d, err = update.Save(ctx)
		if err != nil {
			return nil, err
		}
		tx.Publish(live.Change{Topic: live.TopicRun, ID: r.ID, Parent: r.ScheduleID})
		if err := s.enqueue(ctx, tx, d); err != nil {
			return nil, err
		}
		if err := audience.Review(ctx, tx, r.ParentID); err != nil {
			return nil, err
		}
		return d, settleHold(ctx, tx, r.ID)
	})
}

// resendable returns a delivery that the viewer may resend, with its run and its schedule.
func resendable(ctx context.Context, c *ent.Client, id string) (*ent.Delivery, *ent.Run, *ent.Schedule, error) {
	d, err := access.ForWrite(ctx, "delivery", c.Delivery.Get, id)
	if err != nil {
		return nil, nil, nil, err
	}
	system := access.System(ctx)
	r, err := access.ForRead(system, "delivery", c.Run.Get, d.RunID)
	if err != nil {
		return nil, nil, nil, err
	}
	schedule, err := c.Schedule.Get(system, r.ScheduleID)
	switch {
	case err != nil:
		return nil, nil, nil, err
	case r.Private && !access.Manages(ctx, schedule.OwnerID):
		return nil, nil, nil, apperr.Forbidden("this run read private data, so only its owner may resend it")
	case d.Status == delivery.StatusPENDING:
		return nil, nil, nil, apperr.Conflict("the delivery is still on its way")
	}
	return d, r, schedule, nil
}

// Drop decides that a message is not sent: one that is held, or one that has failed and holds up those after it.
func (s *Service) Drop(ctx context.Context, id string) (*ent.Delivery, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Delivery, error) {
		d, err := access.ForWrite(ctx, "delivery", tx.Delivery.Get, id)
		if err != nil {
			return nil, err
		}
		ctx := access.System(ctx)
		droppable := delivery.Or(delivery.ReasonCode(run.ReasonHeld), delivery.And(delivery.StatusEQ(delivery.StatusPENDING), delivery.ErrorNotNil()))
		d, err = tx.Delivery.UpdateOne(d).Where(droppable).
			SetStatus(delivery.StatusSUPPRESSED).SetReasonCode(run.ReasonDropped).ClearDueAt().SetFinishedAt(time.Now()).Save(ctx)
		if ent.IsNotFound(err) {
			return nil, apperr.Conflict("this message is neither held nor waiting to be tried again")
		} else if err != nil {
			return nil, err
		}
		if err := s.releaseAside(ctx, tx, d); err != nil {
			return nil, err
		}
		if err := s.moveUp(ctx, tx, d.Line); err != nil {
			return nil, err
		}
		return d, settleHold(ctx, tx, d.RunID)
	})
}

// settleHold closes a run's alert once none of its messages is held, and has it say what became of them.
func settleHold(ctx context.Context, tx *db.Tx, runID string) error {
	if held, err := tx.Delivery.Query().Where(delivery.RunID(runID), delivery.ReasonCode(run.ReasonHeld)).Exist(ctx); err != nil || held {
		return err
	}
	ofRun := tx.Delivery.Query().Where(delivery.RunID(runID))
	sent, err := ofRun.Clone().Where(delivery.StatusNEQ(delivery.StatusSUPPRESSED)).Exist(ctx)
	if err != nil {
		return err
	}
	dropped, err := ofRun.Where(delivery.ReasonCode(run.ReasonDropped)).Exist(ctx)
	if err != nil {
		return err
	}
	outcome := i18n.Say("Dropped, and not sent")
	if sent && dropped {
		outcome = i18n.Say("Sent to some channels, and dropped for others")
	} else if sent {
		outcome = i18n.Say("Sent anyway")
	}
	return alert.Conclude(ctx, tx, heldKey(runID), outcome)
}

// Undelivered counts a run's deliveries that were given up.
func (s *Service) Undelivered(ctx context.Context, runID string) (int, error) {
	return loader.One(ctx, "undelivered", runID, func(ctx context.Context, ids []string) (map[string]int, error) {
		failed, err := s.DB.Strings(ctx, "SELECT run_id FROM deliveries WHERE "+s.DB.In("run_id", "$1")+" AND status = 'FAILED'", s.DB.List(ids))
		return lo.CountValues(failed), err
	})
}

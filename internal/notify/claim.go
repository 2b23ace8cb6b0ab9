package notify

import (
	"context"
	"encoding/json"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/internal/alert"
	"belfry/internal/channel"
	"belfry/internal/db"
	"belfry/internal/report"
	"belfry/internal/run"
)

// parcel is a claimed delivery with what its attempt needs. For Belfry's own mail it has nothing else.
type parcel struct {
	*ent.Delivery
	// notification is nil once it has been removed.
	notification *ent.Notification
	report       *report.Report

	// Until workerFreeUntil, the worker that has sent it takes the next of its line too. next is that one's job.
	workerFreeUntil time.Time
	next            *Job
}

// turn is one job's share of a write that several jobs make together. Afterwards, held says whether the job
// still owned its delivery.
type turn struct {
	Job
	parcel *parcel
	due    time.Time
	held   bool
}

// updateHeld changes the deliveries that their jobs still own. Each of rows has a delivery's id, the job's turn,
// and a value for each of the columns in more. In set, $2 is the present time.
func updateHeld(ctx context.Context, tx *db.Tx, turns []*turn, set string, rows db.Rows, more ...string) error {
	changed, err := db.Collect(ctx, tx.Conn, func(j *Job) []any { return []any{&j.DeliveryID, &j.Turn} },
		"UPDATE deliveries SET "+set+" FROM "+tx.Table("$1", append([]string{"delivery text", "job bigint"}, more...)...)+
			" v WHERE deliveries.id = v.delivery AND turn = v.job AND status = 'PENDING' RETURNING id, turn", rows, time.Now())
	held := lo.Keyify(changed)
	for _, t := range turns {
		_, t.held = held[Job{DeliveryID: t.DeliveryID, Turn: t.Turn}]
	}
	return err
}

// touch tells Rescue when the job will next be heard of.
func (s *Service) touch(ctx context.Context, job Job, at time.Time) error {
	mine := &turn{Job: job, due: at}
	err := db.Commit(ctx, s.DB, "deliveries put off", mine, func(ctx context.Context, tx *db.Tx, turns []*turn) error {
		var rows db.Rows
		for _, t := range turns {
			rows.Add(t.DeliveryID, t.Turn, t.due)
		}
		return updateHeld(ctx, tx, turns, "due_at = CASE WHEN v.due > $2 THEN v.due ELSE $2 END", rows, "due timestamptz")
	})
	if err == nil && !mine.held {
		return errTurnOver
	}
	return err
}

// claim counts the attempt as failed until it is recorded, so that one which kills its process is not repeated for ever.
func (s *Service) claim(ctx context.Context, job Job) (*parcel, error) {
	mine := &turn{Job: job}
	err := db.Commit(ctx, s.DB, "delivery claims", mine, func(ctx context.Context, tx *db.Tx, turns []*turn) error {
		var rows db.Rows
		for _, t := range turns {
			rows.Add(t.DeliveryID, t.Turn)
		}
		return updateHeld(ctx, tx, turns, "attempts = attempts + 1, failures = failures + 1, due_at = $2", rows)
	})
	if err != nil {
		return nil, err
	}
	if !mine.held {
		return nil, errTurnOver
	}
	p, err := db.Each(ctx, s.DB, "parcels", job.DeliveryID, s.parcels)
	if err != nil {
		return nil, err
	}
	if p == nil {
		return nil, errTurnOver
	}
	if p.ReasonCode == reasonQuietHours {
		p.Delivery, err = db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Delivery, error) {
			d, err := tx.Delivery.UpdateOneID(p.ID).Where(job.held()).SetDueAt(time.Now()).Save(ctx)
			if err != nil {
				return nil, err
			}
			return s.digest(tx.Context(ctx), tx, d)
		})
	}
	return p, err
}

func (s *Service) parcels(ctx context.Context, ids []string) (map[string]*parcel, error) {
	c := s.DB.Read
	deliveries, err := c.Delivery.Query().Where(db.IDIn(ids)).All(ctx)
	if err != nil {
		return nil, err
	}
	notificationIDs := run.Distinct(deliveries, func(d *ent.Delivery) string { return d.NotificationID })
	notifications, err := c.Notification.Query().Where(db.IDIn(notificationIDs)).All(ctx)
	if err != nil {
		return nil, err
	}
	runs, err := c.Run.Query().Where(db.IDIn(run.Distinct(deliveries, func(d *ent.Delivery) string { return d.RunID }))).All(ctx)
	if err != nil {
		return nil, err
	}
	reports, err := s.reportsOf(ctx, runs...)
	byID := lo.KeyBy(notifications, func(n *ent.Notification) string { return n.ID })
	parcels := make(map[string]*parcel, len(deliveries))
	for _, d := range deliveries {
		if d.RunID == "" || reports[d.RunID] != nil {
			parcels[d.ID] = &parcel{Delivery: d, notification: byID[d.NotificationID], report: reports[d.RunID]}
		}
	}
	return parcels, err
}

// recordSent stores that every part of a delivery has arrived.
func (s *Service) recordSent(ctx context.Context, job Job, p *parcel) error {
	return db.Commit(ctx, s.DB, "deliveries sent", &turn{Job: job, parcel: p}, func(ctx context.Context, tx *db.Tx, turns []*turn) error {
		var rows db.Rows
		for _, t := range turns {
			rows.Add(t.DeliveryID, t.Turn, t.parcel.Parts, json.RawMessage(channel.JSON(t.parcel.SentParts)))
		}
		const set = "status = 'SENT', error = NULL, due_at = NULL, content_sealed = NULL, finished_at = $2, " +
			"parts = v.total, sent_parts = v.sent"
		err := updateHeld(ctx, tx, turns, set, rows, "total bigint", "sent jsonb")
		if err != nil {
			return err
		}
		var keys []string
		var sent []*parcel
		turns = lo.Filter(turns, func(t *turn, _ int) bool { return t.held })
		for _, t := range turns {
			if r := t.parcel.report; r != nil {
				tx.Publish(run.Changed(r.Run))
			}
			keys = append(keys, t.parcel.failureKeys()...)
			sent = append(sent, t.parcel)
		}
		if err := alert.Recover(ctx, tx, keys...); err != nil {
			return err
		}
		if err := s.handOn(ctx, tx, sent); err != nil {
			return err
		}
		for _, channelID := range run.Distinct(turns, func(t *turn) string { return t.parcel.ChannelID }) {
			if err := noteUse(ctx, tx, channelID, ""); err != nil {
				return err
			}
		}
		return nil
	})
}

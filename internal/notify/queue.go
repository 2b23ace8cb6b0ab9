package notify

import (
	"context"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"belfry/ent"
	entchannel "belfry/ent/channel"
	"belfry/ent/delivery"
	"belfry/internal/access"
	"belfry/internal/channel"
	"belfry/internal/db"
	"belfry/internal/tmpl"
)

const (
	// Queue is the River queue of deliveries.
	Queue = "deliveries"
	// orphanAfter is how long a delivery may be overdue before its job is taken for dead.
	// A live attempt moves due_at on every heartbeat.
	orphanAfter = 20 * time.Second
	heartbeat   = 5 * time.Second
	// holdFor is how long an attempt goes on after its last heartbeat that was stored.
	holdFor = orphanAfter - 2*time.Second
	// ownMailRetention is how long the record of a mail of Belfry's own is kept.
	ownMailRetention = 7 * 24 * time.Hour
	batchSize        = 500
	maxMailSubject   = 200
)

// Job is the River job of one delivery.
type Job struct {
	DeliveryID string `json:"delivery"`
	Turn       int    `json:"turn"`
	// Lane and Form name the destination and its kind, so that a busy one costs no query.
	Lane string          `json:"lane"`
	Form entchannel.Kind `json:"form"`
}

// Kind implements river.JobArgs.
func (Job) Kind() string { return "delivery" }

// enqueue adds the jobs of those deliveries that are pending.
func (s *Service) enqueue(ctx context.Context, tx *db.Tx, deliveries ...*ent.Delivery) error {
	var jobs []river.InsertManyParams
	for _, d := range deliveries {
		if d.Status != delivery.StatusPENDING || d.Place == delivery.PlaceBEHIND {
			continue
		}
		jobs = append(jobs, s.jobOf(d).at(*d.DueAt))
	}
	_, err := tx.EnqueueMany(ctx, jobs)
	return err
}

func (s *Service) jobOf(d *ent.Delivery) Job {
	return Job{DeliveryID: d.ID, Turn: d.Turn, Lane: s.laneName(d.ChannelID, d.URLSealed), Form: entchannel.Kind(d.Kind)}
}

func (j Job) at(due time.Time) river.InsertManyParams {
	return river.InsertManyParams{Args: j, InsertOpts: &river.InsertOpts{Queue: Queue, ScheduledAt: due}}
}

// laneName names a destination, which is a channel or else a direct address.
func (s *Service) laneName(channelID string, urlSealed []byte) string {
	if channelID != "" {
		return channelID
	}
	// An address that cannot be opened fails in the attempt, where it is reported.
	address, _ := s.Box.Open(urlSealed)
	return s.Box.Sign("lane", string(address))
}

// create stores deliveries together with their jobs.
func (s *Service) create(ctx context.Context, tx *db.Tx, deliveries ...*ent.DeliveryCreate) error {
	if err := s.lineUp(ctx, tx, deliveries); err != nil {
		return err
	}
	for batch := range slices.Chunk(deliveries, batchSize) {
		rows, err := tx.Delivery.CreateBulk(batch...).Save(ctx)
		if err != nil {
			return err
		}
		if err := s.enqueue(ctx, tx, rows...); err != nil {
			return err
		}
	}
	return nil
}

// Mail queues a mail of Belfry's own, such as an invitation. It needs no rights, and its body is
// stored encrypted until it is sent. Queued is false when there is no mail channel.
func (s *Service) Mail(ctx context.Context, tx *db.Tx, to, subject, markdown string) (queued bool, err error) {
	through, err := mailChannel(ctx, tx.Client)
	if through == nil {
		return false, err
	}
	m := &channel.Message{Title: tmpl.OneLine(subject, maxMailSubject), Body: markdown, Recipients: []string{to}}
	return true, s.create(access.System(ctx), tx, s.ownMessage(tx, through, m).SetSubject(m.Title).SetLine(lineOf(through.ID, to)))
}

// Announce queues the message of an alert route. One with no body has nothing to say.
func (s *Service) Announce(ctx context.Context, tx *db.Tx, route *ent.AlertRoute, m *channel.Message) error {
	through, err := tx.Channel.Get(ctx, route.ChannelID)
	switch {
	case err != nil:
		return err
	case kinds[through.Kind].Pages:
		return s.page(ctx, tx, route, through, m)
	case m.Body == "":
		return nil
	}
	return s.create(ctx, tx, s.ownMessage(tx, through, m).SetNotificationID(route.ID).SetLine(lineOf(through.ID, route.ID)))
}

// ownMessage is the delivery of a message that belongs to no run.
func (s *Service) ownMessage(tx *db.Tx, through *ent.Channel, m *channel.Message) *ent.DeliveryCreate {
	return tx.Delivery.Create().SetKind(string(through.Kind)).SetChannelID(through.ID).SetDestination(through.Name).
		SetRecipients(m.Recipients).SetContentSealed(s.Box.Seal(channel.JSON(m))).SetDueAt(time.Now())
}

// Rescue gives a new job to each delivery whose job died with its process, and returns how many.
// A job that was only late finds that its turn is over.
func (s *Service) Rescue(ctx context.Context, now time.Time) (rescued int, err error) {
	ctx = access.System(ctx)
	s.forgetLanes(now)
	rescued, err = s.restartLines(ctx)
	if err != nil {
		return 0, err
	}
	overdue := delivery.And(delivery.DueAtLT(now.Add(-orphanAfter)), delivery.PlaceNEQ(delivery.PlaceBEHIND))
	for {
		ids, err := s.DB.Read.Delivery.Query().Where(overdue).Limit(batchSize).IDs(ctx)
		if err != nil || len(ids) == 0 {
			return rescued, err
		}
		if err := s.DB.Tx(ctx, func(tx *db.Tx) error {
			if err := tx.Lock(ctx, delivery.Table, ids...); err != nil {
				return err
			}
			rows, err := tx.Delivery.Query().Where(delivery.IDIn(ids...), overdue).All(ctx)
			if err != nil {
				return err
			}
			for _, d := range rows {
				d.Turn++
			}
			if err := tx.Delivery.Update().Where(delivery.IDIn(ids...), overdue).AddTurn(1).SetDueAt(now).Exec(ctx); err != nil {
				return err
			}
			return s.enqueue(ctx, tx, rows...)
		}); err != nil {
			return rescued, err
		}
		rescued += len(ids)
	}
}

// Purge deletes the old records of Belfry's own mail, and returns how many. A run's go with the run.
func (s *Service) Purge(ctx context.Context, now time.Time) (int, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (int, error) {
		return tx.Delivery.Delete().Where(delivery.RunIDIsNil(), delivery.FinishedAtLT(now.Add(-ownMailRetention))).Exec(access.System(ctx))
	})
}

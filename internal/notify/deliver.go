package notify

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/delivery"
	"belfry/ent/predicate"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/secret"
)

// errTurnOver means that the delivery has ended, is deleted, or belongs to a newer job.
var errTurnOver = errors.New("the job's turn is over")

// Deliver makes one attempt, or none when the destination is busy, and goes on with the messages that waited for it. It returns
// the time after which the job must run again, or 0 when the job is done. Its error is the database's.
func (s *Service) Deliver(ctx context.Context, job Job) (again time.Duration, err error) {
	ctx = access.System(ctx)
	freeUntil := time.Now().Add(workerShift)
	own, err := s.try(ctx, job, freeUntil)
	if err != nil {
		return 0, err
	}
	for next := own.next; next != nil; {
		tried, err := s.try(ctx, *next, freeUntil)
		if err != nil || tried.again > 0 {
			return 0, s.giveJob(ctx, *next, tried.again)
		}
		next = tried.next
	}
	return own.again, nil
}

// sequel is what the worker must do after it has tried a delivery.
type sequel struct {
	// again is the time after which the same delivery must be tried again, or 0.
	again time.Duration
	// next is the message that waited for this one, if the worker is to send it.
	next *Job
}

func (s *Service) try(ctx context.Context, job Job, freeUntil time.Time) (then sequel, err error) {
	lane := s.lane(job.Lane, kinds[job.Form].Width)
	leave, wait := lane.enter(ctx)
	if leave == nil {
		then.again = wait
		err = s.touch(ctx, job, time.Now().Add(wait))
	} else {
		defer leave()
		then, err = s.attempt(ctx, job, lane, freeUntil)
	}
	if errors.Is(err, errTurnOver) || ent.IsNotFound(err) {
		return sequel{}, nil
	}
	return then, err
}

// giveJob queues a delivery that a worker took over and could not finish.
func (s *Service) giveJob(ctx context.Context, job Job, wait time.Duration) error {
	ctx, cancel := s.DB.Lasting(ctx)
	defer cancel()
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		_, err := tx.EnqueueMany(ctx, []river.InsertManyParams{job.at(time.Now().Add(wait))})
		return err
	})
}

// held matches a job's delivery for as long as it is that job's turn.
func (j Job) held() predicate.Delivery {
	return delivery.And(delivery.ID(j.DeliveryID), delivery.Turn(j.Turn), delivery.StatusEQ(delivery.StatusPENDING))
}

// write changes a job's delivery, or returns errTurnOver. It outlasts ctx, so that what was sent is recorded.
func (s *Service) write(ctx context.Context, job Job, change func(*ent.DeliveryUpdate), then func(context.Context, *db.Tx) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		update := tx.Delivery.Update().Where(job.held())
		change(update)
		if n, err := update.Save(ctx); err != nil {
			return err
		} else if n == 0 {
			return errTurnOver
		}
		if then == nil {
			return nil
		}
		return then(ctx, tx)
	})
}

func (s *Service) attempt(ctx context.Context, job Job, lane *lane, freeUntil time.Time) (sequel, error) {
	d, err := s.claim(ctx, job)
	if err != nil {
		return sequel{}, err
	}
	d.workerFreeUntil = freeUntil
	err = s.sendClaimed(ctx, job, d, lane)
	failure, judged := errors.AsType[*channel.Error](err)
	if err != nil && !judged {
		return sequel{}, err
	}
	again, err := s.record(ctx, job, d, failure, lane)
	return sequel{again: again, next: d.next}, err
}

// sendClaimed returns a *channel.Error when the message did not arrive, and any other error when the database failed.
func (s *Service) sendClaimed(ctx context.Context, job Job, d *parcel, lane *lane) error {
	if most, _ := patience(d.Delivery); d.Failures > most {
		return &channel.Error{Message: i18n.Say("no attempt came to an end"), Permanent: true}
	}
	sending, stop := s.keepAlive(ctx, job)
	defer stop()
	err := s.stillWanted(ctx, d)
	if err == nil {
		began := time.Now()
		err = s.send(sending, job, d)
		lane.measure(time.Since(began))
	}
	if errors.Is(err, secret.ErrWrongKey) {
		return &channel.Error{Message: i18n.Of(secret.ErrWrongKey), Permanent: true}
	}
	return err
}

// stillWanted refuses a delivery whose notification has been removed or changed since it was queued.
// It also drops the recipients who have been removed, or have unsubscribed.
func (s *Service) stillWanted(ctx context.Context, d *parcel) error {
	if d.RunID == "" {
		return nil
	}
	n := d.notification
	if n == nil || !s.sameDestination(n, d.Delivery) {
		return &channel.Error{Message: i18n.Say("its notification was removed, or points elsewhere now"), Permanent: true}
	}
	if len(n.Recipients) == 0 {
		return nil
	}
	wanted, err := s.recipientsOf(ctx, s.DB.Read, d.report.Schedule, d.report.Run, n)
	if apperr.As(err) != nil {
		return &channel.Error{Message: i18n.Of(err), Permanent: true}
	}
	if err != nil {
		return err
	}
	remaining := lo.Filter(d.Recipients, func(to string, _ int) bool { return slices.Contains(wanted, to) })
	d.Recipients, err = subscribed(ctx, s.DB.Conn, d.report.Schedule.ID, remaining)
	return err
}

func (s *Service) sameDestination(n *ent.Notification, d *ent.Delivery) bool {
	return n.Kind == d.Kind && n.ChannelID == d.ChannelID && s.sameAddress(n.URLSealed, d.URLSealed)
}

// keepAlive sends heartbeats, which move due_at on, until stop is called. The context ends when another job has
// taken the delivery over. It also ends when heartbeats cannot be stored, before Rescue would repeat the call.
func (s *Service) keepAlive(ctx context.Context, job Job) (alive context.Context, stop func()) {
	alive, cancel := context.WithCancel(ctx)
	giveUp := time.AfterFunc(holdFor, cancel)
	var beating sync.WaitGroup
	beating.Go(func() {
		for {
			select {
			case <-alive.Done():
				return
			case now := <-time.After(heartbeat):
				err := s.touch(alive, job, now)
				if err == nil {
					giveUp.Reset(holdFor - time.Since(now))
				} else if errors.Is(err, errTurnOver) {
					cancel()
				}
			}
		}
	})
	return alive, func() {
		giveUp.Stop()
		cancel()
		beating.Wait()
	}
}

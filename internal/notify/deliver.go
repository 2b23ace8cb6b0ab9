package notify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/samber/lo"

	"belfry/ent"
	entchannel "belfry/ent/channel"
	"belfry/ent/delivery"
	"belfry/ent/predicate"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/netguard"
	"belfry/internal/secret"
	"belfry/internal/target"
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

// sequel is what follows from a try.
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

// stillWanted refuses a delivery whose destination has been removed from its schedule since, and drops the recipients who have.
func (s *Service) stillWanted(ctx context.Context, d *parcel) error {
	if d.RunID == "" {
		return nil
	}
	if n := d.notification; n == nil || !s.sameDestination(n, d.Delivery) {
		return &channel.Error{Message: i18n.Say("its notification was removed, or points elsewhere now"), Permanent: true}
	} else if len(n.Recipients) == 0 {
		return nil
	}
	wanted, err := s.recipientsOf(ctx, s.DB.Read, d.report.Schedule, d.report.Run, d.notification)
	if apperr.As(err) != nil {
		return &channel.Error{Message: i18n.Of(err), Permanent: true}
	} else if err == nil {
		d.Recipients, err = subscribed(ctx, s.DB.Conn, d.report.Schedule.ID, lo.Filter(d.Recipients, func(to string, _ int) bool { return slices.Contains(wanted, to) }))
	}
	return err
}

func (s *Service) sameDestination(n *ent.Notification, d *ent.Delivery) bool {
	return n.Kind == d.Kind && n.ChannelID == d.ChannelID && s.sameAddress(n.URLSealed, d.URLSealed)
}

// keepAlive moves due_at on until stop is called. The context ends when another job has taken over, or soon may:
// while the database is out of reach, the call must end before Rescue has it repeated.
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

// send makes the calls that have yet to arrive, and notes each in d. Before any but the first it
// stores the progress and the message, so that a retry neither repeats a part nor splits the text anew.
func (s *Service) send(ctx context.Context, job Job, d *parcel) error {
	settings, trusted, err := s.destinationOf(ctx, d.Delivery)
	if err != nil {
		return err
	}
	m, err := s.messageOf(ctx, d)
	if err != nil {
		return err
	}
	parts := settings.Parts(m)
	if d.Parts = len(parts); d.Parts == 0 {
		return &channel.Error{Message: i18n.Say("there is no recipient"), Permanent: true}
	}
	if d.ContentSealed == nil && d.Parts > 1 {
		d.ContentSealed = s.Box.Seal(channel.JSON(m))
	}
	owed, err := s.owedEarlier(ctx, d.Delivery)
	if err != nil {
		return err
	}
	var failure *channel.Error
	unrecorded, waits := false, false
	for _, part := range parts {
		if slices.Contains(d.SentParts, part.Key) {
			continue
		}
		if slices.Contains(owed, part.Key) {
			waits = true
			continue
		}
		if unrecorded {
			if err := s.write(ctx, job, func(u *ent.DeliveryUpdate) { setProgress(u, d.Delivery) }, nil); err != nil {
				return err
			}
		}
		err := part.Send(ctx, netguard.Client(trusted))
		refusal, refused := errors.AsType[*channel.Error](err)
		switch unrecorded = !refused; {
		case !refused:
			if d.SentParts = append(d.SentParts, part.Key); m.Thread != nil && d.Parts > 1 {
				d.ContentSealed = s.Box.Seal(channel.JSON(m))
			}
		case !refusal.PartOnly:
			return refusal
		case failure == nil || !refusal.Permanent:
			failure = refusal
		}
	}
	switch {
	case waits && (failure == nil || failure.Permanent):
		return errOwedEarlier
	case failure != nil:
		return failure
	}
	return nil
}

func setProgress(u *ent.DeliveryUpdate, d *ent.Delivery) {
	u.SetParts(d.Parts).SetSentParts(d.SentParts)
	if d.ContentSealed == nil {
		u.ClearContentSealed()
	} else {
		u.SetContentSealed(d.ContentSealed)
	}
}

// destinationOf returns where a delivery goes, and whether that may be a private address.
func (s *Service) destinationOf(ctx context.Context, d *ent.Delivery) (settings channel.Channel, trusted bool, err error) {
	if len(d.URLSealed) > 0 {
		address, err := s.Box.Open(d.URLSealed)
		return kinds[entchannel.Kind(d.Kind)].Blank(channel.Hook{URL: string(address)}), d.URLTrusted || s.Config.AllowPrivateTargets, err
	}
	row, err := access.Shared(ctx, s.DB, s.DB.Read.Channel.Get, d.ChannelID)
	if ent.IsNotFound(err) {
		return nil, false, &channel.Error{Message: i18n.Say("the channel was deleted"), Permanent: true}
	} else if err != nil {
		return nil, false, err
	}
	settings, err = s.open(row)
	return settings, true, err
}

func (s *Service) messageOf(ctx context.Context, d *parcel) (*channel.Message, error) {
	m := &channel.Message{}
	if len(d.ContentSealed) > 0 {
		stored, err := s.Box.Open(d.ContentSealed)
		if err != nil {
			return nil, err
		}
		if err := decode(stored, m); err != nil {
			return nil, err
		}
	} else {
		m = s.composeFor(ctx, d)
	}
	m.Origin = channel.HostOf(s.Config.PublicURL)
	// A message that is sent again on purpose must not be dropped as a repeat.
	if m.ID, m.Recipients = cmp.Or(m.ID, d.ID), d.Recipients; d.Resends > 0 && !strings.HasSuffix(m.ID, "-"+strconv.Itoa(d.Resends)) {
		m.ID += "-" + strconv.Itoa(d.Resends)
	}
	if d.Kind == string(entchannel.KindEMAIL) && d.report != nil {
		if err := s.introduce(ctx, m, d.report.Schedule); err != nil {
			return nil, err
		}
	}
	if kinds[entchannel.Kind(d.Kind)].Uploads {
		return m, s.fill(ctx, d.report, lo.Slice(m.Images, 0, channel.MaxImages), m.Files)
	}
	return m, nil
}

func (s *Service) composeFor(ctx context.Context, d *parcel) *channel.Message {
	m, r := s.compose(ctx, d.report, wording{entchannel.Kind(d.Kind), d.Subject, d.Message, Formats(d.notification)}), d.report.Run
	// The same tick gives the same id, also after a restore.
	m.ID = fmt.Sprintf("msg_%.13x", sha256.Sum256([]byte(target.Key(r)+string(r.Status)+d.NotificationID)))
	return m
}

package notify

import (
	"cmp"
	"context"
	"math"
	"time"

	"belfry/ent"
	entchannel "belfry/ent/channel"
	"belfry/ent/delivery"
	"belfry/internal/channel"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/report/audience"
)

const (
	// A rate limit is no failure; it is waited out until the delivery is this old.
	maxRateLimited = 24 * time.Hour
	// maxBlindPause bounds the pause for a service that limits the rate and does not say for how long.
	maxBlindPause = 30 * time.Second
	// A delivery that has waited in line until staleAfter gets only staleAttempts, or a dead service's line would never shorten.
	staleAfter    = 4 * time.Hour
	staleAttempts = 3
)

// Outcome is how an attempt ended.
type Outcome string

// The outcomes.
const (
	Sent        Outcome = "sent"
	Retried     Outcome = "retried"
	RateLimited Outcome = "rate_limited"
	Failed      Outcome = "failed"
)

// Attempt is an attempt to deliver that has ended.
type Attempt struct {
	DeliveryID, RunID, Kind string
	Began                   time.Time
	Outcome                 Outcome
}

func outcomeOf(failure *channel.Error, again time.Duration) Outcome {
	switch {
	case failure == nil:
		return Sent
	case again == 0:
		return Failed
	case failure.RateLimited:
		return RateLimited
	}
	return Retried
}

// patience returns how often a delivery is tried, and the longest wait between attempts: about four hours in all.
// A pager's waits are short, because later events wait for it.
func patience(d *ent.Delivery) (attempts int, longest time.Duration) {
	if kinds[entchannel.Kind(d.Kind)].Pages {
		return 240, time.Minute
	}
	return 12, time.Hour
}

// retryAfter returns the wait before the next attempt, or 0 to give up.
func retryAfter(d *ent.Delivery, failure *channel.Error, now time.Time) time.Duration {
	attempts, longest := patience(d)
	switch {
	case failure == errOwedEarlier:
		return asideWait
	case failure.RateLimited && now.Sub(d.QueuedAt) < maxRateLimited:
		return cmp.Or(failure.Wait, min(time.Duration(d.Attempts)*time.Second, maxBlindPause))
	case failure.RateLimited || failure.Permanent || d.Failures >= attempts:
		return 0
	case now.Sub(d.QueuedAt) > staleAfter && d.Failures >= staleAttempts:
		return 0
	}
	backoff := min(math.Pow(3, float64(d.Failures-1)), longest.Seconds())
	return max(failure.Wait, time.Duration(backoff)*time.Second)
}

// record stores how an attempt went. Failure is nil when every part has arrived.
func (s *Service) record(ctx context.Context, job Job, p *parcel, failure *channel.Error, lane *lane) (again time.Duration, err error) {
	now := time.Now()
	d := p.Delivery
	var words i18n.Text
	if failure != nil {
		words = failure.Message
		again = retryAfter(d, failure, now)
		if failure.RateLimited {
			lane.pauseFor(again)
		}
		if failure.RateLimited || failure == errOwedEarlier {
			d.Failures--
		}
	}
	outcome := outcomeOf(failure, again)
	for _, watch := range s.Watchers {
		watch(Attempt{DeliveryID: d.ID, RunID: d.RunID, Kind: d.Kind, Began: *d.DueAt, Outcome: outcome})
	}
	if outcome == Sent {
		return 0, s.recordSent(ctx, job, p)
	}
	// A failed delivery keeps its message for Resend, which Belfry's own mail does not have.
	if again == 0 && d.RunID == "" {
		d.ContentSealed = nil
	}
	return again, s.write(ctx, job, func(u *ent.DeliveryUpdate) {
		setProgress(u, d)
		if outcome == Failed {
			u.SetStatus(delivery.StatusFAILED).SetError(words).ClearDueAt().SetFinishedAt(now)
		} else {
			u.SetError(words).SetFailures(d.Failures).SetDueAt(now.Add(again))
		}
		if failure.PartOnly && d.Kind == string(entchannel.KindEMAIL) {
			u.SetPlace(delivery.PlaceASIDE)
		}
	}, func(ctx context.Context, tx *db.Tx) error {
		if outcome == Failed && p.report != nil {
			if err := audience.Review(ctx, tx, p.report.Run.ParentID); err != nil {
				return err
			}
		}
		if err := tell(ctx, tx, p, words, again == 0); err != nil {
			return err
		}
		if err := s.moveUp(ctx, tx, d.Line); err != nil {
			return err
		}
		if outcome == Failed {
			if err := s.releaseAside(ctx, tx, d); err != nil {
				return err
			}
		}
		// Last, since every delivery of the channel wants this row.
		return noteUse(ctx, tx, d.ChannelID, words)
	})
}

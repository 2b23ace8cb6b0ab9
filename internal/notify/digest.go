package notify

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/delivery"
	"belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/channel"
	"belfry/internal/db"
	"belfry/internal/figure"
	"belfry/internal/i18n"
	"belfry/internal/markup"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

const (
	// A digest spells out the latest maxDigested messages, each up to maxExcerpt bytes.
	maxDigested = 50
	maxExcerpt  = 4000
)

// HoldUntil gives a new time to the messages that a user's quiet hours hold, when those hours change.
func (s *Service) HoldUntil(ctx context.Context, tx *db.Tx, userID string, until time.Time) error {
	ctx = access.System(ctx)
	held := delivery.And(delivery.DueAtNotNil(), delivery.ReasonCode(reasonQuietHours),
		delivery.HasRunWith(run.HasScheduleWith(entschedule.OwnerID(userID))))
	if err := tx.Delivery.Update().Where(held).AddTurn(1).SetDueAt(until).Exec(ctx); err != nil {
		return err
	}
	rows, err := tx.Delivery.Query().Where(held).All(ctx)
	if err != nil {
		return err
	}
	return s.enqueue(ctx, tx, rows...)
}

// digest ends a claimed delivery's hold. If its notification held others, it becomes one message
// for them all, and they are suppressed. Ctx joins tx.
func (s *Service) digest(ctx context.Context, tx *db.Tx, d *ent.Delivery) (*ent.Delivery, error) {
	held := delivery.And(delivery.DueAtNotNil(), delivery.NotificationID(d.NotificationID), delivery.ReasonCode(reasonQuietHours))
	// Of two instances that each hold one of the rows, PostgreSQL makes one start over, to find its row suppressed.
	latest, err := tx.Delivery.Query().Where(held).Order(ent.Desc(delivery.FieldQueuedAt, delivery.FieldID)).Limit(maxDigested).All(ctx)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	others, err := tx.Delivery.Update().Where(held, delivery.IDNEQ(d.ID)).
		SetStatus(delivery.StatusSUPPRESSED).SetReasonCode(reasonInDigest).ClearDueAt().SetFinishedAt(now).Save(ctx)
	if err != nil {
		return nil, err
	}
	update := tx.Delivery.UpdateOne(d).SetReasonCode("").SetQueuedAt(now).SetLine(strings.TrimSuffix(d.Line, quietLine))
	if others > 0 {
		slices.Reverse(latest)
		m, err := s.composeDigest(ctx, latest, others+1)
		if err != nil {
			return nil, err
		}
		update.SetContentSealed(s.Box.Seal(channel.JSON(m)))
	}
	released, err := update.Save(ctx)
	if err != nil {
		return nil, err
	}
	return released, s.moveUp(ctx, tx, d.Line)
}

func (s *Service) composeDigest(ctx context.Context, latest []*ent.Delivery, total int) (*channel.Message, error) {
	// PostgreSQL cannot compare JSON columns, so the rows must not be asked for as distinct.
	schedule, err := latest[0].QueryRun().QuerySchedule().Unique(false).Only(ctx)
	if err != nil {
		return nil, err
	}
	language := target.Language(schedule)
	title := i18n.Say("%d messages from your quiet hours", total).In(language)
	digest := &channel.Message{
		Language: language,
		Title:    tmpl.Title("[{{schedule_name}}] "+title, &tmpl.Vars{ScheduleName: schedule.Name}),
		Outcome:  channel.Completed,
		Link:     s.Config.PublicURL + "/scheduler?schedule=" + schedule.ID,
		Event:    channel.Event{Type: "digest", Timestamp: time.Now().UTC(), Data: channel.Object{"count": total}},
	}
	var opening string
	if total > len(latest) {
		opening = digest.Say(i18n.Say("These are the latest %d. The others are in Belfry.", len(latest))) + "\n\n"
	}
	parcels, err := s.parcels(ctx, lo.Map(latest, func(d *ent.Delivery, _ int) string { return d.ID }))
	if err != nil {
		return nil, err
	}
	var figures []*figure.Figure
	var entries, guestEntries strings.Builder
	for _, d := range latest {
		m, err := s.composeFor(ctx, parcels[d.ID])
		if err != nil {
			return nil, err
		}
		figures = append(figures, figuresIn(m, parcels[d.ID].report)...)
		if m.Outcome != channel.Completed {
			digest.Outcome = channel.Warning
		}
		digest.Incidents = m.Incidents
		entries.WriteString(digestEntry(m))
		guestEntries.WriteString(digestEntry(m.AsGuest()))
	}
	digest.Body = opening + entries.String()
	digest.ForGuests = &channel.Words{Title: digest.Title, Body: opening + guestEntries.String()}
	digest.Footnote = target.Footnote(figures, language)
	return digest, nil
}

func digestEntry(m *channel.Message) string {
	return fmt.Sprintf("## [%s](%s)\n\n%s\n\n", markup.Escape(m.Title), m.Link, excerpt(m.Body, m.Language))
}

// excerpt shortens Markdown, and closes a piece of code that would swallow what follows.
func excerpt(markdown, language string) string {
	var more string
	if len(markdown) > maxExcerpt {
		markdown = strings.ToValidUTF8(markdown[:maxExcerpt], "")
		more = "\n\n*" + i18n.Say("The rest is in Belfry.").In(language) + "*"
	}
	if strings.Count("\n"+markdown, "\n```")%2 == 1 {
		markdown += "\n```"
	}
	return markdown + more
}

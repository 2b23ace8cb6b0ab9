package notify

import (
	"context"
	"slices"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/delivery"
	"belfry/internal/channel"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
)

// The messages of one schedule to one destination form a line, and so do those of an alert route, and all those
// to a channel that pages. Each has a place:
//
//   - FRONT is being sent or retried. Only it has a job, so that a recovery never overtakes its alarm.
//   - BEHIND waits. When the front one has ended, the next moves up.
//   - ASIDE is a mail that reached only some recipients. It is retried on its own, and the line goes on.

const (
	// quietLine is added to a line's name while quiet hours hold a message, so that it does not hold up urgent ones.
	quietLine = "/quiet"
	// hurryFrom is how far away a retry must be for bringForward to make it now.
	hurryFrom = time.Minute
	// asideWait is how long a mail waits for an earlier one before it looks again. The end of that one cuts it short.
	asideWait = 5 * time.Minute
	// workerShift is how long one worker goes on with a line, which keeps a shutdown short.
	workerShift = 2 * time.Second
)

func lineOf(parts ...string) string { return id.Hash("lin", parts...) }

// pendingIn is the SQL that finds the pending deliveries of the line v.line.
const pendingIn = "FROM deliveries WHERE due_at IS NOT NULL AND line = v.line"

func linesAsRows(lines []string) db.Rows {
	var rows db.Rows
	for _, line := range lo.Compact(lo.Uniq(lines)) {
		rows.Add(line)
	}
	return rows
}

// lineUp puts each new delivery behind the pending ones of its line.
func (s *Service) lineUp(ctx context.Context, tx *db.Tx, deliveries []*ent.DeliveryCreate) error {
	lines := make([]string, len(deliveries))
	for i, d := range deliveries {
		if _, pending := d.Mutation().DueAt(); pending {
			lines[i], _ = d.Mutation().Line()
		}
	}
	rows := linesAsRows(lines)
	if len(rows) == 0 {
		return nil
	}
	occupied, err := tx.Strings(ctx, "SELECT v.line FROM "+tx.Table("$1", "line text")+
		" v WHERE EXISTS (SELECT 1 "+pendingIn+" AND place IN ('FRONT', 'BEHIND'))", rows)
	if err != nil {
		return err
	}
	taken := lo.SliceToMap(occupied, func(line string) (string, bool) { return line, true })
	for i, line := range lines {
		if line != "" && taken[line] {
			deliveries[i].SetPlace(delivery.PlaceBEHIND)
		}
		taken[line] = true
	}
	return s.hurry(ctx, tx, occupied)
}

// hurry gives the failed messages at the front of lines one more try, now. A new message would have been tried now too,
// and must not wait an hour for a service that is back.
func (s *Service) hurry(ctx context.Context, tx *db.Tx, lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	return s.bringForward(ctx, tx, tx.In("line", "$1")+" AND place = 'FRONT' AND failures > 0", tx.List(lines))
}

// releaseAside is called when a mail has ended. If its place was ASIDE, the next such mail may have waited only
// for it, and is tried now.
func (s *Service) releaseAside(ctx context.Context, tx *db.Tx, ended *ent.Delivery) error {
	if ended.Place != delivery.PlaceASIDE {
		return nil
	}
	return s.bringForward(ctx, tx, "id = (SELECT min(id) FROM deliveries WHERE due_at IS NOT NULL AND line = $1 AND place = 'ASIDE')", ended.Line)
}

// bringForward gives the deliveries that match a condition an extra try now, unless their next is near or under way.
// The condition takes value as $1.
func (s *Service) bringForward(ctx context.Context, tx *db.Tx, condition string, value any) error {
	now := time.Now()
	ids, err := tx.Strings(ctx, `UPDATE deliveries SET turn = turn + 1, due_at = $2, failures = CASE WHEN failures > 0 THEN failures - 1 ELSE 0 END
		WHERE due_at IS NOT NULL AND due_at > $3 AND `+condition+` RETURNING id`, value, now, now.Add(hurryFrom))
	if err != nil || len(ids) == 0 {
		return err
	}
	brought, err := tx.Delivery.Query().Where(db.IDIn(ids)).All(ctx)
	if err != nil {
		return err
	}
	return s.enqueue(ctx, tx, brought...)
}

// moveUp starts the next message of each of these lines whose front is free.
func (s *Service) moveUp(ctx context.Context, tx *db.Tx, lines ...string) error {
	moved, err := toFront(ctx, tx, lines)
	if err != nil {
		return err
	}
	return s.enqueue(ctx, tx, moved...)
}

// handOn is moveUp for lines whose messages have just been sent. A worker that has time left sends the next message
// itself, since a new job would take much longer than sending. If that worker dies, Rescue gives the message a job.
func (s *Service) handOn(ctx context.Context, tx *db.Tx, sent []*parcel) error {
	byLine := map[string]*parcel{}
	for _, p := range sent {
		p.next = nil // the transaction may be run again
		byLine[p.Line] = p
		if err := s.releaseAside(ctx, tx, p.Delivery); err != nil {
			return err
		}
	}
	moved, err := toFront(ctx, tx, lo.Keys(byLine))
	if err != nil {
		return err
	}
	var queued []*ent.Delivery
	now := time.Now()
	for _, d := range moved {
		before := byLine[d.Line]
		if d.DueAt.After(now) || now.After(before.workerFreeUntil) {
			queued = append(queued, d)
		} else {
			before.next = new(s.jobOf(d))
		}
	}
	return s.enqueue(ctx, tx, queued...)
}

// toFront moves up in each line whose front is free, and returns the deliveries that now need a job.
func toFront(ctx context.Context, tx *db.Tx, lines []string) ([]*ent.Delivery, error) {
	rows := linesAsRows(lines)
	if len(rows) == 0 {
		return nil, nil
	}
	next, err := tx.Strings(ctx, "SELECT COALESCE((SELECT min(id) "+pendingIn+" AND place = 'BEHIND'), '') FROM "+tx.Table("$1", "line text")+
		" v WHERE NOT EXISTS (SELECT 1 "+pendingIn+" AND place = 'FRONT')", rows)
	next = lo.Compact(next)
	if err != nil || len(next) == 0 {
		return nil, err
	}
	// Another instance may have moved them first.
	moved, err := tx.Strings(ctx, `UPDATE deliveries SET place = 'FRONT', turn = turn + 1, due_at = CASE WHEN due_at > $2 THEN due_at ELSE $2 END
		WHERE `+tx.In("id", "$1")+` AND place = 'BEHIND' AND due_at IS NOT NULL RETURNING id`, tx.List(next), time.Now())
	if err != nil {
		return nil, err
	}
	return tx.Delivery.Query().Where(db.IDIn(moved)).All(ctx)
}

// restartLines moves up in the lines that have lost their front: its run was deleted, or it ended while another joined.
func (s *Service) restartLines(ctx context.Context) (int, error) {
	stalled, err := s.DB.Strings(ctx, `SELECT v.line FROM (SELECT DISTINCT line FROM deliveries WHERE due_at IS NOT NULL AND place = 'BEHIND') v
		WHERE NOT EXISTS (SELECT 1 `+pendingIn+` AND place = 'FRONT')`)
	if err != nil || len(stalled) == 0 {
		return 0, err
	}
	return len(stalled), s.DB.Tx(ctx, func(tx *db.Tx) error { return s.moveUp(ctx, tx, stalled...) })
}

// errOwedEarlier means that nothing failed, but some recipients must get an earlier mail first.
var errOwedEarlier = &channel.Error{Message: i18n.Say("it waits for an earlier mail to some of its recipients"), PartOnly: true}

// owedEarlier returns the recipients of a mail who still wait for an earlier mail of its line. That one has stepped aside,
// since one full mailbox must not hold up everybody's mail.
func (s *Service) owedEarlier(ctx context.Context, d *ent.Delivery) ([]string, error) {
	if d.Line == "" || len(d.Recipients) == 0 {
		return nil, nil
	}
	earlier, err := s.DB.Read.Delivery.Query().
		Where(delivery.DueAtNotNil(), delivery.Line(d.Line), delivery.PlaceEQ(delivery.PlaceASIDE), delivery.IDLT(d.ID)).
		Select(delivery.FieldRecipients, delivery.FieldSentParts).All(ctx)
	var owed []string
	for _, mail := range earlier {
		owed = slices.Concat(owed, lo.Without(mail.Recipients, mail.SentParts...))
	}
	return owed, err
}

package notify

import (
	"context"
	"slices"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/delivery"
	"belfry/internal/db"
	"belfry/internal/id"
)

// The messages of one schedule to one destination form a line, and so do those of an alert route. Only the one at the front
// has a job, so that a recovery never overtakes its alarm. When that one has ended, the next moves up.

const (
	// quietLine ends the line of the messages that quiet hours hold. They must not hold up the urgent ones.
	quietLine = "/quiet"
	// hurryFrom is the wait from which the message at the front is tried at once when another joins its line.
	hurryFrom = time.Minute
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
	occupied, err := tx.Strings(ctx, "SELECT v.line FROM "+tx.Table("$1", "line text")+" v WHERE EXISTS (SELECT 1 "+pendingIn+" AND place IN ('FRONT', 'BEHIND'))", rows)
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
	now := time.Now()
	ids, err := tx.Strings(ctx, `UPDATE deliveries SET turn = turn + 1, failures = failures - 1, due_at = $2
		WHERE due_at IS NOT NULL AND `+tx.In("line", "$1")+` AND place = 'FRONT' AND failures > 0 AND due_at > $3 RETURNING id`,
		tx.List(lines), now, now.Add(hurryFrom))
	if err != nil {
		return err
	}
	return s.enqueueByID(ctx, tx, ids)
}

// moveUp starts the next message of each of these lines whose front is free.
func (s *Service) moveUp(ctx context.Context, tx *db.Tx, lines ...string) error {
	rows := linesAsRows(lines)
	if len(rows) == 0 {
		return nil
	}
	next, err := tx.Strings(ctx, "SELECT COALESCE((SELECT min(id) "+pendingIn+" AND place = 'BEHIND'), '') FROM "+tx.Table("$1", "line text")+
		" v WHERE NOT EXISTS (SELECT 1 "+pendingIn+" AND place = 'FRONT')", rows)
	next = lo.Compact(next)
	if err != nil || len(next) == 0 {
		return err
	}
	// Another instance may have moved them first.
	moved, err := tx.Strings(ctx, `UPDATE deliveries SET place = 'FRONT', turn = turn + 1, due_at = CASE WHEN due_at > $2 THEN due_at ELSE $2 END
		WHERE `+tx.In("id", "$1")+` AND place = 'BEHIND' AND due_at IS NOT NULL RETURNING id`, tx.List(next), time.Now())
	if err != nil {
		return err
	}
	return s.enqueueByID(ctx, tx, moved)
}

func (s *Service) enqueueByID(ctx context.Context, tx *db.Tx, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	deliveries, err := tx.Delivery.Query().Where(db.IDIn(ids)).All(ctx)
	if err != nil {
		return err
	}
	return s.enqueue(ctx, tx, deliveries...)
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

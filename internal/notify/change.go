package notify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"belfry/ent"
	"belfry/ent/delivery"
	"belfry/ent/notification"
	entrun "belfry/ent/run"
	"belfry/internal/api"
	"belfry/internal/channel"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// noteChange reports whether a run's result differs from the one before. The notification remembers the last
// result of a whole run. A part of an audience is compared with the previous part for the same row.
func noteChange(ctx context.Context, tx *db.Tx, r *ent.Run, n *ent.Notification) (changed bool, err error) {
	// A watch has compared already, and its news may well read as it did before.
	if target.MetaOf(r).News != "" {
		return true, nil
	}
	seen := fingerprint(r, n.ChangeField)
	if r.ParentID != "" {
		return partChanged(ctx, tx, r, n, seen)
	}
	if seen == n.LastSeen {
		return false, nil
	}
	n.LastSeen = seen
	return true, tx.Notification.Update().Where(notification.ID(n.ID)).SetLastSeen(seen).Exec(ctx)
}

// partChanged reports whether a part has news for its row's recipients. A message that never reached them has told them nothing.
func partChanged(ctx context.Context, tx *db.Tx, r *ent.Run, n *ent.Notification, seen string) (bool, error) {
	before, err := partBefore(ctx, tx, r)
	if err != nil {
		return false, err
	}
	if before == nil || run.RowKey(before) != run.RowKey(r) || fingerprint(before, n.ChangeField) != seen {
		return true, nil
	}
	return tx.Delivery.Query().Where(delivery.RunID(before.ID), delivery.NotificationID(n.ID), delivery.StatusEQ(delivery.StatusFAILED)).Exist(ctx)
}

// partBefore is the latest other part for the same row that completed, or nil.
func partBefore(ctx context.Context, tx *db.Tx, r *ent.Run) (*ent.Run, error) {
	samePart := entrun.And(entrun.ScheduleID(r.ScheduleID), entrun.PartName(r.PartName), entrun.ParentIDNEQ(""), run.SameParameters(r))
	return db.OrNil(tx.Run.Query().
		Where(samePart, entrun.ScheduledAtLTE(r.ScheduledAt), entrun.IDNEQ(r.ID), entrun.StatusEQ(entrun.StatusCOMPLETED)).
		Order(ent.Desc(entrun.FieldScheduledAt, entrun.FieldID)).
		First(ctx))
}

// fingerprint hashes a result, or one field of it. The order of keys and the blanks around text
// make no difference. When the field is missing the whole result counts, so that no change goes untold.
func fingerprint(r *ent.Run, field string) string {
	v := &tmpl.Vars{Result: api.Or(r.Result, ""), Data: r.Data}
	value := v.Lookup(strings.TrimSuffix("result."+field, "."))
	if !value.Found {
		value = v.Lookup("result")
	}
	content := []byte(strings.TrimSpace(cmp.Or(value.JSON, value.Text)))
	if value.JSON != "" {
		var parsed any
		if decode(content, &parsed) == nil {
			content = channel.JSON(parsed)
		}
	}
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

package alert

import (
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"belfry/ent"
	entalert "belfry/ent/alert"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/i18n"
)

// Each row of an audience has its own alert for its failed deliveries, so that another row's message does not resolve it.

// maxRowAlerts is the most rows of one schedule with an alert of their own. A channel that is down fails thousands.
const maxRowAlerts = 20

const rowMark = " for "

// RowKey is the key of an alert about one row, as run.RowKey names it. With no row, it is the key itself.
func RowKey(key, row string) string {
	if row == "" {
		return key
	}
	return key + rowMark + row
}

// OfRow puts the name of a part's row before an alert's detail. Routes do not carry the detail of a private run.
func OfRow(r *ent.Run, detail i18n.Text) i18n.Text {
	if r.PartName == "" {
		return detail
	}
	return i18n.Join([]i18n.Text{i18n.Plain(r.PartName), detail}, " · ")
}

// RaiseForRow is Raise with a key for the row alone. Past maxRowAlerts, further rows share the alert's own key.
func RaiseForRow(ctx context.Context, tx *db.Tx, a Alert, row string) error {
	if row == "" {
		return Raise(ctx, tx, a)
	}
	open, err := openRowKeys(ctx, tx, a.ScheduleID)
	if err != nil {
		return err
	}
	own := RowKey(a.Key, row)
	if len(open) < maxRowAlerts || slices.Contains(open, own) {
		a.Key = own
	}
	return Raise(ctx, tx, a)
}

// ResolveRows is Resolve for those of a schedule's alerts about rows for which isOver is true. It gets the key that RowKey was given, and the row.
func ResolveRows(ctx context.Context, tx *db.Tx, scheduleID string, isOver func(key, row string) bool) error {
	open, err := openRowKeys(ctx, tx, scheduleID)
	if err != nil || len(open) == 0 {
		return err
	}
	over := lo.Filter(open, func(whole string, _ int) bool {
		key, row, _ := strings.Cut(whole, rowMark)
		return isOver(key, row)
	})
	return Resolve(ctx, tx, over...)
}

func openRowKeys(ctx context.Context, tx *db.Tx, scheduleID string) ([]string, error) {
	return tx.Alert.Query().
		Where(entalert.ScheduleID(scheduleID), entalert.ResolvedAtIsNil(), entalert.KindEQ(DeliveryFailed), entalert.KeyContains(rowMark)).
		Unique(true).Select(entalert.FieldKey).Strings(access.System(ctx))
}

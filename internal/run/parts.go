package run

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"entgo.io/ent/dialect/sql"
	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/ent/delivery"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/db"
	"belfry/internal/id"
	"belfry/internal/plainjson"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// PartsOf matches the parts of a run, but for those that were restarted.
func PartsOf(scheduleID string, at time.Time, parentIDs ...string) Predicate {
	return entrun.And(entrun.ScheduleID(scheduleID), entrun.ScheduledAt(at), entrun.ParentIDIn(parentIDs...), entrun.RestartedAs(""))
}

// SetWarning replaces the warning of a completed run that has parts. An empty reason removes it.
func SetWarning(ctx context.Context, tx *db.Tx, parent *ent.Run, reason api.RunReason) error {
	tx.Publish(Changed(parent))
	_, err := tx.Exec(ctx, "UPDATE runs SET reason_code = $2, reason_message = $3 WHERE id = $1 AND status = 'COMPLETED'",
		parent.ID, reason.Code, reason.Message)
	return err
}

// SetRow replaces the row of a part, after its address was corrected.
func SetRow(ctx context.Context, tx *db.Tx, part *ent.Run, row json.RawMessage) error {
	tx.Publish(Changed(part))
	// A claim stores a row with its columns in order, and SameParameters compares the text.
	ordered := target.Overlay(nil, row)
	return tx.Run.UpdateOneID(part.ID).SetParameters(ordered).SetPartName(PartName(row)).Exec(access.System(ctx))
}

// PartName is a row's first value that is no mail address, or else its first. Several rows may have the same name.
func PartName(row json.RawMessage) string {
	values := gjson.GetBytes(row, "@values").Array()
	name := lo.FindOrElse(values, lo.FirstOrEmpty(values), func(value gjson.Result) bool { return !strings.Contains(value.Str, "@") })
	return db.Clean(tmpl.OneLine(name.String(), 100))
}

// RowKey identifies a part's row from one tick to the next, by all its values. It is empty for a run that is no part.
func RowKey(r *ent.Run) string {
	if r.ParentID == "" {
		return ""
	}
	return KeyOf(r.Parameters)
}

// KeyOf is RowKey for a part with these parameters. Their order and the hidden ones make no difference.
func KeyOf(parameters json.RawMessage) string {
	values := map[string]string{}
	for name, value := range gjson.ParseBytes(parameters).Map() {
		if !strings.HasPrefix(name, "@") {
			values[name] = value.String()
		}
	}
	return id.Hash("row", string(plainjson.Encode(values)))
}

// Undelivered matches the runs with a message that was given up.
func Undelivered(runs *sql.Selector) {
	deliveries := sql.Table(delivery.Table)
	ofRun := sql.ColumnsEQ(deliveries.C(delivery.FieldRunID), runs.C(entrun.FieldID))
	failed := sql.EQ(deliveries.C(delivery.FieldStatus), string(delivery.StatusFAILED))
	runs.Where(sql.Exists(sql.Select(deliveries.C(delivery.FieldID)).From(deliveries).Where(sql.And(ofRun, failed))))
}

package schedule

import (
	"context"
	"reflect"
	"strings"
	"time"

	"belfry/ent"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/db"
)

// store sets every column from row but the id and the two times, which are ent's. The schedule is new or locked.
func store(m *ent.ScheduleMutation, row *ent.Schedule) error {
	for field, value := range reflect.ValueOf(row).Elem().Fields() {
		// A secret column has no JSON name.
		column, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Name == "TargetSealed" {
			column = entschedule.FieldTargetSealed
		}
		var err error
		switch empty := value.Kind() == reflect.Pointer && value.IsNil() || value.Kind() == reflect.Slice && value.Len() == 0; {
		case !entschedule.ValidColumn(column), column == entschedule.FieldID, column == entschedule.FieldCreatedAt, column == entschedule.FieldUpdatedAt:
		case column == entschedule.FieldTags:
			m.SetTags(append([]string{}, row.Tags...))
		case !empty:
			err = m.SetField(column, reflect.Indirect(value).Interface())
		case !m.Op().Is(ent.OpCreate):
			err = m.ClearField(column)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// save writes a locked schedule. editedAt is what it then gives as the time of its last edit.
func save(ctx context.Context, tx *db.Tx, row *ent.Schedule, editedAt time.Time) (*ent.Schedule, error) {
	update := tx.Schedule.UpdateOneID(row.ID).SetUpdatedAt(editedAt)
	if err := store(update.Mutation(), row); err != nil {
		return nil, err
	}
	return update.Save(access.System(ctx))
}

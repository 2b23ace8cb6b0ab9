package notify

import (
	"context"
	"fmt"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/config/setting"
	"belfry/internal/db"
	"belfry/internal/schedule"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

// CheckAudience is a schedule.Extension's Prepare, after those of the audience and the parameters.
// It refuses a list with a row whose mail could not be sent.
func (s *Service) CheckAudience(ctx context.Context, tx *db.Tx, e schedule.Edit) error {
	in := e.Input
	unchanged := in.AudienceRows == nil && in.Notifications == nil && in.Parameters == nil
	if unchanged || len(e.Schedule.AudienceRows) == 0 {
		return nil
	}
	notifications, err := s.notificationsAfter(ctx, tx, e)
	if err != nil {
		return err
	}
	domains, err := setting.Get[[]string](ctx, tx.Client, setting.RecipientDomains, nil)
	if err != nil {
		return err
	}
	owners, err := access.Viewers(ctx, tx.Client, e.Schedule.OwnerID)
	if err != nil {
		return err
	}
	named := variable.Lookup(tx.Context(ctx), s.DB, owners[e.Schedule.OwnerID])
	for i, row := range gjson.ParseBytes(e.Schedule.AudienceRows).Array() {
		v := &tmpl.Vars{Params: target.Overlay(e.Schedule.Parameters, []byte(row.Raw)), Named: named}
		for _, n := range notifications {
			entries := lo.Filter(n.Recipients, readsParameter)
			refusal := apperr.As(checkEntries(entries, v, domains))
			if refusal == nil {
				continue
			}
			// Of several recipients, the one at fault is the first that is wrong by itself, and not merely empty.
			faulty, found := lo.Find(entries, func(entry string) bool {
				return tmpl.Render(entry, v) != "" && checkEntries([]string{entry}, v, domains) != nil
			})
			if found {
				entries = []string{faulty}
			}
			columns := strings.Join(tmpl.Below("params", entries...), ", ")
			return apperr.Invalid(fmt.Sprint("audienceRows.", i), "row %d, column %s: %s", i+1, columns, refusal.Message)
		}
	}
	return nil
}

func checkEntries(entries []string, v *tmpl.Vars, domains []string) error {
	addresses, err := addressesIn(entries, v)
	if err != nil {
		return err
	}
	return within(domains, addresses)
}

// notificationsAfter returns the notifications that a schedule has once an edit is stored.
func (s *Service) notificationsAfter(ctx context.Context, tx *db.Tx, e schedule.Edit) ([]*ent.Notification, error) {
	if e.Input.Notifications == nil && e.Old != nil {
		return notificationsOf(access.System(ctx), tx.Client, e.Old.ID)
	}
	_, planned, err := s.planEdit(ctx, tx, e)
	return planned, err
}

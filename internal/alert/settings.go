package alert

import (
	"context"
	"strings"
	"time"

	"belfry/ent"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/config/setting"
	"belfry/internal/db"
	"belfry/internal/trigger"
)

const clockLayout = "15:04"

func settingKey(userID string) string { return "alerts." + userID }

func settingsOf(ctx context.Context, c *ent.Client, userID string) (*api.AlertSettings, error) {
	settings, err := setting.Get(ctx, c, settingKey(userID), api.AlertSettings{Mail: true})
	return &settings, err
}

// Settings returns how the viewer is told of alerts.
func (s *Service) Settings(ctx context.Context) (*api.AlertSettings, error) {
	v, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	return settingsOf(ctx, s.DB.Read, v.ID)
}

// UpdateSettings sets how the viewer is told of alerts.
func (s *Service) UpdateSettings(ctx context.Context, in api.AlertSettingsInput) (*api.AlertSettings, error) {
	v, err := access.User(ctx)
	if err != nil {
		return nil, err
	}
	settings := &api.AlertSettings{Mail: in.Mail}
	if in.QuietHours != nil {
		hours, err := checkQuietHours(in.QuietHours)
		if err != nil {
			return nil, apperr.Under("quietHours", err)
		}
		settings.QuietHours = hours
	}
	return settings, s.DB.Tx(ctx, func(tx *db.Tx) error {
		if err := setting.Put(ctx, tx, settingKey(v.ID), settings); err != nil {
			return err
		}
		return s.Mailer.HoldUntil(ctx, tx, v.ID, quietUntil(settings.QuietHours, time.Now()))
	})
}

func checkQuietHours(in *api.QuietHoursInput) (*api.QuietHours, error) {
	start, err := time.Parse(clockLayout, strings.TrimSpace(in.Start))
	if err != nil {
		return nil, apperr.Invalid("start", "must be a time of day such as 22:00")
	}
	end, err := time.Parse(clockLayout, strings.TrimSpace(in.End))
	if err != nil {
		return nil, apperr.Invalid("end", "must be a time of day such as 07:00")
	}
	if end.Equal(start) {
		return nil, apperr.Invalid("end", "must differ from the start")
	}
	zone, err := trigger.Zone(in.TimeZone)
	if err != nil {
		return nil, apperr.Invalid("timeZone", "is not an IANA time zone such as Europe/Berlin")
	}
	return &api.QuietHours{Start: start.Format(clockLayout), End: end.Format(clockLayout), TimeZone: zone.String()}, nil
}

// QuietUntil returns the end of the user's quiet hours when now is in them, and otherwise now.
func QuietUntil(ctx context.Context, c *ent.Client, userID string, now time.Time) (time.Time, error) {
	settings, err := settingsOf(ctx, c, userID)
	return quietUntil(settings.QuietHours, now), err
}

// quietUntil steps forward minute by minute until the quiet hours are over. That way, a change to or from
// daylight saving time needs no special case.
func quietUntil(hours *api.QuietHours, now time.Time) time.Time {
	if hours == nil {
		return now
	}
	zone, err := trigger.Zone(hours.TimeZone)
	if err != nil {
		return now
	}
	for isQuiet(hours, now.In(zone)) {
		now = now.Truncate(time.Minute).Add(time.Minute)
	}
	return now
}

func isQuiet(hours *api.QuietHours, local time.Time) bool {
	clock := local.Format(clockLayout)
	if overnight := hours.End < hours.Start; overnight {
		return clock >= hours.Start || clock < hours.End
	}
	return clock >= hours.Start && clock < hours.End
}

package notify

import (
	"cmp"
	"context"
	"time"

	"belfry/ent"
	entchannel "belfry/ent/channel"
	"belfry/ent/notification"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/channel/email"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/markup"
	"belfry/internal/netguard"
)

// Channels lists every channel by name.
func (s *Service) Channels(ctx context.Context) ([]*ent.Channel, error) {
	return s.DB.Read.Channel.Query().Order(db.ByName).All(ctx)
}

// Channel returns a channel, or nil.
func (s *Service) Channel(ctx context.Context, id string) (*ent.Channel, error) {
	return loader.Row(ctx, "channel", id, func(c *ent.Channel) string { return c.ID },
		func(ctx context.Context, ids []string) ([]*ent.Channel, error) {
			return s.DB.Read.Channel.Query().Where(entchannel.IDIn(ids...)).All(ctx)
		})
}

// Settings returns a channel's settings without their secrets to an admin, and nil to anyone else.
func (s *Service) Settings(ctx context.Context, row *ent.Channel) (*api.ChannelSettings, error) {
	if !isAdmin(ctx) {
		return nil, nil
	}
	settings, err := s.open(row)
	return settings.Describe(), err
}

// LastError is for admins alone, since it may name the recipients of anyone's message.
func LastError(ctx context.Context, row *ent.Channel) *i18n.Text {
	if !isAdmin(ctx) {
		return nil
	}
	return api.NilIfZero(row.LastError)
}

func isAdmin(ctx context.Context) bool {
	v := access.From(ctx)
	return v != nil && v.Admin
}

// NotificationCount counts those notifications of a channel that the viewer may read.
func (s *Service) NotificationCount(ctx context.Context, channelID string) (int, error) {
	return loader.One(ctx, "channel notifications", channelID, func(ctx context.Context, ids []string) (map[string]int, error) {
		var rows []struct {
			ChannelID string `json:"channel_id"`
			Count     int
		}
		err := s.DB.Read.Notification.Query().Where(notification.ChannelIDIn(ids...)).
			GroupBy(notification.FieldChannelID).Aggregate(ent.Count()).Scan(ctx, &rows)
		counts := map[string]int{}
		for _, row := range rows {
			counts[row.ChannelID] = row.Count
		}
		return counts, err
	})
}

// CreateChannel registers a channel.
func (s *Service) CreateChannel(ctx context.Context, in api.CreateChannelInput) (*ent.Channel, error) {
	if _, err := access.Admin(ctx); err != nil {
		return nil, err
	}
	name, err := apperr.Name("name", in.Name)
	if err != nil {
		return nil, err
	}
	kind, _ := member(in.Config)
	if kind == "" {
		return nil, apperr.Invalid("config", "names no kind of channel")
	}
	sealed, err := s.seal(kind, kinds[kind].Blank(channel.Hook{}), in.Config)
	if err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Channel, error) {
		return nameTaken(tx.Channel.Create().SetName(name).SetKind(kind).SetConfigSealed(sealed).Save(ctx))
	})
}

// UpdateChannel changes a channel. Deliveries that wait for a retry use the new settings.
func (s *Service) UpdateChannel(ctx context.Context, id string, in api.UpdateChannelInput) (*ent.Channel, error) {
	if _, err := access.Admin(ctx); err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Channel, error) {
		row, err := access.ForWrite(ctx, "channel", tx.Channel.Get, id)
		if err != nil {
			return nil, err
		}
		name, err := apperr.Name("name", api.Or(in.Name, row.Name))
		if err != nil {
			return nil, err
		}
		sealed := row.ConfigSealed
		if in.Config != nil {
			settings, err := s.open(row)
			if err != nil {
				// Settings that were sealed with a lost key can still be replaced whole.
				settings = kinds[row.Kind].Blank(channel.Hook{})
			}
			before := oauthOf(settings)
			sealed, err = s.seal(row.Kind, settings, in.Config)
			if err != nil {
				return nil, err
			}
			if err := s.updateSignIn(ctx, tx, row, before, oauthOf(settings)); err != nil {
				return nil, err
			}
		}
		return nameTaken(tx.Channel.UpdateOne(row).SetName(name).SetConfigSealed(sealed).Save(ctx))
	})
}

func (s *Service) seal(kind entchannel.Kind, settings channel.Channel, in *api.ChannelConfigInput) ([]byte, error) {
	given, input := member(in)
	if given != kind {
		return nil, apperr.Invalid("config", "must be %s: a channel's kind cannot change", kinds[kind].Field)
	}
	if err := settings.Apply(input); err != nil {
		return nil, apperr.Under("config."+kinds[kind].Field, err)
	}
	if err := settings.Check(); err != nil {
		return nil, apperr.Under("config."+kinds[kind].Field, err)
	}
	return s.Box.Seal(channel.JSON(settings)), nil
}

func nameTaken(row *ent.Channel, err error) (*ent.Channel, error) {
	if ent.IsConstraintError(err) {
		err = apperr.Invalid("name", "another channel has this name")
	}
	return row, err
}

// TestChannel sends a short message at once, with no retry. Mail goes to recipient, or else to the viewer.
func (s *Service) TestChannel(ctx context.Context, channelID, recipient string) (*api.ChannelTest, error) {
	v, err := access.Admin(ctx)
	if err != nil {
		return nil, err
	}
	row, err := access.ForRead(ctx, "channel", s.DB.Read.Channel.Get, channelID)
	if err != nil {
		return nil, err
	}
	settings, err := s.open(row)
	if err != nil {
		return nil, err
	}
	admin, err := s.DB.Read.User.Get(ctx, v.ID)
	if err != nil {
		return nil, err
	}
	m := &channel.Message{
		ID: id.New("tst"), Title: "Test from Belfry", Outcome: channel.Completed, Link: s.Config.PublicURL, Origin: channel.HostOf(s.Config.PublicURL),
		Body:  "The channel **" + markup.Escape(row.Name) + "** works.",
		Event: channel.Event{Type: "channel.test", Timestamp: time.Now().UTC()},
	}
	m.Recipients, err = email.Recipients("recipient", []string{cmp.Or(recipient, admin.Email)})
	if err != nil {
		return nil, err
	}
	if len(m.Recipients) != 1 {
		return nil, apperr.Invalid("recipient", "must be one mail address")
	}
	var words i18n.Text
	for _, part := range settings.Parts(m) {
		if err := part.Send(ctx, netguard.Client(true)); err != nil {
			words = i18n.Of(err)
			break
		}
	}
	return &api.ChannelTest{Ok: words == "", Error: api.NilIfZero(words)},
		s.DB.Tx(ctx, func(tx *db.Tx) error { return noteUse(ctx, tx, row.ID, words) })
}

// noteUse records on a channel how its latest message went.
func noteUse(ctx context.Context, tx *db.Tx, channelID string, failure i18n.Text) error {
	if channelID == "" {
		return nil
	}
	return tx.Channel.Update().Where(entchannel.ID(channelID)).SetLastUsedAt(time.Now()).SetLastError(failure).Exec(ctx)
}

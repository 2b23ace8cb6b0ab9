package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"belfry/ent"
	entchannel "belfry/ent/channel"
	"belfry/internal/api"
	"belfry/internal/channel"
	"belfry/internal/channel/discord"
	"belfry/internal/channel/email"
	"belfry/internal/channel/googlechat"
	"belfry/internal/channel/ntfy"
	"belfry/internal/channel/pagerduty"
	"belfry/internal/channel/slack"
	"belfry/internal/channel/teams"
	"belfry/internal/channel/telegram"
	"belfry/internal/channel/webhook"
)

var kinds = map[entchannel.Kind]channel.Kind{
	entchannel.KindEMAIL:       email.Kind,
	entchannel.KindSLACK:       slack.Kind,
	entchannel.KindTEAMS:       teams.Kind,
	entchannel.KindDISCORD:     discord.Kind,
	entchannel.KindTELEGRAM:    telegram.Kind,
	entchannel.KindGOOGLE_CHAT: googlechat.Kind,
	entchannel.KindSLACK_BOT:   slack.BotKind,
	entchannel.KindPAGERDUTY:   pagerduty.Kind,
	entchannel.KindNTFY:        ntfy.Kind,
	entchannel.KindWEBHOOK:     webhook.Kind,
}

// Kinds lists the kinds of channel.
func Kinds() []entchannel.Kind { return slices.Sorted(maps.Keys(kinds)) }

// kindAt returns the kind whose service a host belongs to, or else the plain webhook.
func kindAt(host string) entchannel.Kind {
	for name, k := range kinds {
		for _, domain := range k.Hosts {
			if strings.HasSuffix("."+strings.ToLower(host), "."+domain) {
				return name
			}
		}
	}
	return entchannel.KindWEBHOOK
}

// open returns a stored channel's settings.
func (s *Service) open(row *ent.Channel) (channel.Channel, error) {
	plain, err := s.Box.Open(row.ConfigSealed)
	if err != nil {
		return nil, fmt.Errorf("opening channel %s: %w", row.ID, err)
	}
	settings := kinds[row.Kind].Blank(channel.Hook{})
	if mail, isMail := settings.(*email.Config); isMail {
		mail.AccessToken = func(ctx context.Context) (string, error) { return s.accessToken(ctx, row, mail.OAuth) }
	}
	return settings, json.Unmarshal(plain, settings)
}

// member returns the kind that an input is for, and that member. A member that no kind claims gives none.
func member(in *api.ChannelConfigInput) (entchannel.Kind, any) {
	for field, value := range reflect.ValueOf(in).Elem().Fields() {
		for name, k := range kinds {
			if strings.EqualFold(k.Field, field.Name) && !value.IsNil() {
				return name, value.Interface()
			}
		}
	}
	return "", nil
}

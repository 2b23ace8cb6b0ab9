package notify

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"belfry/ent"
	entchannel "belfry/ent/channel"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/channel/discord"
	"belfry/internal/channel/email"
	"belfry/internal/channel/googlechat"
	"belfry/internal/channel/slack"
	"belfry/internal/channel/teams"
	"belfry/internal/channel/telegram"
	"belfry/internal/channel/webhook"
)

// kind is what this package needs to know of a kind of channel.
type kind struct {
	// field is the kind's member of ChannelConfigInput.
	field string
	// blank returns settings that are empty but for the address, where the kind has one.
	blank func(hook channel.Hook) channel.Channel
	// direct says that one address is all the kind needs, and hosts are the domains of such addresses.
	direct bool
	hosts  []string
	// width is how many deliveries an instance sends to one destination at once.
	// A chat takes one, so that the parts of two messages do not mix.
	width int
	// uploads says that charts go as bytes, not as links.
	uploads bool
}

var kinds = map[entchannel.Kind]kind{
	entchannel.KindEMAIL: {
		field: "email", width: 4, uploads: true,
		blank: func(channel.Hook) channel.Channel { return &email.Config{} },
	},
	entchannel.KindSLACK: {
		field: "slack", width: 1, direct: true, hosts: []string{"hooks.slack.com"},
		blank: func(h channel.Hook) channel.Channel { return &slack.Config{Hook: h} },
	},
	entchannel.KindTEAMS: {
		field: "teams", width: 1, direct: true, hosts: []string{"api.powerplatform.com", "webhook.office.com"},
		blank: func(h channel.Hook) channel.Channel { return &teams.Config{Hook: h} },
	},
	entchannel.KindDISCORD: {
		field: "discord", width: 1, uploads: true, direct: true, hosts: []string{"discord.com", "discordapp.com"},
		blank: func(h channel.Hook) channel.Channel { return &discord.Config{Hook: h} },
	},
	entchannel.KindTELEGRAM: {
		field: "telegram", width: 1, uploads: true,
		blank: func(channel.Hook) channel.Channel { return &telegram.Config{} },
	},
	entchannel.KindGOOGLE_CHAT: {
		field: "googleChat", width: 1, direct: true, hosts: []string{"chat.googleapis.com"},
		blank: func(h channel.Hook) channel.Channel { return &googlechat.Config{Hook: h} },
	},
	entchannel.KindWEBHOOK: {
		field: "webhook", width: 16, direct: true,
		blank: func(h channel.Hook) channel.Channel { return &webhook.Config{Hook: h} },
	},
}

// Kinds lists the kinds of channel.
func Kinds() []entchannel.Kind { return slices.Sorted(maps.Keys(kinds)) }

// kindAt returns the kind whose service a host belongs to, or else the plain webhook.
func kindAt(host string) entchannel.Kind {
	for name, k := range kinds {
		for _, domain := range k.hosts {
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
	settings := kinds[row.Kind].blank(channel.Hook{})
	return settings, json.Unmarshal(plain, settings)
}

// member returns the kind that an input is for, with its webhook input where it has one. A member that no kind claims gives none.
func member(in *api.ChannelConfigInput) (entchannel.Kind, *api.WebhookInput) {
	for field, value := range reflect.ValueOf(in).Elem().Fields() {
		for name, k := range kinds {
			if strings.EqualFold(k.field, field.Name) && !value.IsNil() {
				hook, _ := value.Interface().(*api.WebhookInput)
				return name, hook
			}
		}
	}
	return "", nil
}

// hooked is the settings of a kind that is reached by one address.
type hooked interface{ Address() *channel.Hook }

// apply lays an input over settings of its kind. A stored secret is kept when the input has none,
// unless it would then go to another server.
func apply(settings channel.Channel, in *api.ChannelConfigInput) error {
	switch c := settings.(type) {
	case *email.Config:
		smtp := in.Email
		username, password := api.Or(smtp.Username, ""), smtp.Password
		if password == nil && username != "" {
			if c.Password != "" && !strings.EqualFold(strings.TrimSpace(smtp.Host), c.Host) {
				return apperr.Invalid("password", "must be given again when the server changes")
			}
			password = &c.Password
		}
		*c = email.Config{
			Host: smtp.Host, Port: smtp.Port, From: smtp.From, Security: email.Security(smtp.Security),
			Username: username, Password: api.Or(password, ""),
		}
	case *telegram.Config:
		bot := in.Telegram
		apiURL := api.Or(bot.APIURL, c.APIURL)
		if bot.BotToken == "" && c.BotToken != "" && apiURL != c.APIURL {
			return apperr.Invalid("botToken", "must be given again when the server changes")
		}
		*c = telegram.Config{BotToken: cmp.Or(bot.BotToken, c.BotToken), ChatID: bot.ChatID, APIURL: apiURL}
	case hooked:
		_, hook := member(in)
		c.Address().URL = cmp.Or(hook.URL, c.Address().URL)
		if signed, ok := c.(*webhook.Config); ok {
			signed.Secret = api.Or(hook.Secret, signed.Secret)
		} else if api.Or(hook.Secret, "") != "" {
			return apperr.Invalid("secret", "only a plain webhook is signed")
		}
	}
	return settings.Check()
}

// describe returns settings without their secrets.
func describe(settings channel.Channel) *api.ChannelSettings {
	switch c := settings.(type) {
	case *email.Config:
		return &api.ChannelSettings{
			Host: c.Host, Port: &c.Port, From: &c.From, Security: new(api.SMTPSecurity(c.Security)),
			Username: api.NilIfZero(c.Username), HasSecret: c.Password != "",
		}
	case *telegram.Config:
		return &api.ChannelSettings{Host: hostOf(cmp.Or(c.APIURL, telegram.DefaultAPI)), ChatID: &c.ChatID}
	case *webhook.Config:
		return &api.ChannelSettings{Host: hostOf(c.URL), HasSecret: c.Secret != ""}
	case hooked:
		return &api.ChannelSettings{Host: hostOf(c.Address().URL)}
	}
	return nil
}

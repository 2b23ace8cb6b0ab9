// Package pagerduty opens and closes incidents through the Events API v2.
// https://developer.pagerduty.com/docs/events-api-v2-overview
package pagerduty

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/samber/lo"

	"belfry/internal/api"
	"belfry/internal/channel"
	"belfry/internal/markup"
	"belfry/internal/tmpl"
)

const (
	defaultAPI = "https://events.pagerduty.com"
	maxSummary = 1024
	maxDetail  = 20_000
)

// Kind is PagerDuty.
var Kind = channel.Kind{Field: "pagerDuty", Width: 1, Pages: true, Blank: func(channel.Hook) channel.Channel { return &Config{} }}

// Config is a service's integration.
type Config struct{ channel.Keyed }

// Apply implements channel.Channel.
func (c *Config) Apply(input any) error {
	in := input.(*api.PagerDutyInput)
	return c.Set("routingKey", in.RoutingKey, in.APIURL)
}

// Describe implements channel.Channel.
func (c *Config) Describe() *api.ChannelSettings {
	return &api.ChannelSettings{Host: channel.HostOf(cmp.Or(c.APIURL, defaultAPI)), APIURL: api.NilIfZero(c.APIURL), HasSecret: true}
}

// Check implements channel.Channel. Apply has checked all there is.
func (*Config) Check() error { return nil }

// Parts implements channel.Channel. A message with no incidents of its own, such as a test, opens one and resolves it.
func (c *Config) Parts(m *channel.Message) []channel.Part {
	incidents := m.Incidents
	if len(incidents) == 0 {
		incidents = []channel.Incident{
			{Key: m.ID, Summary: m.Title, Detail: m.Plain(), Footnote: m.Footnote, Link: m.Link},
			{Key: m.ID, Resolved: true},
		}
	}
	return lo.Map(incidents, func(incident channel.Incident, _ int) channel.Part {
		detail := channel.WithFootnote(tmpl.Shorten(incident.Detail, maxDetail), incident.Footnote)
		event := channel.Object{"event_action": "resolve", "dedup_key": "belfry/" + incident.Key}
		if !incident.Resolved {
			event["event_action"] = "trigger"
			event["links"] = []channel.Object{{"href": incident.Link, "text": "Belfry"}}
			event["payload"] = channel.Object{
				"summary":        tmpl.OneLine(incident.Summary, maxSummary/4),
				"source":         cmp.Or(m.Origin, "Belfry"),
				"severity":       lo.Ternary(m.Outcome == channel.Failed, "error", "warning"),
				"custom_details": channel.Object{"detail": detail},
			}
		}
		return channel.Part{
			Key: fmt.Sprint(incident.Key, incident.Resolved), Payload: channel.JSON(event),
			Page: channel.Page{Title: incident.Summary, Blocks: []markup.Block{markup.Text(detail)}},
			Send: func(ctx context.Context, client *http.Client) error {
				body := channel.JSON(lo.Assign(event, channel.Object{"routing_key": c.Key}))
				return c.Hide(channel.Request{URL: cmp.Or(c.APIURL, defaultAPI) + "/v2/enqueue", Body: body}.Post(ctx, client))
			},
		}
	})
}

package slack

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/channel"
	"belfry/internal/i18n"
	"belfry/internal/tmpl"
)

// With a bot token, a message is posted with chat.postMessage, and a file in three calls.
// https://docs.slack.dev/messaging/working-with-files

const defaultAPI = "https://slack.com/api"

// BotKind is Slack through an app.
var BotKind = channel.Kind{Field: "slackBot", Width: 1, Uploads: true, Blank: func(channel.Hook) channel.Channel { return &Bot{} }}

// Bot is an app and its channel.
type Bot struct {
	channel.Keyed
	Channel string `json:"channel"`
}

// Apply implements channel.Channel.
func (b *Bot) Apply(input any) error {
	in := input.(*api.SlackBotInput)
	b.Channel = in.Channel
	return b.Set("botToken", in.BotToken, in.APIURL)
}

// Describe implements channel.Channel.
func (b *Bot) Describe() *api.ChannelSettings {
	return &api.ChannelSettings{Host: channel.HostOf(cmp.Or(b.APIURL, defaultAPI)), ChatID: &b.Channel, APIURL: api.NilIfZero(b.APIURL), HasSecret: true}
}

// Check implements channel.Channel.
func (b *Bot) Check() (err error) {
	b.Channel, err = apperr.Name("channel", b.Channel)
	return err
}

// Parts implements channel.Channel. All that follows the first page goes into its thread.
func (b *Bot) Parts(m *channel.Message) (parts []channel.Part) {
	images := m.UploadedImages()
	for i, page := range m.Pages(channel.Layout{Limit: maxPage, Size: size, GridWidth: 72, Apart: images}) {
		body := payload(page, m.Language, false)
		parts = append(parts, channel.Part{Key: channel.PageKey(i), Page: page, Payload: body, Send: func(ctx context.Context, client *http.Client) error {
			form := url.Values{
				"channel":      {b.Channel},
				"text":         {gjson.GetBytes(body, "text").Str},
				"blocks":       {gjson.GetBytes(body, "blocks").Raw},
				"unfurl_links": {"false"},
			}
			if i > 0 && len(m.Thread) == 2 {
				form.Set("thread_ts", m.Thread[1])
			}
			answer, err := b.call(ctx, client, "chat.postMessage", form)
			if err == nil && i == 0 {
				m.Thread = []string{answer.Get("channel").Str, answer.Get("ts").Str}
			}
			return err
		}})
	}
	for _, file := range append(images, m.UploadedFiles()...) {
		parts = append(parts, channel.FilePart(file, []byte("{}"), func(ctx context.Context, client *http.Client) error { return b.upload(ctx, client, m, file) }))
	}
	return parts
}

func (b *Bot) upload(ctx context.Context, client *http.Client, m *channel.Message, file channel.File) error {
	place, err := b.call(ctx, client, "files.getUploadURLExternal", url.Values{"filename": {file.Name}, "length": {strconv.Itoa(len(file.Content))}})
	if err == nil {
		header := http.Header{"Content-Type": {"application/octet-stream"}}
		err = channel.Request{URL: place.Get("upload_url").Str, Header: header, Body: file.Content}.Post(ctx, client)
	}
	if err == nil {
		_, err = b.call(ctx, client, "files.completeUploadExternal", url.Values{
			"files":      {string(channel.JSON([]channel.Object{{"id": place.Get("file_id").Str, "title": file.Label()}}))},
			"channel_id": {cmp.Or(lo.NthOrEmpty(m.Thread, 0), b.Channel)}, "thread_ts": {lo.NthOrEmpty(m.Thread, 1)},
		})
	}
	return err
}

var passingErrors = []string{"ratelimited", "rate_limited", "internal_error", "fatal_error", "service_unavailable", "request_timeout"}

// call judges the body too: Slack refuses with a 200.
func (b *Bot) call(ctx context.Context, client *http.Client, method string, form url.Values) (answer gjson.Result, err error) {
	header := http.Header{"Authorization": {"Bearer " + b.Key}, "Content-Type": {"application/x-www-form-urlencoded"}}
	err = channel.Request{URL: cmp.Or(b.APIURL, defaultAPI) + "/" + method, Header: header, Body: []byte(form.Encode()), Answer: &answer}.Post(ctx, client)
	if code := answer.Get("error").Str; err == nil && !answer.Get("ok").Bool() {
		words := tmpl.OneLine(method+": "+code+" "+answer.Get("needed").Str, 200)
		err = &channel.Error{Message: i18n.Plain(words), Permanent: !slices.Contains(passingErrors, code), RateLimited: strings.HasSuffix(code, "limited")}
	}
	return answer, b.Hide(err)
}

package channeltest

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// The rules of each service. They also refuse what a real service would let through to ping people.
var (
	Slack      = Rules{http.StatusOK, "ok", checked(readSlack)}
	Teams      = Rules{http.StatusAccepted, "", checked(readTeams)}
	Discord    = Rules{http.StatusOK, `{"id":"1"}`, checked(readDiscord)}
	GoogleChat = Rules{http.StatusOK, `{"name":"spaces/a/messages/b"}`, checked(readGoogleChat)}
	Telegram   = Rules{http.StatusOK, `{"ok":true}`, checked(readTelegram)}
	Webhook    = Rules{http.StatusNoContent, "", checked(readWebhook)}
)

// check collects a request's faults, and what its reader would see.
type check struct {
	Post
	body   gjson.Result
	faults []error
	seen   strings.Builder
}

func checked(read func(*check)) func(Post) (string, error) {
	return func(post Post) (string, error) {
		c := &check{Post: post, body: gjson.ParseBytes(post.JSON)}
		c.require(len(post.Files) > 0 || json.Valid(post.JSON) && utf8.Valid(post.JSON), "not JSON")
		read(c)
		return c.seen.String(), errors.Join(c.faults...)
	}
}

func (c *check) require(ok bool, format string, args ...any) {
	if !ok {
		c.faults = append(c.faults, fmt.Errorf(format, args...))
	}
}

func (c *check) length(what, text string, limit int) {
	n := len(utf16.Encode([]rune(text)))
	c.require(strings.TrimSpace(text) != "" && n <= limit, "%s has %d characters, not 1 to %d", what, n, limit)
}

func (c *check) see(text string) { c.seen.WriteString(text + "\n") }

// html reads strict markup with only the given tags, and returns its text and the number of its elements.
func (c *check) html(source string, tags ...string) (text string, elements int) {
	// XML has no room for these two, which HTML has.
	source = strings.NewReplacer("<br>", "<br/>", "\ufffe", "?", "\uffff", "?").Replace(source)
	decoder := xml.NewDecoder(strings.NewReader("<r>" + source + "</r>"))
	var out strings.Builder
	for {
		token, err := decoder.Token()
		if err != nil {
			c.require(errors.Is(err, io.EOF), "can't parse entities: %v", err)
			return out.String(), elements - 1
		}
		switch token := token.(type) {
		case xml.CharData:
			out.Write(token)
		case xml.StartElement:
			c.require(elements == 0 || slices.Contains(tags, token.Name.Local), "unsupported tag %s", token.Name.Local)
			for _, attribute := range token.Attr {
				c.require(attribute.Name.Local == "href" && strings.HasPrefix(strings.ToLower(attribute.Value), "http"), "bad attribute %v", attribute)
			}
			elements++
			if token.Name.Local == "br" {
				out.WriteString("\n")
			}
		}
	}
}

var slackLink = regexp.MustCompile(`<(?i:https?)://[^<>|]+\|([^<>]*)>`)

func readSlack(c *check) {
	unescape := func(text string) string {
		text = slackLink.ReplaceAllString(text, "$1")
		c.require(!strings.Contains(text, "<"), "invalid_payload: a control sequence in %q", text)
		return html.UnescapeString(text)
	}
	c.length("no_text: text", unescape(c.body.Get("text").Str), 4000)
	blocks := c.body.Get("blocks").Array()
	c.require(len(blocks) <= 50, "invalid_blocks: too many")
	var all string
	for _, block := range blocks {
		text := block.Get("text.text").Str
		all += text
		switch block.Get("type").Str {
		case "header":
			c.length("invalid_blocks: header", text, 150)
		case "section":
			if fields := block.Get("fields").Array(); len(fields) > 0 {
				c.require(len(fields) <= 10 && text == "", "invalid_blocks: %d fields", len(fields))
				for _, field := range fields {
					c.length("invalid_blocks: field", field.Get("text").Str, 2000)
					c.require(field.Get("verbatim").Bool(), "bare words would mention people")
					text += field.Get("text").Str + "\n"
				}
				all += text
				break
			}
			c.length("invalid_blocks: section", text, 3000)
			c.require(block.Get("text.verbatim").Bool(), "bare words would mention people")
			c.require(strings.Count(text, "```")%2 == 0, "an open code block")
		default:
			c.length("invalid_blocks: image_url", block.Get("image_url").Str, 3000)
			c.length("invalid_blocks: alt_text", block.Get("alt_text").Str, 2000)
			text = block.Get("title.text").Str
		}
		c.see(unescape(text))
	}
	c.length("invalid_blocks: all blocks", all, 13_000)
}

func readTeams(c *check) {
	c.require(len(c.JSON) <= 20_000, "%d bytes", len(c.JSON))
	card := c.body.Get("attachments.0.content")
	c.require(c.body.Get("type").Str == "message" && card.Get("type").Str == "AdaptiveCard" &&
		c.body.Get("attachments.0.contentType").Str == "application/vnd.microsoft.card.adaptive", "not a card")
	c.require(card.Get("version").Str == "1.4" && !card.Get("msteams.entities").Exists(), "a newer card, or mentions")
	c.cardElements(card.Get("body"))
}

func (c *check) cardElements(elements gjson.Result) {
	for _, element := range elements.Array() {
		if element.Get("type").Str == "ColumnSet" {
			c.cardElements(element.Get("columns.#.items|@flatten"))
			continue
		}
		c.require(element.Get("inlines.0.text").Str != "" || element.Get("url").Str != "", "an empty element")
		var line string
		for _, run := range element.Get("inlines").Array() {
			line += run.Get("text").Str
		}
		c.see(line)
	}
}

var backslashed = regexp.MustCompile(`\\([[:punct:]])`)

func readDiscord(c *check) {
	c.require(c.URL.Query().Get("wait") == "true" && strings.HasPrefix(c.UserAgent(), "DiscordBot ("), "no wait, or a foreign agent")
	if !c.body.Get("embeds").Exists() {
		c.require(c.Files["files[0]"] != nil, "50006: an empty message")
		return
	}
	c.require(c.body.Get("allowed_mentions.parse").Raw == "[]" && !strings.Contains(string(c.JSON), "@everyone"), "mentions")
	var all string
	for _, embed := range c.body.Get("embeds").Array() {
		title := embed.Get("title").Str
		description := embed.Get("description")
		c.length("50035: title", title, 256)
		if description.Exists() {
			c.length("50035: description", description.Str, 4096)
		}
		c.require(strings.Count(description.Str, "```")%2 == 0, "an open code block")
		c.require(embed.Get("image").Exists() == (c.Files["files[0]"] != nil), "50035: the image and its file differ")
		all += title + description.Str
		c.see(backslashed.ReplaceAllString(title+"\n"+description.Str, "$1"))
	}
	c.length("50006: all embeds", all, 6000)
}

func readTelegram(c *check) {
	if field := map[string]string{"sendPhoto": "photo", "sendDocument": "document"}[path.Base(c.URL.Path)]; field != "" {
		c.require(len(c.Files[field]) > 0 && c.FormValue("chat_id") != "", "there is no %s in the request", field)
		c.length("caption", cmp.Or(c.FormValue("caption"), "none"), 1024)
		c.see(c.FormValue("caption"))
		return
	}
	source := c.body.Get("text").Str
	c.require(c.body.Get("chat_id").Str != "" && c.body.Get("parse_mode").Str == "HTML", "chat not found")
	text, spans := c.html(source, "b", "i", "s", "a", "code", "pre")
	c.length("message", text, 4096)
	c.require(len(source) <= 32768 && spans <= 100, "%d bytes with %d spans", len(source), spans)
	c.see(text)
}

func readGoogleChat(c *check) {
	c.require(len(c.JSON) <= 32_000, "%d bytes", len(c.JSON))
	c.require(!c.body.Get("text").Exists() && !strings.Contains(string(c.JSON), "<users/"), "mentions")
	card := c.body.Get("cardsV2.0.card")
	title, _ := c.html(card.Get("header.title").Str)
	c.see(title)
	widgets := card.Get("sections.0.widgets").Array()
	nested := card.Get("sections.0.widgets.#.columns.columnItems.#.widgets|@flatten:{\"deep\":true}").Array()
	c.require(len(widgets)+len(nested) <= 100, "%d widgets", len(widgets)+len(nested))
	for _, widget := range widgets {
		if items := widget.Get("columns.columnItems").Array(); len(items) > 0 {
			c.require(len(items) <= 2, "%d columns", len(items))
			for _, item := range items {
				for _, part := range []string{"topLabel", "text", "bottomLabel"} {
					text, _ := c.html(item.Get("widgets.0.decoratedText."+part).Str, "b")
					c.see(text)
				}
			}
			continue
		}
		text, _ := c.html(widget.Get("textParagraph.text").Str, "b", "i", "s", "a", "br")
		c.require(text != "" || strings.HasPrefix(widget.Get("image.imageUrl").Str, "https://"), "an empty widget")
		c.see(text)
	}
}

func readWebhook(c *check) {
	id := c.Header.Get("webhook-id")
	c.require(id != "" && !strings.Contains(id, "."), "bad id %q", id)
	c.require(c.body.Get("type").Str != "" && c.body.Get("timestamp").Exists(), "no type or timestamp")
	c.see(c.body.Get("data.message").Str)
}

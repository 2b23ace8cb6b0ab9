package notify

import (
	"cmp"
	"slices"
	"strings"

	entchannel "belfry/ent/channel"
	entrun "belfry/ent/run"
	"belfry/internal/api"
	"belfry/internal/channel"
	"belfry/internal/document"
	"belfry/internal/figure"
	"belfry/internal/i18n"
	"belfry/internal/markup"
	"belfry/internal/report"
	"belfry/internal/run"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// wholeResult is the template of a notification that has none.
const wholeResult = "{{result}}"

// wording is the part of a notification that shapes its messages.
type wording struct {
	kind             entchannel.Kind
	subject, message string
	attach           []api.AttachFormat
	// stillOpen says that the message is sent at the end of maintenance, and not when its run ended.
	stillOpen bool
	// draft says that the templates are being written, and so are shown whether they fit the run or not.
	draft bool
	// linksClosed says that the run's links which need no sign-in were revoked or have expired.
	linksClosed bool
	// guest says that the reader has no account, and so does not get an error's own words.
	guest bool
}

// word fills the templates. The message that it returns has no links and no files yet.
func (w wording) word(r *report.Report, vars *tmpl.Vars) *channel.Message {
	language := target.Language(r.Schedule)
	m := &channel.Message{Outcome: outcomeOfRun(r), Language: language, Footnote: target.Footnote(r.Figures(), language)}
	v := new(*vars)
	if w.guest && v.Error != "" {
		v.Error = m.Say(i18n.Say("The run failed."))
	}
	title := w.ifFitting(r.Schedule.TitleTemplate, r, v)
	hasOwnTitle := isOwnTitle(title)
	if !hasOwnTitle && r.Run.Status == entrun.StatusFAILED {
		title = "[{{schedule_name}}] " + m.Say(i18n.Say("Failed"))
	}
	m.Title = tmpl.Title(title, v)
	if subject := w.ifFitting(w.subject, r, v); subject != "" {
		m.Subject = tmpl.Title(subject, v)
	}

	template := w.template(r, v)
	notices := w.notices(r, template)
	// One byte past what is read is enough to have the message marked as cut.
	m.Body = noticesAsMarkdown(notices) + withoutHeading(markdown(template, v, nil), m.Title)
	m.Body = m.Body[:min(len(m.Body), markup.MaxSource+1)]
	if w.kind == entchannel.KindWEBHOOK {
		return m // its event has the whole result
	}
	if !w.isForPeople() {
		m.Footnote = target.Footnote(figuresIn(m, r), language)
		return m
	}

	var weaver document.Weaver
	filled := markdown(template, v, func() string { return weaver.Insert(r.Result()...) })
	blocks := slices.Concat(notices, r.Complete(weaver.Blocks(filled)))
	if w.guest {
		blocks = document.WithoutDetails(blocks)
	}
	d := r.Titled(blocks)
	if hasOwnTitle {
		d = document.Named(blocks, language, m.Title, r.Day())
	}
	m.Heading = d.Title
	m.Subtitle = d.Subtitle
	m.Blocks = d.Blocks
	if !w.isDefault(r) {
		m.Footnote = target.Footnote(figuresIn(m, r), language)
	}
	return m
}

// figuresIn returns the figures that a message shows. Its footnote must not give away those that its template left out.
func figuresIn(m *channel.Message, r *report.Report) []*figure.Figure {
	d := m.Document()
	d.Title = strings.Join([]string{d.Title, m.Title, m.Subject}, "\n")
	return report.FiguresIn(d, r.Figures())
}

// isForPeople is false for the channels that get a result as data, or as the detail of an incident.
func (w wording) isForPeople() bool { return w.kind != entchannel.KindWEBHOOK && !kinds[w.kind].Pages }

// isDefault reports whether a message holds the whole report and nothing else.
func (w wording) isDefault(r *report.Report) bool {
	hasOwnText := !slices.Contains([]string{"", wholeResult}, strings.TrimSpace(w.message))
	return !hasOwnText && !isOwnTitle(r.Schedule.TitleTemplate)
}

func isOwnTitle(template string) bool { return template != "" && template != tmpl.DefaultTitle }

func outcomeOfRun(r *report.Report) channel.Outcome {
	switch {
	case isFailure(r.Run):
		return channel.Failed
	case run.Warned(r.Run):
		return channel.Warning
	}
	return channel.Completed
}

// template is that of the message's text.
func (w wording) template(r *report.Report, v *tmpl.Vars) string {
	return cmp.Or(w.ifFitting(w.message, r, v), wholeResult)
}

// ifFitting returns an owner's template, or nothing if it would misword a watch's run, so that the default takes its place.
func (w wording) ifFitting(template string, r *report.Report, v *tmpl.Vars) string {
	if !w.draft && target.MetaOf(r.Run).MiswordedBy(template, v) {
		return ""
	}
	return template
}

// notices open a message, so that whatever the template says, a failure or a warning does not pass for a clean result.
func (w wording) notices(r *report.Report, template string) (notices []document.Block) {
	if w.stillOpen {
		notices = append(notices, document.Notice(document.Info, i18n.Say("Maintenance is over, and this is still open.").In(target.Language(r.Schedule)), ""))
	}
	names := tmpl.Names(template)
	saysFailure := r.Run.Status == entrun.StatusFAILED && slices.Contains(names, "error") && target.MetaOf(r.Run).LastLines == ""
	saysTrouble := target.MetaOf(r.Run).News == target.NewsOfTrouble && slices.Contains(names, "result")
	if !saysFailure && !saysTrouble {
		notices = append(notices, r.Notices()...)
	}
	if w.guest {
		return document.WithoutDetails(notices)
	}
	return notices
}

func noticesAsMarkdown(notices []document.Block) string {
	var out strings.Builder
	for _, n := range notices {
		if n.Tone == document.Info {
			out.WriteString("*" + n.Text + "*\n\n")
		} else {
			out.WriteString("**" + n.Text + "** " + markup.Escape(n.Detail) + "\n\n")
		}
	}
	return out.String()
}

// withoutHeading drops a first heading that the title already ends with.
func withoutHeading(body, title string) string {
	first, rest, _ := strings.Cut(body, "\n")
	marks, heading, _ := strings.Cut(strings.TrimSpace(first), " ")
	if marks == "" || strings.Trim(marks, "#") != "" || strings.TrimSpace(rest) == "" || !strings.HasSuffix(" "+title, " "+heading) {
		return body
	}
	return rest
}

// markdown fills a message's template. Values are escaped, so that they stay text. The exceptions are the result
// and those of its fields that have several lines or members: they are Markdown, unless a program wrote them.
// result, if it is given, writes the whole result.
func markdown(template string, v *tmpl.Vars, result func() string) string {
	return tmpl.RenderMarkdown(template, v, func(value tmpl.Value) string {
		whole := value.Name == "result" || strings.HasPrefix(value.Name, "result.") && strings.Contains(value.Text, "\n")
		composite := strings.HasPrefix(value.Name, "result") && (strings.HasPrefix(value.JSON, "{") || strings.HasPrefix(value.JSON, "["))
		switch {
		case value.Name == "result" && result != nil:
			return result()
		case composite || whole && !v.Plain:
			return value.Text
		case whole:
			return markup.Literal(value.Text)
		}
		return markup.Escape(value.Text)
	})
}

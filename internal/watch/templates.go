package watch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belfry/ent/notification"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/schedule"
	"belfry/internal/tmpl"
	"belfry/internal/variable"
)

// checkTemplates refuses a template that reads something of a watch which it can never have. w is empty for a schedule that is no watch.
// It looks only at what an edit touches, so that an older schedule can still be renamed or paused.
func checkTemplates(ctx context.Context, tx *db.Tx, e schedule.Edit, w spec) error {
	in := e.Input
	newTarget := in.Target != nil
	readsNews := slices.ContainsFunc(tmpl.Names(e.Schedule.Prompt), func(name string) bool { return rootOf(name) == "news" })
	if in.Prompt != nil && readsNews && w.Source.kind() == "" {
		return apperr.Invalid("prompt", "{{%s}} has a value only in the prompt of a watch", "news")
	}

	var mentions []variable.Mention
	if in.TitleTemplate != nil || newTarget {
		mentions = variable.MentionsIn("titleTemplate", e.Schedule.TitleTemplate)
	}
	mention := func(index int, subject, message string) {
		mentions = append(mentions, variable.MentionsIn(fmt.Sprintf("notifications.%d.subject", index), subject)...)
		mentions = append(mentions, variable.MentionsIn(fmt.Sprintf("notifications.%d.message", index), message)...)
	}
	for i, n := range in.Notifications {
		mention(i, api.Or(n.Subject, ""), api.Or(n.Message, ""))
	}
	if in.Notifications == nil && newTarget && e.Old != nil {
		stored, err := tx.Notification.Query().Where(notification.ScheduleID(e.Old.ID)).Order(notification.ByPosition()).All(access.System(ctx))
		if err != nil {
			return err
		}
		for i, n := range stored {
			mention(i, n.Subject, n.Message)
		}
	}
	for _, m := range mentions {
		if err := w.checkInMessage(m); err != nil {
			return err
		}
	}
	return nil
}

func rootOf(path string) string {
	root, _, _ := strings.Cut(path, ".")
	return root
}

func (w spec) checkInMessage(m variable.Mention) error {
	root, below, _ := strings.Cut(m.Path, ".")
	switch root {
	case "news":
		return apperr.Invalid(m.Field, "{{%s}} has a value only in the prompt of a watch; a message reads the text as {{result}}", m.Path)
	case "result":
		isOwnText := w.Source.kind() != "" && w.Then == nil
		if isOwnText && below != "" && below != "title" {
			return apperr.Invalid(m.Field, "{{%s}} never has a value, since a watch's result is text; what its condition reads is in {{values.NAME}}", m.Path)
		}
	case "values":
		names := w.valueNames()
		if len(names) == 0 {
			return apperr.Invalid(m.Field, "{{%s}} has a value only for a watch whose condition reads that field", m.Path)
		}
		if below != "" && !slices.Contains(names, below) {
			return apperr.Invalid(m.Field, "{{%s}} never has a value; the condition reads %s", m.Path, strings.Join(names, ", "))
		}
	}
	return nil
}

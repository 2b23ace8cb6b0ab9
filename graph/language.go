package graph

import (
	"context"
	"strings"

	"github.com/samber/lo"

	entschedule "belfry/ent/schedule"
	"belfry/graph/scalar"
	"belfry/internal/i18n"
)

// worded gives a Text in the language of the request. A field that is bound to a Text needs no call: see scalar.MarshalSentence.
func worded(ctx context.Context, text i18n.Text) string { return text.In(scalar.Language(ctx)) }

func wordedOrNil(ctx context.Context, text *i18n.Text) *string {
	if text == nil {
		return nil
	}
	return new(worded(ctx, *text))
}

func wordedList(ctx context.Context, texts []i18n.Text) []string {
	return lo.Map(texts, func(text i18n.Text, _ int) string { return worded(ctx, text) })
}

// messageLanguage returns the language of the request as a language for messages, or nil when it names none.
func messageLanguage(ctx context.Context) *entschedule.Language {
	language := entschedule.Language(strings.ToUpper(scalar.Language(ctx)))
	if entschedule.LanguageValidator(language) != nil {
		return nil
	}
	return &language
}

package graph

import (
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/samber/lo"

	"belfry/internal/i18n"
)

// languageHeader asks for Belfry's own sentences in de or ko. It is not Accept-Language, which clients send unasked.
const languageHeader = "Belfry-Language"

func languageOf(ctx context.Context) string {
	if !graphql.HasOperationContext(ctx) {
		return ""
	}
	return graphql.GetOperationContext(ctx).Headers.Get(languageHeader)
}

func inLanguage(ctx context.Context, text string) string { return i18n.In(languageOf(ctx), text) }

// worded is the directive of the fields that hold such sentences.
func worded(ctx context.Context, _ any, next graphql.Resolver) (any, error) {
	value, err := next(ctx)
	switch text := value.(type) {
	case string:
		return inLanguage(ctx, text), err
	case *string:
		if text != nil {
			return new(inLanguage(ctx, *text)), err
		}
	case []string:
		return lo.Map(text, func(one string, _ int) string { return inLanguage(ctx, one) }), err
	}
	return value, err
}

package scalar

import (
	"context"
	"io"

	"github.com/99designs/gqlgen/graphql"

	"belfry/internal/i18n"
)

// languageHeader asks for Belfry's own sentences in de or ko. It is not Accept-Language, which clients send unasked.
const languageHeader = "Belfry-Language"

// Language returns the language that a request asks for, or nothing.
func Language(ctx context.Context) string {
	if !graphql.HasOperationContext(ctx) {
		return ""
	}
	return graphql.GetOperationContext(ctx).Headers.Get(languageHeader)
}

// MarshalSentence writes a String in the language of the request. It serves every field whose Go type is i18n.Text.
func MarshalSentence(text i18n.Text) graphql.ContextMarshaler {
	return graphql.ContextWriterFunc(func(ctx context.Context, w io.Writer) error {
		graphql.MarshalString(text.In(Language(ctx))).MarshalGQL(w)
		return nil
	})
}

// UnmarshalSentence reads a String as plain text.
func UnmarshalSentence(_ context.Context, v any) (i18n.Text, error) {
	text, err := graphql.UnmarshalString(v)
	return i18n.Plain(text), err
}

package graph

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"belfry/ent"
	"belfry/internal/apperr"
	"belfry/internal/audit"
	"belfry/internal/db"
	"belfry/internal/i18n"
)

// codeInternal marks a fault of the server. Its cause is in the log alone.
const codeInternal = "INTERNAL"

// present gives every error its code, and keeps the text of unexpected ones from the client.
func present(ctx context.Context, err error) *gqlerror.Error {
	shown := graphql.DefaultErrorPresenter(ctx, err)
	code, message := string(apperr.CodeInvalid), shown.Message
	field := inputPath(ctx, shown.Path)
	extensions := map[string]any{}
	switch known := apperr.As(err); {
	case known != nil:
		if known.Field != "" {
			field = known.Field
		}
		code, message = string(known.Code), worded(ctx, (&apperr.Error{Field: field, Message: known.Message}).Text())
		if format, values := known.Message.Template(); format != "" {
			extensions["template"], extensions["values"] = format, values
		}
		if errors.Is(err, audit.ErrStale) {
			extensions["stale"] = true
		}
		if b, ok := errors.AsType[*breaking](err); ok {
			extensions["breaks"] = b.extension(ctx)
		}
	case errors.Is(err, errPanic):
		code, message = codeInternal, worded(ctx, i18n.Say("internal error"))
		field = ""
	case ent.IsNotFound(err):
		code, message = string(apperr.CodeNotFound), worded(ctx, i18n.Say("not found"))
	case strings.Contains(message, "exceeded token limit") || strings.Contains(message, "introspection depth"):
		code = string(apperr.CodeLimit)
	case field != "" || graphql.GetFieldContext(ctx) == nil:
		// gqlgen's own refusal of a query or an input
	case errors.Is(err, context.Canceled):
		code, message = codeInternal, worded(ctx, i18n.Say("the request was cancelled"))
	case errors.Is(err, context.DeadlineExceeded):
		code, message = codeInternal, worded(ctx, i18n.Say("no answer came in time"))
	default:
		slog.Error("a request failed", "path", shown.Path.String(), "error", err)
		code, message = codeInternal, worded(ctx, i18n.Say("internal error"))
		if db.Unavailable(err) {
			message = worded(ctx, i18n.Say("the database is unavailable; try again"))
		}
	}
	extensions["code"] = code
	if field != "" {
		extensions["field"] = field
	}
	return &gqlerror.Error{Message: message, Path: shown.Path, Locations: shown.Locations, Extensions: extensions}
}

// inputPath is the part of an error's path that lies within a variable or an argument.
func inputPath(ctx context.Context, path ast.Path) string {
	skip := len(graphql.GetFieldContext(ctx).Path())
	if skip == 0 && len(path) > 0 && path[0] == ast.PathName("variable") {
		skip = min(2, len(path)-1)
	}
	var parts []string
	for i, element := range path[min(skip, len(path)):] {
		if i > 0 || element != ast.PathName("input") {
			parts = append(parts, fmt.Sprint(element))
		}
	}
	return strings.Join(parts, ".")
}

var errPanic = errors.New("internal error")

func recovered(_ context.Context, cause any) error {
	slog.Error("a request panicked", "panic", cause, "stack", string(debug.Stack()))
	return errPanic
}

package graph

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
)

// What one caller can hold of the server.
const (
	// MaxAnswer is the most bytes of text in one answer.
	MaxAnswer = 32 << 20
	// Answers of more than smallAnswer count towards maxUnread until their caller has read them.
	smallAnswer = 64 << 10
	maxUnread   = 2 * MaxAnswer
	// The operations that are open at once, over WebSockets.
	maxOnSocket = 200
	maxOfUser   = 5000
)

// tally counts what callers hold.
type tally struct {
	mu   sync.Mutex
	held map[any]int
}

// take adds n to what a caller holds, unless that would pass limit. release takes it off again.
func (t *tally) take(caller any, n, limit int) (release func(), ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.held[caller] > 0 && t.held[caller]+n > limit {
		return func() {}, false
	}
	if t.held == nil {
		t.held = map[any]int{}
	}
	t.held[caller] += n
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.held[caller] -= n
		if t.held[caller] == 0 {
			delete(t.held, caller)
		}
	}, true
}

// callerOf is the viewer's id. All who are not signed in count as one.
func callerOf(ctx context.Context) string { return api.Or(access.From(ctx), access.Viewer{}).ID }

// quota bounds the operations on sockets, and the size of each answer.
type quota struct{ open tally }

func (*quota) ExtensionName() string                   { return "Quota" }
func (*quota) Validate(graphql.ExecutableSchema) error { return nil }

func (q *quota) InterceptOperation(ctx context.Context, next graphql.OperationHandler) graphql.ResponseHandler {
	socket := ctx.Value(upgradeKey{})
	if socket == nil {
		return next(ctx)
	}
	for holder, limit := range map[any]int{socket: maxOnSocket, callerOf(ctx): maxOfUser} {
		release, ok := q.open.take(holder, 1, limit)
		context.AfterFunc(ctx, release)
		if !ok {
			refusal := apperr.Busy("at most %d subscriptions are open on one socket, and %d for one user", maxOnSocket, maxOfUser)
			return graphql.OneShot(&graphql.Response{Errors: gqlerror.List{present(ctx, refusal)}})
		}
	}
	return next(ctx)
}

type answerSizeKey struct{}

func (*quota) InterceptResponse(ctx context.Context, next graphql.ResponseHandler) *graphql.Response {
	size := &atomic.Int64{}
	response := next(context.WithValue(ctx, answerSizeKey{}, size))
	if size.Load() > MaxAnswer && response != nil {
		refusal := apperr.Limit("", "the answer is over the limit of %d MiB; ask for fewer rows or fields", MaxAnswer>>20)
		return &graphql.Response{Errors: gqlerror.List{present(ctx, refusal)}}
	}
	return response
}

// InterceptField blanks the text that would take an answer past its limit, which InterceptResponse then refuses.
func (*quota) InterceptField(ctx context.Context, next graphql.Resolver) (any, error) {
	value, err := next(ctx)
	var n int
	var blank any
	switch v := value.(type) {
	case string:
		n, blank = len(v), ""
	case *string:
		n, blank = len(api.Or(v, "")), new("")
	case json.RawMessage:
		n, blank = len(v), json.RawMessage("0")
	}
	if n > 1<<10 {
		if size, ok := ctx.Value(answerSizeKey{}).(*atomic.Int64); ok && size.Add(int64(n)) > MaxAnswer {
			return blank, err
		}
	}
	return value, err
}

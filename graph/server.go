package graph

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/executor"
	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/extension"
	"github.com/99designs/gqlgen/graphql/handler/lru"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2/ast"

	"belfry/graph/exec"
	"belfry/internal/api/loader"
	"belfry/internal/apperr"
	"belfry/internal/client"
	builtin "belfry/internal/handler"
	"belfry/internal/manifest"
	"belfry/internal/secret"
	"belfry/internal/web"
)

// SignIn returns a WebSocket's context, given its upgrade request and the Authorization
// in its init payload, which may be empty. The socket closes when that context ends.
type SignIn func(ctx context.Context, r *http.Request, authorization string) (context.Context, error)

// Server answers GraphQL over HTTP and WebSocket, and within the process.
type Server struct {
	// Schema is the served schema.
	Schema *ast.Schema
	// Manifests are applied through this server.
	Manifests *manifest.Service

	signIn SignIn
	http   *handler.Server
	local  *executor.Executor
	unread tally
}

// NewServer serves r.
func NewServer(r *Resolver, box *secret.Box, signIn SignIn) *Server {
	schema := exec.NewExecutableSchema(exec.Config{Resolvers: r, Directives: exec.DirectiveRoot{Revision: r.revisionOf}})
	s := &Server{Schema: schema.Schema(), signIn: signIn, http: handler.New(schema), local: executor.New(schema)}
	s.Manifests = &manifest.Service{
		Format:              manifest.NewFormat(s.Schema, builtin.Mask),
		API:                 s,
		DB:                  r.DB,
		Box:                 box,
		QueryChecks:         r.Dashboards.CheckOf,
		AllowPrivateTargets: r.Config.AllowPrivateTargets,
	}
	r.manifests = s.Manifests
	s.http.AddTransport(transport.Websocket{
		Implementation:   sockets{},
		InitFunc:         s.initSocket,
		InitTimeout:      10 * time.Second,
		PingPongInterval: 20 * time.Second,
		MissingPongOk:    true,
		PayloadReadLimit: new(int64(MaxRequest)),
	})
	s.http.AddTransport(transport.GET{})
	s.http.AddTransport(transport.POST{})
	known := smallQueries{lru.New[*ast.QueryDocument](256)}
	for _, x := range []interface {
		SetErrorPresenter(graphql.ErrorPresenterFunc)
		SetRecoverFunc(graphql.RecoverFunc)
		SetQueryCache(graphql.Cache[*ast.QueryDocument])
		SetParserTokenLimit(int)
		AroundRootFields(graphql.RootFieldMiddleware)
		AroundOperations(graphql.OperationMiddleware)
	}{s.http, s.local} {
		x.SetErrorPresenter(present)
		x.SetRecoverFunc(recovered)
		x.SetQueryCache(known)
		x.AroundOperations(s.keepWritten)
		x.SetParserTokenLimit(maxTokens)
		// A scope for each root field, so that a mutation never sees what was loaded before it.
		x.AroundRootFields(func(ctx context.Context, next graphql.RootResolver) graphql.Marshaler { return next(loader.Scope(ctx)) })
	}
	s.Use(extension.Introspection{})
	s.Use(shapeGate{known})
	s.Use(gate{s.Schema})
	s.http.Use(&quota{})
	s.http.AroundFields(r.refuseBreaking)
	s.local.AroundFields(func(ctx context.Context, next graphql.Resolver) (any, error) {
		defer loader.TakeTurn(ctx)()
		return next(ctx)
	})
	return s
}

// smallQueries caches parsed queries, except large ones, which would pin memory.
type smallQueries struct {
	graphql.Cache[*ast.QueryDocument]
}

func (c smallQueries) Add(ctx context.Context, query string, parsed *ast.QueryDocument) {
	if len(query) <= 8<<10 {
		c.Cache.Add(ctx, query, parsed)
	}
}

// Use adds an extension, before the server starts.
func (s *Server) Use(x graphql.HandlerExtension) {
	s.http.Use(x)
	s.local.Use(x)
}

// Do implements client.API within the process: it runs a query or a mutation for ctx's viewer, under the same rules as a request.
func (s *Server) Do(ctx context.Context, query string, variables client.Vars, out any) error {
	// The variables take the form that a request would give them.
	encoded, err := json.Marshal(variables)
	if err != nil {
		return err
	}
	params := &graphql.RawParams{Query: query}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&params.Variables); err != nil {
		return err
	}
	ctx = context.WithValue(ctx, writtenKey{}, gjson.ParseBytes(encoded))
	answer, err := json.Marshal(s.execute(graphql.StartOperationTrace(ctx), params))
	if err != nil {
		return err
	}
	return client.Decode(bytes.NewReader(answer), out)
}

func (s *Server) execute(ctx context.Context, params *graphql.RawParams) *graphql.Response {
	op, errs := s.local.CreateOperationContext(ctx, params)
	if errs != nil {
		return s.local.DispatchError(graphql.WithOperationContext(ctx, op), errs)
	}
	respond, ctx := s.local.DispatchOperation(ctx, op)
	return respond(ctx)
}

type upgradeKey struct{}

func (s *Server) initSocket(ctx context.Context, payload transport.InitPayload) (context.Context, *transport.InitPayload, error) {
	signedIn, err := s.signIn(ctx, ctx.Value(upgradeKey{}).(*http.Request), payload.Authorization())
	if err != nil {
		return transport.WithWebsocketCloseCode(ctx, closeForbidden), nil, errors.New("forbidden")
	}
	return signedIn, nil, nil
}

// ServeHTTP expects the viewer in the request's context. It refuses a bad body itself, since
// gqlgen would answer without a code, and echo it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Upgrade") != "" {
		s.http.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), upgradeKey{}, r)))
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	if r.Method == http.MethodPost {
		if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
			web.ErrorStatus(w, http.StatusUnsupportedMediaType, apperr.Invalid("", "the Content-Type must be application/json"))
			return
		}
		if callerOf(r.Context()) == "" && r.ContentLength > maxAnonymousRequest {
			web.Error(w, errAnonymousSize)
			return
		}
		body, err := web.ReadBody(w, r, MaxRequest)
		if err == nil && !isRequest(body) {
			err = apperr.Invalid("", `the body must be a JSON object with "query", and optionally "variables" and "operationName"`)
		}
		if err != nil {
			web.Error(w, err)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		r = r.WithContext(context.WithValue(r.Context(), writtenKey{}, gjson.GetBytes(body, "variables")))
	}
	s.http.ServeHTTP(&wellFormed{ResponseWriter: w, unread: &s.unread, caller: callerOf(r.Context())}, r)
}

func isRequest(body []byte) bool {
	var request struct {
		Query                 *string
		OperationName         *string
		Variables, Extensions map[string]json.RawMessage
	}
	return json.Unmarshal(body, &request) == nil && request.Query != nil
}

// wellFormed brings gqlgen's answer to a request that was not executed in line with GraphQL over
// HTTP: it has no data entry, and under application/json its status is 200, not 422.
type wellFormed struct {
	http.ResponseWriter
	refused bool
	unread  *tally
	caller  string
}

func (w *wellFormed) Write(body []byte) (int, error) {
	if len(body) > smallAnswer {
		give, ok := w.unread.take(w.caller, len(body), maxUnread)
		defer give()
		if !ok {
			web.Error(w.ResponseWriter, apperr.Busy("your earlier answers are still unread; the limit is %d MiB", maxUnread>>20))
			return len(body), nil
		}
	}
	var answer map[string]json.RawMessage
	if !w.refused || json.Unmarshal(body, &answer) != nil {
		return w.ResponseWriter.Write(body)
	}
	delete(answer, "data")
	return len(body), json.NewEncoder(w.ResponseWriter).Encode(answer)
}

func (w *wellFormed) WriteHeader(status int) {
	w.refused = status >= http.StatusBadRequest
	if status == http.StatusUnprocessableEntity {
		status = http.StatusOK
	}
	w.ResponseWriter.WriteHeader(status)
}

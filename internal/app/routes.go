package app

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"belfry/frontend"
	"belfry/graph"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/client/mcpserver"
	"belfry/internal/config/version"
	"belfry/internal/handler"
	"belfry/internal/notify"
	"belfry/internal/oauth"
	"belfry/internal/reader"
	"belfry/internal/report"
	"belfry/internal/run"
	"belfry/internal/runner/wire"
	"belfry/internal/source/upload"
	"belfry/internal/web"
)

const readyLimit = 3 * time.Second

func (a *App) newRoutes() *http.ServeMux {
	r, mux := a.Resolver, http.NewServeMux()

	// Open to all.
	mux.Handle("/", web.App(frontend.Files()))
	mux.Handle("/auth/", a.Auth.Routes())
	mux.Handle("/graphql", a.withViewer(a.GraphQL))
	mux.HandleFunc("GET /readyz", a.serveReady)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		web.JSON(w, http.StatusOK, map[string]string{"status": "ok"})
	})

	// Each checks a secret of its own.
	mux.Handle("/hooks/", r.Events.Routes())
	mux.Handle("GET "+wire.Path, r.Queue)
	mux.Handle("GET /metrics", a.metrics.Handler(a.Config.MetricsToken, a.signedIn))
	mux.HandleFunc(notify.ImageRoute, r.Notify.ServeImage)
	mux.HandleFunc(handler.CallbackRoute, a.calls.ServeCallback)
	mux.HandleFunc(report.SignedRoute, r.Reports.Serve)
	mux.HandleFunc("GET "+notify.UnsubscribeRoute, r.Notify.ServeUnsubscribe)
	mux.HandleFunc("POST "+notify.UnsubscribeRoute, r.Notify.ServeUnsubscribe)
	mux.HandleFunc("GET "+reader.Route, r.Readers.Serve)
	mux.HandleFunc("POST "+reader.Route, r.Readers.Serve)

	for pattern, serve := range map[string]http.HandlerFunc{
		"/mcp":                  tokenOnly(mcpserver.Handler(a.GraphQL, version.String(), graph.MaxRequest)),
		"POST /uploads":         upload.Store{DB: a.DB}.ServeHTTP,
		"GET /files/{id}":       a.serveAttachment,
		report.Route:            r.Reports.Serve,
		oauth.CallbackRoute:     r.Variables.SignIns.ServeCallback,
		"GET /documents/{id}":   r.Knowledge.ServeDocument,
		"GET /export/runs.csv":  r.History.ServeCSV,
		"GET /export/audit.csv": r.Audit.ServeCSV,
	} {
		mux.Handle(pattern, a.signedIn(serve))
	}
	return mux
}

// tokenOnly refuses a browser's session, so that no other site can act through it.
func tokenOnly(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if access.From(r.Context()).Session {
			web.Error(w, apperr.Unauthenticated())
			return
		}
		next.ServeHTTP(w, r)
	}
}

// withViewer gives a request its viewer, if it has one. A WebSocket gets its own later, from its init payload.
func (a *App) withViewer(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, err := a.Auth.Request(r)
		if err != nil {
			web.Error(w, err)
			return
		}
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// openToLimitedTokens are the routes behind signedIn that a limited API token may call.
var openToLimitedTokens = []string{"/mcp", "GET /files/{id}", report.Route, "GET /export/runs.csv"}

// signedIn refuses a request with no session or API token, and gives the others their viewer.
func (a *App) signedIn(next http.Handler) http.Handler {
	return a.withViewer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if access.From(r.Context()) == nil {
			web.Error(w, apperr.Unauthenticated())
			return
		}
		if access.From(r.Context()).Limited() && !slices.Contains(openToLimitedTokens, r.Pattern) {
			web.Error(w, apperr.Forbidden("this API token is limited, and does not reach %s", r.URL.Path))
			return
		}
		next.ServeHTTP(w, r)
	}))
}

func (a *App) serveAttachment(w http.ResponseWriter, r *http.Request) {
	file, err := access.ForRead(r.Context(), "file", a.DB.Read.Attachment.Get, r.PathValue("id"))
	if err != nil {
		web.Error(w, err)
		return
	}
	if slices.Contains(run.Internal, file.Kind) {
		web.Error(w, apperr.NotFound("file"))
		return
	}
	web.File(w, file.Name, file.MediaType, file.Content)
}

func (a *App) serveReady(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyLimit)
	defer cancel()
	status, word := http.StatusOK, "ok"
	if _, err := a.Schedules.Instances(ctx); err != nil {
		slog.Warn("the database does not answer", "error", err)
		status, word = http.StatusServiceUnavailable, "the database does not answer"
	} else if trouble := a.engine.Trouble(); trouble != "" {
		status, word = http.StatusServiceUnavailable, trouble
	}
	web.JSON(w, status, map[string]string{"status": word})
}

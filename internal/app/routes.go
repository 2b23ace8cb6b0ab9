package app

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"belfry/frontend"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/web"
)

const readyLimit = 3 * time.Second

func (a *App) wireRoutes(context.Context) error {
	a.GraphQL.SignInSocket = a.Auth.Connection
	a.Mux.Handle("/graphql", a.withViewer(a.GraphQL))
	a.Mux.Handle("GET /files/{id}", a.SignedIn(http.HandlerFunc(a.serveAttachment)))
	a.Mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		web.JSON(w, http.StatusOK, map[string]string{"status": "ok"})
	})
	a.Mux.HandleFunc("GET /readyz", a.serveReady)
	a.Mux.Handle("/", web.App(frontend.Files()))
	return nil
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

// SignedIn refuses a request with no session or API token, and gives the others their viewer.
func (a *App) SignedIn(next http.Handler) http.Handler {
	return a.withViewer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if access.From(r.Context()) == nil {
			web.Error(w, apperr.Unauthenticated())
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

// Package apptest runs a whole Belfry inside a test, on loopback, and talks to it as a client does.
package apptest

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"belfry/ent/grant"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/app"
	"belfry/internal/config"
	"belfry/internal/db"
	"belfry/internal/db/dbtest"
)

// SecretKey is the secret key of every test server.
const SecretKey = "a key for tests, of 32 characters or more"

// Server is a running instance. Its client acts as the first admin.
type Server struct {
	*app.App
	*Client
	// Environ is its settings, for a command or a second instance.
	Environ []string

	stop func()
}

var quiet = sync.OnceFunc(func() {
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
})

// Each runs test against a server on SQLite and one on PostgreSQL, in parallel with other tests.
// A setting is written as in the environment: "BELFRY_WORKERS=2".
func Each(t *testing.T, test func(t *testing.T, s *Server), settings ...string) {
	t.Parallel()
	dbtest.EachLocation(t, func(t *testing.T, at db.Location) { test(t, Start(t, at, settings...)) })
}

// New starts a server on SQLite, for a test in which the database makes no difference.
func New(t testing.TB, settings ...string) *Server { return Start(t, dbtest.SQLite(t), settings...) }

// Start starts a server on a database, which may have been used before, until the test ends.
func Start(t testing.TB, at db.Location, settings ...string) *Server {
	t.Helper()
	return StartWith(t, at, func(*app.App) {}, settings...)
}

// StartWith is Start with a step between wiring and serving.
func StartWith(t testing.TB, at db.Location, prepare func(a *app.App), settings ...string) *Server {
	t.Helper()
	quiet()
	environ := slices.Concat([]string{
		"BELFRY_LISTEN=127.0.0.1:0", "BELFRY_DATA_DIR=" + at.Dir, "BELFRY_DATABASE_URL=" + at.URL,
		"BELFRY_SECRET_KEY=" + SecretKey, "BELFRY_SCHEDULER_DRAIN_TIMEOUT=0",
	}, settings)
	c, err := config.Load(environ)
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", c.Listen)
	require.NoError(t, err)
	c.UseAddress(listener.Addr().String())
	a, err := app.New(t.Context(), c)
	require.NoError(t, err)
	prepare(a)

	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() { ended <- a.Serve(ctx, listener, func() { close(ready) }) }()
	select {
	case <-ready:
	case err := <-ended:
		require.NoError(t, err)
	}
	s := &Server{App: a, Environ: append(environ, "BELFRY_LISTEN="+c.Listen)}
	s.stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(t, <-ended)
		require.NoError(t, a.Close())
	})
	t.Cleanup(s.stop)
	s.Client = &Client{T: t, URL: "http://" + c.Listen}
	s.Client = s.account("Admin", true)
	return s
}

// Stop drains the server and closes its database.
func (s *Server) Stop() { s.stop() }

// Restart stops the server, and returns another with the same database, address and settings, and then these.
func (s *Server) Restart(settings ...string) *Server {
	s.Stop()
	return Start(s.T, s.DB.Location, slices.Concat(s.Environ, settings)...)
}

// User returns a client for an ordinary user who may create everything. The address is the name, in lower case, at example.com.
func (s *Server) User(name string) *Client { return s.account(name, false) }

// Anonymous returns a client with no token.
func (s *Server) Anonymous() *Client { return &Client{T: s.T, URL: s.URL} }

// As returns a context for calling services directly, with a client's rights.
func (s *Server) As(c *Client) context.Context {
	viewers, err := access.Viewers(s.T.Context(), s.DB.Read, c.UserID)
	require.NoError(s.T, err)
	return access.As(s.T.Context(), viewers[c.UserID])
}

// System returns a context to which no privacy rule applies.
func (s *Server) System() context.Context { return access.System(s.T.Context()) }

func (s *Server) account(name string, admin bool) *Client {
	s.T.Helper()
	ctx, accounts := s.T.Context(), s.Resolver.Accounts
	email := fmt.Sprintf("%s@example.com", strings.ToLower(name))
	ids, err := s.DB.Strings(ctx, "SELECT id FROM users WHERE email = $1", email)
	require.NoError(s.T, err)
	if len(ids) == 0 {
		in := api.CreateUserInput{Email: email, Name: name, Admin: &admin}
		if !admin {
			in.Permissions = writeEverything()
		}
		created, err := accounts.CreateUserByCommand(ctx, in)
		require.NoError(s.T, err)
		ids = []string{created.ID}
	}
	issued, err := accounts.CreateAPITokenByCommand(ctx, email, api.CreateAPITokenInput{Name: "test"})
	require.NoError(s.T, err)
	return &Client{T: s.T, URL: s.URL, Token: issued.Token, UserID: ids[0], Email: email}
}

func writeEverything() *api.PermissionOverrides {
	write := new(grant.AccessWRITE)
	return &api.PermissionOverrides{Schedules: write, Agents: write, Flows: write, Dashboards: write, Databases: write, Knowledge: write, Scripts: write}
}

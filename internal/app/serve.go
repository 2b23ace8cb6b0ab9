package app

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"belfry/internal/backup"
	"belfry/internal/handler"
	"belfry/internal/web"
)

// shutdownLimit is how long requests under way may take once the runs have drained.
const shutdownLimit = time.Second

// Serve answers on listener and runs schedules until ctx ends, then drains. ready is called once it does both.
func (a *App) Serve(ctx context.Context, listener net.Listener, ready func()) error {
	release, err := a.DB.Monopolise()
	if err != nil {
		return err
	}
	defer release()
	if err := backup.RequireKey(ctx, a.DB, a.Box); err != nil {
		return err
	}
	if err := handler.EnsureSystemSchedules(ctx, a.DB, a.Schedules); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// Requests and loops outlast the drain, since the runs that drain may need them.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	var loops sync.WaitGroup
	defer loops.Wait()
	defer stopServing()
	loops.Go(func() { a.Resolver.Queue.Serve(serving) })
	loops.Go(a.everywhere.StartPasses(serving, a.metrics.PassEnded))
	if a.traces != nil {
		loops.Go(func() { a.traces.Flush(serving) })
	}
	drained, err := a.startScheduler(ctx, stop)
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler: web.Lingering(web.Guarded(a.Mux)), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		BaseContext: func(net.Listener) context.Context { return serving },
		ErrorLog:    slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(web.Impatient(listener)) }()
	ready()
	select {
	case <-ctx.Done():
	case err = <-failed:
		stop(err)
	}
	drained()
	limit, cancel := context.WithTimeout(serving, shutdownLimit)
	defer cancel()
	if server.Shutdown(limit) != nil {
		_ = server.Close() // its one error is the listener's, which is closed
	}
	return err
}

func (a *App) startScheduler(ctx context.Context, stop context.CancelCauseFunc) (drained func(), err error) {
	if !a.Config.Scheduler.Enabled {
		return func() {}, nil
	}
	engineStopped, err := a.engine.Start(ctx)
	if err != nil {
		return nil, err
	}
	jobsStopped, err := a.jobs.Start(ctx, a.engine.Instance(), a.metrics.PassEnded)
	if err != nil {
		stop(err)
		engineStopped()
		return nil, err
	}
	return func() { jobsStopped(); engineStopped() }, nil
}

package app

import (
	"context"
	"net/http"
	"path/filepath"
	"time"

	"belfry/graph"
	"belfry/internal/datasource"
	"belfry/internal/draft"
	"belfry/internal/handler"
	"belfry/internal/knowledge"
	"belfry/internal/mcpserver"
	"belfry/internal/memory"
	"belfry/internal/tool"
	"belfry/internal/tool/builtin"
	"belfry/internal/upload"
	"belfry/jobs"
)

func (a *App) wireSource(context.Context) error {
	s := graph.SourceServices{
		Data:      datasource.New(a.DB, a.Box, filepath.Join(a.Config.DataDir, "cache"), a.Config.AllowPrivateTargets),
		Knowledge: knowledge.New(a.DB, a.Resolver.Inference),
		Notes:     &memory.Service{DB: a.DB},
		MCP:       &mcpserver.Service{DB: a.DB, Box: a.Box},
		Drafts:    &draft.Service{Models: a.Resolver.Inference, Schedules: a.Schedules},
	}
	a.Resolver.SourceServices = s
	for _, source := range []tool.Source{
		s.Data, s.Knowledge, s.Notes, s.MCP,
		builtin.Fetch{AllowPrivate: a.Config.AllowPrivateTargets}, builtin.Charts{}, builtin.Scheduler{Schedules: a.Schedules, Runs: a.Runs},
	} {
		a.Resolver.AgentRunner.AddSource(source)
	}
	a.Schedules.Extend(knowledge.Extension)
	a.Jobs.AddPass(jobs.Pass{Name: "embedding", Every: time.Minute, Timeout: time.Minute, Nudge: s.Knowledge.EmbedSoon(), Run: s.Knowledge.Embed})

	files := upload.Store{DB: a.DB}
	a.Mux.Handle("POST /uploads", a.SignedIn(files))
	a.Mux.Handle("GET /documents/{id}", a.SignedIn(http.HandlerFunc(s.Knowledge.ServeDocument)))
	a.Sweeps = append(a.Sweeps,
		handler.Sweep{What: "Documents of schedules that were never saved", Run: s.Knowledge.Sweep},
		handler.Sweep{What: "Unused uploads", Run: func(ctx context.Context) (int, error) { return files.Sweep(ctx, time.Now()) }})
	return nil
}

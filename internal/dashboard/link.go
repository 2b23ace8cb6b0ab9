package dashboard

import (
	"context"
	"crypto/rand"
	"time"

	"belfry/ent"
	"belfry/ent/dashboardlink"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/run"
)

// URL is a link's address. Package reader serves it.
func (s *Service) URL(link *ent.DashboardLink) string { return s.PublicURL + "/d/" + link.Token }

func newLink(ctx context.Context, tx *db.Tx, runID, timeRange string, days int) (*ent.DashboardLink, error) {
	if _, err := tx.DashboardLink.Delete().Where(dashboardlink.RunID(runID)).Exec(ctx); err != nil {
		return nil, err
	}
	return tx.DashboardLink.Create().SetRunID(runID).SetToken(rand.Text()).SetTimeRange(timeRange).SetExpiresAt(time.Now().AddDate(0, 0, days)).Save(ctx)
}

// ofOpenRun matches the links whose run is not private. A run can become so long after its link was sent.
var ofOpenRun = dashboardlink.HasRunWith(entrun.Private(false))

// Links returns the links of those runs that the viewer may see. A private run has none.
func (s *Service) Links(ctx context.Context, runIDs []string) ([]*ent.DashboardLink, error) {
	return s.DB.Read.DashboardLink.Query().Where(dashboardlink.RunIDIn(runIDs...), ofOpenRun, dashboardlink.TimeRangeNEQ("")).All(ctx)
}

// Revoke makes the link of a run stop working.
func (s *Service) Revoke(ctx context.Context, runID string) (*ent.DashboardLink, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.DashboardLink, error) {
		link, err := access.ForWrite(ctx, "dashboard link", func(ctx context.Context, runID string) (*ent.DashboardLink, error) {
			return tx.DashboardLink.Query().Where(dashboardlink.RunID(runID)).WithRun().Only(ctx)
		}, runID)
		if err != nil || link.RevokedAt != nil {
			return link, err
		}
		tx.Publish(run.Changed(link.Edges.Run))
		return tx.DashboardLink.UpdateOne(link).SetRevokedAt(time.Now()).Save(ctx)
	})
}

// Package reader serves the page that a report's readers open with no sign-in, and takes the flags that they put on figures.
//
// A link is /d/ and a token. A run's own token opens its whole report. A message whose words came from the owner's templates
// links to a page of just those words, which is stored. Both kinds of token are signed, and so cost no row of their own.
// A dashboard's link has a row, since its life is the dashboard's choice, and so has a link that was revoked.
package reader

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	"belfry/ent/dashboardlink"
	"belfry/ent/readerpage"
	entrun "belfry/ent/run"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/document"
	"belfry/internal/id"
	"belfry/internal/plainjson"
	"belfry/internal/run"
	"belfry/internal/secret"
	"belfry/internal/target"
)

const (
	// linkLife is how long after the end of a run its page is open, unless a dashboard says otherwise.
	linkLife    = 30 * 24 * time.Hour
	linkPurpose = "reader link"
)

// Service makes and serves the pages.
type Service struct {
	DB        *db.DB
	Box       *secret.Box
	PublicURL string
}

// hasPage reports whether a run is one that people are told of, and that anyone may see who is.
func hasPage(r *ent.Run) bool {
	isTold := r.Status == entrun.StatusCOMPLETED || r.Status == entrun.StatusFAILED
	return isTold && r.FinishedAt != nil && run.Delivered(r) && !r.Private && target.MetaOf(r).Parts == 0
}

// isOpen reports whether a run's page can be opened now. stored is the row of its link, or nil.
func isOpen(r *ent.Run, stored *ent.DashboardLink, now time.Time) bool {
	switch {
	case !hasPage(r):
		return false
	case stored == nil:
		return now.Before(r.FinishedAt.Add(linkLife))
	}
	return stored.RevokedAt == nil && now.Before(stored.ExpiresAt)
}

// signed is the address of a run's page with a digest, or with none that of its whole report.
func (s *Service) signed(runID, digest string) string {
	name := runID + "." + digest
	return s.PublicURL + "/d/" + name + "." + s.Box.Sign(linkPurpose, name)
}

// LinkToWhole is the address for a message that holds a run's whole report. It is empty if the run has no page.
func (s *Service) LinkToWhole(r *ent.Run) string {
	if address := target.MetaOf(r).DashboardURL; address != "" && hasPage(r) {
		return address
	}
	if !isOpen(r, nil, time.Now()) {
		return ""
	}
	return s.signed(r.ID, "")
}

// LinkTo stores what a message holds, and returns the address of the page that shows it. That is empty if the run has no page.
func (s *Service) LinkTo(ctx context.Context, r *ent.Run, held *document.Document) (string, error) {
	if s.LinkToWhole(r) == "" {
		return "", nil
	}
	sum := sha256.Sum256(plainjson.Encode(held))
	digest := fmt.Sprintf("%.8x", sum)
	err := s.DB.Tx(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO reader_pages (id, created_at, run_id, digest, title, subtitle, blocks)
			VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
			id.New("rpg"), time.Now(), r.ID, digest, db.Clean(held.Title), db.Clean(held.Subtitle), document.Pack(held.Blocks))
		return err
	})
	return s.signed(r.ID, digest), err
}

// URLs gives the address that the readers of each run open, for runs that the viewer may read.
// That is the page of its first message that has one, or else that of its whole report.
func (s *Service) URLs(ctx context.Context, runIDs []string) (map[string]*string, error) {
	c := s.DB.Read
	runs, err := c.Run.Query().Where(db.IDIn(runIDs)).
		Select(entrun.FieldStatus, entrun.FieldOrigin, entrun.FieldFinishedAt, entrun.FieldPrivate, entrun.FieldMeta).All(ctx)
	if err != nil {
		return nil, err
	}
	links, err := c.DashboardLink.Query().Where(dashboardlink.RunIDIn(runIDs...)).All(ctx)
	if err != nil {
		return nil, err
	}
	pages, err := c.ReaderPage.Query().Where(readerpage.RunIDIn(runIDs...)).Order(readerpage.ByID()).
		Select(readerpage.FieldRunID, readerpage.FieldDigest).All(ctx)
	if err != nil {
		return nil, err
	}
	linkOf := lo.KeyBy(links, func(l *ent.DashboardLink) string { return l.RunID })
	pagesOf := lo.GroupBy(pages, func(p *ent.ReaderPage) string { return p.RunID })
	urls := map[string]*string{}
	for _, r := range runs {
		switch {
		case !isOpen(r, linkOf[r.ID], time.Now()):
		case len(pagesOf[r.ID]) > 0:
			urls[r.ID] = new(s.signed(r.ID, pagesOf[r.ID][0].Digest))
		case linkOf[r.ID] != nil:
			urls[r.ID] = new(s.PublicURL + "/d/" + linkOf[r.ID].Token)
		default:
			urls[r.ID] = new(s.signed(r.ID, ""))
		}
	}
	return urls, nil
}

// Revoke closes all pages of a run and the links to its files and charts, for someone who may change its schedule.
func (s *Service) Revoke(ctx context.Context, runID string) (*ent.Run, error) {
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Run, error) {
		r, err := access.ForWrite(ctx, "run", tx.Run.Get, runID)
		if err != nil {
			return nil, err
		}
		if r.FinishedAt == nil {
			return nil, apperr.Conflict("this run has not ended, and has no link yet")
		}
		tx.Publish(run.Changed(r))
		_, err = tx.Exec(ctx, `INSERT INTO dashboard_links (id, created_at, run_id, token, time_range, expires_at, revoked_at)
			VALUES ($1, $2, $3, $4, '', $2, $2)
			ON CONFLICT (run_id) DO UPDATE SET revoked_at = COALESCE(dashboard_links.revoked_at, excluded.revoked_at)`,
			id.New("dln"), time.Now(), r.ID, rand.Text())
		return r, err
	})
}

// opened is what a link leads to. page is nil for the run's whole report.
type opened struct {
	run  *ent.Run
	page *ent.ReaderPage
}

var errClosed = errors.New("the link is closed")

// open follows a token. An expired or revoked link, and that of a run which has become private, is like one that never was.
func (s *Service) open(ctx context.Context, token string) (opened, error) {
	c := s.DB.Read
	runID, digest, err := s.read(ctx, token)
	if err != nil {
		return opened{}, err
	}
	r, err := c.Run.Get(ctx, runID)
	if err != nil {
		return opened{}, err
	}
	stored, err := db.OrNil(c.DashboardLink.Query().Where(dashboardlink.RunID(runID)).Only(ctx))
	if err != nil {
		return opened{}, err
	}
	if !isOpen(r, stored, time.Now()) {
		return opened{}, errClosed
	}
	if digest == "" {
		return opened{run: r}, nil
	}
	page, err := c.ReaderPage.Query().Where(readerpage.RunID(runID), readerpage.Digest(digest)).Only(ctx)
	return opened{run: r, page: page}, err
}

func (s *Service) read(ctx context.Context, token string) (runID, digest string, err error) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		runID, err = s.DB.Read.DashboardLink.Query().Where(dashboardlink.Token(db.Clean(token))).Select(dashboardlink.FieldRunID).String(ctx)
		return runID, "", err
	}
	runID, digest, signature := parts[0], parts[1], parts[2]
	if !s.Box.Verify(linkPurpose, runID+"."+digest, signature) {
		return "", "", errClosed
	}
	return runID, digest, nil
}

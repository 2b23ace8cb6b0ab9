package manifest

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/api/loader"
	"belfry/internal/apperr"
	"belfry/internal/client"
	"belfry/internal/db"
	secrets "belfry/internal/secret"
)

// Service exports and applies manifests inside a server.
type Service struct {
	Format *Format
	API    client.API
	DB     *db.DB
	Box    *secrets.Box
	// QueryChecks serves dry runs.
	QueryChecks QueryChecks
	// AllowPrivateTargets is the setting that lets everyone call private addresses.
	AllowPrivateTargets bool
}

// Export returns the viewer's things as YAML; with all, also the others that the viewer may edit.
func (s *Service) Export(ctx context.Context, all, installation bool) (string, error) {
	if _, err := access.Admin(ctx); err != nil && installation {
		return "", err
	}
	ctx, release, err := viewerOnly(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	return s.Format.export(ctx, s.API, all, installation)
}

// Apply makes the installation match a file, all or nothing, and returns what happens to each thing.
func (s *Service) Apply(ctx context.Context, in api.ApplyManifestInput) ([]*api.ManifestChange, error) {
	var given map[string]string
	if len(in.Secrets) > 0 && json.Unmarshal(in.Secrets, &given) != nil {
		return nil, apperr.Invalid("secrets", "must be an object whose values are text")
	}
	ctx, release, err := viewerOnly(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	defined, err := s.Format.read(append([]*api.ManifestFileInput{{Yaml: in.Yaml, FileName: in.FileName}}, in.More...), given, in.Sources)
	if err != nil {
		return nil, err
	}
	return s.applyAll(ctx, defined, in)
}

// viewerOnly keeps a context's viewer and its end. The operations that a manifest runs would
// otherwise be taken for parts of the request that asked for it.
func viewerOnly(ctx context.Context) (context.Context, func(), error) {
	v, err := access.User(ctx)
	if err != nil {
		return nil, nil, err
	}
	fresh, cancel := context.WithCancel(context.Background())
	stop := context.AfterFunc(ctx, cancel)
	return db.KeepRider(access.As(fresh, v), ctx), func() { stop(); cancel() }, nil
}

// atomically runs f in one transaction, which calls of the API with f's context join.
func (s *Service) atomically(ctx context.Context, f func(ctx context.Context) error) error {
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		// Two at once would each create what the other has not committed.
		if err := tx.LockName(ctx, "manifest"); err != nil {
			return err
		}
		return f(loader.InTurns(tx.Context(ctx)))
	})
}

// fingerprint returns a value that changes when one of a thing's secrets does.
func (s *Service) fingerprint(ctx context.Context, id string) (string, error) {
	sealed, err := db.Collect(ctx, s.DB.Conn, func(value *[]byte) []any { return []any{value} }, `SELECT value FROM (
		SELECT id, target_sealed AS value FROM schedules WHERE id = $1
		UNION ALL SELECT id, url_sealed FROM notifications WHERE schedule_id = $1
		UNION ALL SELECT id, headers_sealed FROM flows WHERE id = $1
		UNION ALL SELECT id, headers_sealed FROM linked_tables WHERE id = $1
		UNION ALL SELECT id, secrets_sealed FROM scripts WHERE id = $1
		UNION ALL SELECT id, api_key_sealed FROM providers WHERE id = $1
		UNION ALL SELECT id, config_sealed FROM channels WHERE id = $1
		UNION ALL SELECT id, url_sealed FROM databases WHERE id = $1
		UNION ALL SELECT id, url_sealed FROM mcp_servers WHERE id = $1
		UNION ALL SELECT id || ' token', token_sealed FROM mcp_servers WHERE id = $1
		UNION ALL SELECT id, value_sealed FROM variables WHERE id = $1) sealed WHERE length(value) > 0 ORDER BY id`, id)
	sum := sha256.New()
	for _, value := range sealed {
		plain, _ := s.Box.Open(value) // one that cannot be read counts as none
		_, _ = fmt.Fprintf(sum, "%q", plain)
	}
	return string(sum.Sum(nil)), err
}

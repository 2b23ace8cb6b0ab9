// Package provider keeps the services that run models, and the models that were added from them.
package provider

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"belfry/ent"
	"belfry/ent/model"
	entprovider "belfry/ent/provider"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/llm"
	"belfry/internal/llm/provider/gate"
	"belfry/internal/schedule"
	"belfry/internal/secret"
	"belfry/internal/tmpl"
)

const (
	maxURL             = 2000
	maxKey             = 10_000
	maxConcurrentCalls = 10_000
	// defaultConcurrentCalls keeps a server on the same machine from being flooded.
	defaultConcurrentCalls = 100
	testTimeout            = 20 * time.Second
)

// Service manages providers and models, and connects to them.
type Service struct {
	DB      *db.DB
	Secrets *secret.Box
	Dial    func(llm.Endpoint) llm.Client
	// Wake resumes a run that was turned away from a busy provider. It reports false for one that has ended.
	Wake func(runID string) (coming bool)

	mu      sync.Mutex
	gates   map[string]*gate.Gate
	clients map[string]dialed
}

// List returns the providers that the viewer may read, by name.
func (s *Service) List(ctx context.Context) ([]*ent.Provider, error) {
	return s.DB.Read.Provider.Query().Order(db.ByName, entprovider.ByID()).All(ctx)
}

// Names returns the names of providers by id. Whoever may use a model may know that much of its provider.
func (s *Service) Names(ctx context.Context, ids []string) (map[string]string, error) {
	rows, err := s.DB.Read.Provider.Query().Where(entprovider.IDIn(ids...)).Select(entprovider.FieldName).All(access.System(ctx))
	names := make(map[string]string, len(rows))
	for _, p := range rows {
		names[p.ID] = p.Name
	}
	return names, err
}

// Create registers a provider.
func (s *Service) Create(ctx context.Context, in api.CreateProviderInput) (*ent.Provider, error) {
	if _, err := access.Admin(ctx); err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Provider, error) {
		create := tx.Provider.Create().SetKind(in.Kind)
		defaults := &ent.Provider{Kind: in.Kind, MaxConcurrentCalls: defaultConcurrentCalls}
		err := s.apply(create.Mutation(), defaults, api.UpdateProviderInput{
			Name: &in.Name, BaseURL: in.BaseURL, APIKey: in.APIKey, MaxConcurrentCalls: in.MaxConcurrentCalls,
		})
		if err != nil {
			return nil, err
		}
		return create.Save(ctx)
	})
}

// Update edits a provider.
func (s *Service) Update(ctx context.Context, id string, in api.UpdateProviderInput) (*ent.Provider, error) {
	if _, err := access.Admin(ctx); err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Provider, error) {
		old, err := access.ForWrite(ctx, "provider", tx.Provider.Get, id)
		if err != nil {
			return nil, err
		}
		update := tx.Provider.UpdateOne(old)
		if err := s.apply(update.Mutation(), old, in); err != nil {
			return nil, err
		}
		return update.Save(ctx)
	})
}

func (s *Service) apply(m *ent.ProviderMutation, old *ent.Provider, in api.UpdateProviderInput) error {
	name, err := apperr.Name("name", api.Or(in.Name, old.Name))
	if err != nil {
		return err
	}
	if err := tmpl.CheckLiteral("apiKey", api.Or(in.APIKey, "")); err != nil {
		return err
	}
	endpoint, err := s.endpoint(old, in.BaseURL, in.APIKey)
	if err != nil {
		return err
	}
	limit := api.Or(in.MaxConcurrentCalls, old.MaxConcurrentCalls)
	if limit < 0 || limit > maxConcurrentCalls {
		return apperr.Invalid("maxConcurrentCalls", "must be from 0 to %d", maxConcurrentCalls)
	}
	m.SetName(name)
	m.SetBaseURL(endpoint.BaseURL)
	m.SetMaxConcurrentCalls(limit)
	if endpoint.APIKey == "" {
		m.ClearAPIKeySealed()
	} else {
		m.SetAPIKeySealed(s.Secrets.Seal([]byte(endpoint.APIKey)))
	}
	return nil
}

// endpoint returns a provider's address and key. A new address or key, if given, replaces the stored one.
func (s *Service) endpoint(p *ent.Provider, baseURL, apiKey *string) (llm.Endpoint, error) {
	e := llm.Endpoint{
		Kind:    llm.Kind(p.Kind),
		BaseURL: strings.TrimSpace(api.Or(baseURL, p.BaseURL)),
		APIKey:  strings.TrimSpace(api.Or(apiKey, "")),
	}
	if err := check(e); err != nil {
		return e, err
	}
	if apiKey != nil || len(p.APIKeySealed) == 0 {
		return e, nil
	}
	// Otherwise anyone who may edit a provider could have its key sent to them.
	if origin(e.BaseURL) != origin(p.BaseURL) {
		return e, apperr.Invalid("apiKey", "must be entered again, because the address has changed")
	}
	key, err := s.Secrets.Open(p.APIKeySealed)
	if err != nil {
		return e, apperr.Invalid("apiKey", "must be entered again, because the stored key cannot be decrypted")
	}
	e.APIKey = string(key)
	return e, nil
}

// apiVersion is the query of Azure's addresses.
var apiVersion = regexp.MustCompile(`^api-version=[\w.-]+$`)

func check(e llm.Endpoint) error {
	if err := apperr.Text("baseUrl", e.BaseURL, maxURL); err != nil {
		return err
	}
	if err := apperr.Text("apiKey", e.APIKey, maxKey); err != nil {
		return err
	}
	u, err := url.Parse(e.BaseURL)
	switch {
	case strings.ContainsFunc(e.APIKey, unicode.IsControl):
		return apperr.Invalid("apiKey", "must be a single line")
	case e.BaseURL == "" && e.Kind != llm.OpenAICompatible:
		return nil
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return apperr.Invalid("baseUrl", "must be an http or https address, such as http://localhost:11434/v1")
	case u.User != nil || u.RawQuery != "" && !apiVersion.MatchString(u.RawQuery):
		return apperr.Invalid("baseUrl", "must have no password, and no query but api-version; a secret belongs in the API key")
	}
	return nil
}

func origin(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	return u.Scheme + "://" + u.Host
}

// Delete removes a provider with its models.
func (s *Service) Delete(ctx context.Context, id string) error {
	if _, err := access.Admin(ctx); err != nil {
		return err
	}
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		if _, err := access.ForWrite(ctx, "provider", tx.Provider.Get, id); err != nil {
			return err
		}
		models, err := tx.Model.Query().Where(model.ProviderID(id)).IDs(ctx)
		if err != nil {
			return err
		}
		if err := schedule.TargetGone(ctx, tx, entschedule.TargetKindMODEL, models...); err != nil {
			return err
		}
		return tx.Provider.DeleteOneID(id).Exec(ctx)
	})
}

// Test asks a provider for its models. A failure of the provider is part of the answer, not an error.
func (s *Service) Test(ctx context.Context, in api.TestProviderInput) (*api.ProviderTest, error) {
	if _, err := access.Admin(ctx); err != nil {
		return nil, err
	}
	p := &ent.Provider{Kind: api.Or(in.Kind, "")}
	if in.ID != nil {
		saved, err := access.ForRead(ctx, "provider", s.DB.Read.Provider.Get, *in.ID)
		if err != nil {
			return nil, err
		}
		p = saved
	}
	if p.Kind == "" {
		return nil, apperr.Invalid("kind", "is required for a provider that is not saved")
	}
	endpoint, err := s.endpoint(p, in.BaseURL, in.APIKey)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, testTimeout)
	defer cancel()
	listed, err := s.Dial(endpoint).Models(ctx)
	test := &api.ProviderTest{}
	if err != nil {
		test.Error = new(i18n.Of(err))
		if ctx.Err() != nil {
			test.Error = new(i18n.Say("the provider did not answer within %s", testTimeout))
		}
	}
	for _, m := range listed {
		test.Models = append(test.Models, &api.OfferedModel{
			Name: m.Name, Efforts: Levels(m.Efforts), Images: m.Images, MaxOutputTokens: m.MaxOutputTokens,
		})
	}
	slices.SortFunc(test.Models, func(a, b *api.OfferedModel) int { return strings.Compare(a.Name, b.Name) })
	return test, nil
}

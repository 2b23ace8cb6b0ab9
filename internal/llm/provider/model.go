package provider

import (
	"context"
	"slices"
	"strings"

	"belfry/ent"
	"belfry/ent/model"
	entprovider "belfry/ent/provider"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/llm"
	"belfry/internal/schedule"
)

const (
	maxOutputTokens = 10_000_000
	maxPrice        = 1e9
)

// Models returns the models that the viewer may use, by name; all kinds when kind is nil.
func (s *Service) Models(ctx context.Context, kind *model.Kind) ([]*ent.Model, error) {
	query := s.DB.Read.Model.Query().Order(db.ByName, model.ByID())
	if kind != nil {
		query.Where(model.KindEQ(*kind))
	}
	return query.All(ctx)
}

// FindModels returns those of the models that the viewer may use.
func (s *Service) FindModels(ctx context.Context, ids []string) ([]*ent.Model, error) {
	return s.DB.Read.Model.Query().Where(model.IDIn(ids...)).All(ctx)
}

// ModelsOf returns the models of providers, by name.
func (s *Service) ModelsOf(ctx context.Context, providerIDs []string) ([]*ent.Model, error) {
	return s.DB.Read.Model.Query().Where(model.ProviderIDIn(providerIDs...)).Order(db.ByName, model.ByID()).All(ctx)
}

// CheckModel refuses, as the given input field, a model that the viewer may not use or that is of another kind.
func CheckModel(ctx context.Context, c *ent.Client, field, id string, kind model.Kind) error {
	m, err := c.Model.Get(ctx, id)
	if ent.IsNotFound(err) {
		return apperr.Invalid(field, "is not a model that you may use")
	}
	if err == nil && m.Kind != kind {
		return apperr.Invalid(field, "must be a model of the kind %s, which %s is not", strings.ToLower(string(kind)), m.Name)
	}
	return err
}

// CreateModel adds one of a provider's models. It belongs to the admin who adds it.
func (s *Service) CreateModel(ctx context.Context, in api.CreateModelInput) (*ent.Model, error) {
	viewer, err := access.Admin(ctx)
	if err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Model, error) {
		p, err := tx.Provider.Get(ctx, in.ProviderID)
		if ent.IsNotFound(err) {
			return nil, apperr.Invalid("providerId", "is not a provider")
		} else if err != nil {
			return nil, err
		}
		kind := api.Or(in.Kind, model.KindCHAT)
		if kind == model.KindEMBEDDING && p.Kind == entprovider.KindANTHROPIC {
			return nil, apperr.Invalid("kind", "cannot be EMBEDDING: Anthropic has no such models")
		}
		create := tx.Model.Create().SetOwnerID(viewer.ID).SetProviderID(p.ID).SetKind(kind)
		err = applyModel(create.Mutation(), &ent.Model{}, api.UpdateModelInput{
			Name: &in.Name, Everyone: in.Everyone, Images: in.Images, Efforts: in.Efforts, DefaultEffort: in.DefaultEffort,
			MaxOutputTokens: in.MaxOutputTokens, InputPrice: in.InputPrice, OutputPrice: in.OutputPrice,
		})
		if err != nil {
			return nil, err
		}
		if err := applyFallback(ctx, tx, create.Mutation(), "", in.FallbackModelID); err != nil {
			return nil, err
		}
		return create.Save(ctx)
	})
}

// UpdateModel edits a model. A write grant is not enough, since prices decide what budgets allow.
func (s *Service) UpdateModel(ctx context.Context, id string, in api.UpdateModelInput) (*ent.Model, error) {
	if _, err := access.Admin(ctx); err != nil {
		return nil, err
	}
	return db.Get(ctx, s.DB, func(tx *db.Tx) (*ent.Model, error) {
		old, err := access.ForWrite(ctx, "model", tx.Model.Get, id)
		if err != nil {
			return nil, err
		}
		update := tx.Model.UpdateOne(old)
		if err := applyModel(update.Mutation(), old, in); err != nil {
			return nil, err
		}
		if err := applyFallback(ctx, tx, update.Mutation(), id, in.FallbackModelID); err != nil {
			return nil, err
		}
		return update.Save(ctx)
	})
}

func applyModel(m *ent.ModelMutation, old *ent.Model, in api.UpdateModelInput) error {
	name, err := apperr.Name("name", api.Or(in.Name, old.Name))
	if err != nil {
		return err
	}
	tokens := api.Or(in.MaxOutputTokens, old.MaxOutputTokens)
	if err := within("maxOutputTokens", float64(tokens), maxOutputTokens); err != nil {
		return err
	}
	inputPrice := api.Or(in.InputPrice, old.InputPrice)
	if err := within("inputPrice", inputPrice, maxPrice); err != nil {
		return err
	}
	outputPrice := api.Or(in.OutputPrice, old.OutputPrice)
	if err := within("outputPrice", outputPrice, maxPrice); err != nil {
		return err
	}
	m.SetName(name)
	m.SetMaxOutputTokens(tokens)
	m.SetInputPrice(inputPrice)
	m.SetOutputPrice(outputPrice)
	m.SetInputPriced(old.InputPriced || in.InputPrice != nil)
	m.SetOutputPriced(old.OutputPriced || in.OutputPrice != nil)
	m.SetEveryone(api.Or(in.Everyone, old.Everyone))
	m.SetImages(api.Or(in.Images, old.Images))
	if in.DefaultEffort != nil {
		m.SetDefaultEffort(StoredEffort(*in.DefaultEffort))
	}
	if in.Efforts != nil {
		offered := []string{}
		for _, level := range llm.Efforts {
			if slices.Contains(in.Efforts, api.Effort(level)) {
				offered = append(offered, string(level))
			}
		}
		m.SetEfforts(offered)
	}
	return nil
}

func applyFallback(ctx context.Context, tx *db.Tx, m *ent.ModelMutation, ownID string, fallbackID *string) error {
	if fallbackID == nil {
		return nil
	}
	m.SetFallbackModelID(*fallbackID)
	switch *fallbackID {
	case "":
		return nil
	case ownID:
		return apperr.Invalid("fallbackModelId", "must be another model")
	}
	return CheckModel(ctx, tx.Client, "fallbackModelId", *fallbackID, model.KindCHAT)
}

func within(field string, value, limit float64) error {
	if value >= 0 && value <= limit {
		return nil
	}
	return apperr.Invalid(field, "must be from 0 to %.0f", limit)
}

// DeleteModel removes a model.
func (s *Service) DeleteModel(ctx context.Context, id string) error {
	if _, err := access.Admin(ctx); err != nil {
		return err
	}
	return s.DB.Tx(ctx, func(tx *db.Tx) error {
		if _, err := access.ForWrite(ctx, "model", tx.Model.Get, id); err != nil {
			return err
		}
		if err := schedule.TargetGone(ctx, tx, entschedule.TargetKindMODEL, id); err != nil {
			return err
		}
		if err := tx.Model.Update().Where(model.FallbackModelID(id)).SetFallbackModelID("").Exec(ctx); err != nil {
			return err
		}
		return tx.Model.DeleteOneID(id).Exec(ctx)
	})
}

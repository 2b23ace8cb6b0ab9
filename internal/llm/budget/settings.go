// Package budget adds up what model calls use, and stops calls once a budget is spent.
package budget

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/text/currency"

	"belfry/ent"
	"belfry/ent/user"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/config/setting"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/schedule"
)

const (
	settingKey = "budgets"
	maxUsers   = 1000
	// maxAmount keeps a budget within what every client reads exactly.
	maxAmount = 1e15
)

// Service keeps the budgets and what was spent against them.
type Service struct {
	DB   *db.DB
	Runs *run.Service
}

// amount is a budget or what was used of one. In a budget, zero is no limit.
type amount struct {
	Tokens int     `json:"tokens"`
	Cost   float64 `json:"cost"`
}

func (a amount) api() *api.Budget { return &api.Budget{Tokens: a.Tokens, Cost: a.Cost} }

type settings struct {
	Currency     string            `json:"currency"`
	Installation amount            `json:"installation"`
	PerUser      amount            `json:"perUser"`
	Users        map[string]amount `json:"users"`
}

func load(ctx context.Context, c *ent.Client) (settings, error) {
	return setting.Get(ctx, c, settingKey, settings{Currency: "USD"})
}

func (s settings) of(userID string) amount {
	if own, ok := s.Users[userID]; ok {
		return own
	}
	return s.PerUser
}

// Currency returns the code of the currency that all amounts are in.
func (s *Service) Currency(ctx context.Context) (string, error) {
	stored, err := load(ctx, s.DB.Read)
	return stored.Currency, err
}

// Budgets returns the monthly budgets of the installation and its users.
func (s *Service) Budgets(ctx context.Context) (*api.Budgets, error) {
	if _, err := access.Admin(ctx); err != nil {
		return nil, err
	}
	stored, err := load(ctx, s.DB.Read)
	if err != nil {
		return nil, err
	}
	users, err := s.DB.Read.User.Query().Where(user.IDIn(slices.Collect(maps.Keys(stored.Users))...)).Order(db.ByName).All(ctx)
	out := &api.Budgets{
		ID: api.BudgetsID, Currency: stored.Currency, Installation: stored.Installation.api(), PerUser: stored.PerUser.api(),
	}
	for _, u := range users {
		out.Users = append(out.Users, &api.UserBudget{User: u, Budget: stored.Users[u.ID].api()})
	}
	return out, err
}

// SetBudgets changes the monthly budgets.
func (s *Service) SetBudgets(ctx context.Context, in api.BudgetsInput) (*api.Budgets, error) {
	if _, err := access.Admin(ctx); err != nil {
		return nil, err
	}
	err := s.DB.Tx(ctx, func(tx *db.Tx) error {
		if err := tx.LockName(ctx, settingKey); err != nil {
			return err
		}
		stored, err := load(ctx, tx.Client)
		if err != nil {
			return err
		}
		unit, err := currency.ParseISO(api.Or(in.Currency, stored.Currency))
		if err != nil {
			return apperr.Invalid("currency", "must be an ISO 4217 code, such as USD, EUR or KRW")
		}
		stored.Currency = unit.String()
		if err := stored.Installation.set("installation", in.Installation); err != nil {
			return err
		}
		if err := stored.PerUser.set("perUser", in.PerUser); err != nil {
			return err
		}
		if in.Users != nil {
			stored.Users, err = ownBudgets(ctx, tx.Client, in.Users)
			if err != nil {
				return err
			}
		}
		return setting.Put(ctx, tx, settingKey, stored)
	})
	if err != nil {
		return nil, err
	}
	return s.Budgets(ctx)
}

func ownBudgets(ctx context.Context, c *ent.Client, inputs []*api.UserBudgetInput) (map[string]amount, error) {
	if len(inputs) > maxUsers {
		return nil, apperr.Limit("users", "at most %d users can have a budget of their own", maxUsers)
	}
	ids := make([]string, len(inputs))
	for i, in := range inputs {
		ids[i] = in.UserID
	}
	known, err := c.User.Query().Where(user.IDIn(ids...)).IDs(ctx)
	if err != nil {
		return nil, err
	}
	budgets := make(map[string]amount, len(inputs))
	for i, in := range inputs {
		field := fmt.Sprintf("users.%d.", i)
		own, twice := budgets[in.UserID]
		if twice || !slices.Contains(known, in.UserID) {
			return nil, apperr.Invalid(field+"userId", "must be a user, listed once")
		}
		if err := own.set(field+"budget", in.Budget); err != nil {
			return nil, err
		}
		budgets[in.UserID] = own
	}
	return budgets, nil
}

func (a *amount) set(field string, in *api.BudgetInput) error {
	if in == nil {
		return nil
	}
	if err := checkAmount(field+".tokens", in.Tokens); err != nil {
		return err
	}
	if err := checkAmount(field+".cost", in.Cost); err != nil {
		return err
	}
	*a = amount{Tokens: in.Tokens, Cost: in.Cost}
	return nil
}

func checkAmount[T int | float64](field string, value T) error {
	if value >= 0 && value <= maxAmount {
		return nil
	}
	return apperr.Invalid(field, "must be from 0, which is no limit, to 10^15")
}

// Extension checks the budgets in a schedule's policy.
var Extension = schedule.Extension{Prepare: prepare}

func prepare(ctx context.Context, tx *db.Tx, e schedule.Edit) error {
	if e.Input.Policy == nil && e.Input.Target == nil {
		return nil
	}
	row := e.Schedule
	if err := checkAmount("policy.maxCostPerRun", row.MaxCostPerRun); err != nil {
		return err
	}
	if err := checkAmount("policy.maxTokensPerMonth", row.MaxTokensPerMonth); err != nil {
		return err
	}
	if err := checkAmount("policy.maxCostPerMonth", row.MaxCostPerMonth); err != nil {
		return err
	}
	return checkPrices(ctx, tx, e)
}

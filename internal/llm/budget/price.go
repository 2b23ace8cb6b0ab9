package budget

import (
	"context"
	"slices"
	"time"

	"belfry/ent"
	"belfry/ent/model"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/schedule"
)

// ChargeOf prices the tokens of a call.
func ChargeOf(m *ent.Model, input, output int) Charge {
	input = max(input, 0)
	output = max(output, 0)
	// Prices are for a million tokens.
	cost := (float64(input)*m.InputPrice + float64(output)*m.OutputPrice) / 1e6
	return Charge{ModelID: m.ID, InputTokens: input, OutputTokens: output, Cost: cost}
}

// Priced reports whether the prices that a model's calls need are known.
func Priced(m *ent.Model) bool {
	return m.InputPriced && (m.OutputPriced || m.Kind == model.KindEMBEDDING)
}

// Unpriced refuses a model whose cost a money budget could not count.
type Unpriced struct{ message i18n.Text }

func (e *Unpriced) Error() string { return e.message.String() }

// Text implements i18n.Worded.
func (e *Unpriced) Text() i18n.Text { return e.message }

func requirePrices(limits []meter, models ...*ent.Model) error {
	money := slices.IndexFunc(limits, func(m meter) bool { return m.limit.Cost > 0 })
	unknown := slices.IndexFunc(models, func(m *ent.Model) bool { return !Priced(m) })
	if money < 0 || unknown < 0 {
		return nil
	}
	return &Unpriced{i18n.Say("%s is in money, and the model %s has no prices. An admin must enter them; 0 is free.",
		limits[money].name, models[unknown].Name)}
}

// checkPrices refuses a schedule that would call a model with no prices under a money budget.
func checkPrices(ctx context.Context, tx *db.Tx, e schedule.Edit) error {
	row := e.Schedule
	used, err := e.TargetUses(ctx, tx)
	parts := used.IDs()
	if err != nil || !slices.ContainsFunc(parts, func(part string) bool { return id.Prefix(part) == "mdl" }) {
		return err
	}
	ctx = access.System(ctx)
	models, err := tx.Model.Query().Where(db.IDIn(parts)).All(ctx)
	if err != nil {
		return err
	}
	stored, err := load(ctx, tx.Client)
	if refusal := requirePrices(meters(Payer{UserID: row.OwnerID, Schedule: row}, stored, time.Now()), models...); refusal != nil {
		return apperr.Invalid("target", "%v", refusal)
	}
	return err
}

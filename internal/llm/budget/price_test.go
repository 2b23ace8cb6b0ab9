package budget

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"belfry/ent"
	"belfry/ent/model"
)

func TestACallIsPricedByTheMillionAndNeverBelowZero(t *testing.T) {
	m := &ent.Model{ID: "mdl_1", InputPrice: 3, OutputPrice: 15}
	assert.Equal(t, Charge{"mdl_1", 1_000_000, 100_000, 4.5}, ChargeOf(m, 1_000_000, 100_000))
	assert.Equal(t, Charge{"mdl_1", 0, 0, 0}, ChargeOf(m, -5, -5))
}

func TestOnlyABudgetInMoneyNeedsPrices(t *testing.T) {
	var tokens, money meter
	tokens.limit.Tokens, money.limit.Cost, money.name = 1000, 5, "The monthly budget"
	half := &ent.Model{Name: "small", Kind: model.KindCHAT, InputPriced: true}
	require.NoError(t, requirePrices([]meter{tokens}, half))
	require.NoError(t, requirePrices([]meter{money}, &ent.Model{Kind: model.KindEMBEDDING, InputPriced: true}))
	assert.ErrorContains(t, requirePrices([]meter{tokens, money}, half), "The monthly budget is in money, and the model small has no prices")
}

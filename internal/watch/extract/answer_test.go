package extract

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"belfry/internal/source/tabular"
)

func TestAPriceInSeveralElementsIsReadRightlyOrNotAtAll(t *testing.T) {
	const unread = 0
	const amazon = `<span>$</span><span class="a-price-whole">19<span class="a-price-decimal">.</span></span><span class="a-price-fraction">99</span>`
	for price, want := range map[string]float64{
		"$19<sup>99</sup>":                        19.99,
		"19<sup>99</sup> €":                       19.99,
		"1.299 <sup><b>99</b> €</sup>":            1299.99,
		"<sup>$</sup>1,299<sup>99</sup>":          1299.99,
		"19,<sup>99</sup> €":                      19.99,
		`$<b>19</b><b class="price-cents">99</b>`: 19.99,
		amazon:                           19.99,
		"<span>$19.99</span>" + amazon:   19.99,
		"$19.99 USD":                     19.99,
		"CAD $19.99":                     19.99,
		"USD 1,299":                      1299,
		"$1,299 USD":                     1299,
		"€19,99 EUR":                     19.99,
		"19,99 €<sup>*</sup>":            19.99,
		"<b>1 299</b> €":                 1299,
		"$5 OFF":                         unread,
		"<span>19</span><span>99</span>": unread,
		"<s>25</s>19 €":                  unread,
		"<s>250</s> <b>199</b> €":        unread,
		"<div>250</div><div>199</div>":   unread,
		"<s>$25</s><b>$19</b>":           unread,
		"$19<sup>1</sup>":                unread,
		"$19.99<sup>12</sup>":            unread,
		"10<sup>12</sup>":                unread,
	} {
		content, err := Answer{Body: "<main>" + price + "</main>", Selector: "main"}.do(t.Context())
		require.NoError(t, err)
		got, _ := tabular.Amount(gjson.ParseBytes(content.Content.Body).Str)
		assert.InDelta(t, want, got, 1e-9, price)
	}
}

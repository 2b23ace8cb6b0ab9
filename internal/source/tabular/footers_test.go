package tabular

import (
	"fmt"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const invoice = "Item,Amount|Desk,1210|Chair,345|Lamp,78|"

func TestWhatIsAskedAboutAtTheFootOfATable(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		content string
		opts    SheetOptions
		asked   []int
		rows    int
	}{
		{invoice + "합계,1633|담당,김민수|입금계좌,국민 123-45-6789", leaveOut.opts, []int{6, 7}, 3},
		{invoice + "Total,1633|Thank you|Bank details:,First Bank|Pay within a month.", leaveOut.opts, []int{6, 7, 8}, 3},
		{invoice + "Total,1633|Fee,33|Net amount,1600", leaveOut.opts, []int{6, 7}, 3},
		{invoice + "Subtotal,1633|Fee,-33|Net amount,1600", leaveOut.opts, []int{6, 7}, 4},
		{invoice + "Takings,1633|Fee,-33|Payout,1600", leaveOut.opts, []int{5, 6, 7}, 4},
		{invoice + "Shelf,TBD", SheetOptions{}, nil, 4},
		{invoice + "- 이 하 여 백 -|합계,1633", SheetOptions{}, nil, 3},
		{"No,품목,금액|1,책상,1210|2,의자,345|3,이하여백,0", SheetOptions{}, nil, 2},
		{invoice + "Anzahlung,200", SheetOptions{}, nil, 4},
	} {
		tables, _, err := load(t, strings.ReplaceAll(c.content, "|", "\n"), Options{SheetOptions: c.opts})
		if assert.NoError(t, err, c.content) {
			assert.ElementsMatch(t, c.asked, lo.Map(tables[0].DoubtfulRows, func(r DoubtfulRow, _ int) int { return r.Line }), c.content)
			assert.EqualValues(t, c.rows, tables[0].Rows, c.content)
		}
	}
}

func TestTheQuestionAndTheNotesSayWhatIsKept(t *testing.T) {
	t.Parallel()
	_, err := sumsOf(t, invoice+"Subtotal,1633|Fee,33|Net amount,1600", SheetOptions{})
	assert.ErrorContains(t, err, "leaving all out at once keeps what merely follows a total, on line 6")
	tables, _, err := load(t, "Item,Amount\nOpening balance,500\nDesk,1210\nChair,345\nTotal,2055\n", Options{})
	require.NoError(t, err)
	assert.Contains(t, fmt.Sprint(tables[0].Notes), "A balance was kept, since a total counts it: line 2.")
}

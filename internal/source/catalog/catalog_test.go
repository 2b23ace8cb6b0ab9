package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"

	"belfry/internal/api"
	"belfry/internal/source/catalog"
	"belfry/internal/source/sqlread"
)

func table(name string, columns ...string) sqlread.Table {
	return sqlread.Table{Name: name, Rows: 1234, Columns: lo.Map(columns, func(column string, _ int) sqlread.Column {
		name, target, _ := strings.Cut(column, ">")
		return sqlread.Column{Name: name, Type: "text", References: target}
	})}
}

// company has a few real tables among many copies and strangers, nearly all of which have a customer_id.
func company(size int) *sqlread.Schema {
	schema := &sqlread.Schema{Tables: []sqlread.Table{
		table("customers", "id", "name", "country"),
		table("orders", "id", "customer_id>customers.id", "placed_at", "gross", "net"),
		table("order_lines", "order_id>orders.id", "sku>catalog_items.sku", "quantity"),
		table("catalog_items", "sku", "category"),
		table(`"SupportTickets"`, "id", "opened_at"),
		table("fin.gl_2", "a", "b"),
	}}
	for i := range size {
		stem := []string{"orders_backup", "customer_survey", "hr_leave", "stg_order_events", "web_sessions", "revenue_forecast"}[i%6]
		columns := append(lo.Times(25, func(n int) string { return fmt.Sprint("field_", n) }), "customer_id")
		schema.Tables = append(schema.Tables, table(fmt.Sprintf("%s_%04d", stem, i), columns...))
	}
	return schema
}

func TestALargeSchemaGivesTheTablesOfTheTaskWithinItsBudget(t *testing.T) {
	notes := []api.DatabaseNote{{Table: "FIN.GL_2", Column: new("B"), Text: "The official Umsatz, 매출"}}
	for _, size := range []int{120, 400, 5000} {
		c := catalog.New(company(size), nil, notes)
		var stable []string
		for task, needed := range map[string][]string{
			"Report yesterday's orders by customer country and by product category": {"orders", "customers", "catalog_items", "order_lines"},
			"How many support tickets were opened?":                                 {`"SupportTickets"`},
			"Wie hoch war der Umsatz gestern?":                                      {"fin.gl_2"},
			"어제 매출을 알려 주세요":                                                         {"fin.gl_2"},
		} {
			p := c.Prompt(8000, task)
			assert.LessOrEqual(t, catalog.Tokens(p.Stable+p.Matched), 8000)
			for _, name := range needed {
				assert.Contains(t, p.Matched, "\n- "+name+"(", "%d tables: %s", size, task)
			}
			assert.Equal(t, size == 5000, strings.Contains(p.Stable, "leaves out"))
			assert.Contains(t, p.Stable, "fin.gl_2")
			stable = append(stable, p.Stable)
		}
		assert.Len(t, lo.Uniq(stable), 1)
	}
}

func TestASmallSchemaIsWholeWithItsMeaning(t *testing.T) {
	schema := &sqlread.Schema{Tables: []sqlread.Table{{Name: "orders", Comment: "One\nrow each", Rows: 1_460_000, Columns: []sqlread.Column{
		{Name: "id", Type: "integer", IsKey: true},
		{Name: "state", Type: "mood", Values: "'paid', 'open'"},
		{Name: "net", Type: "numeric", Comment: "official"},
	}}}}
	p := catalog.New(schema, nil, []api.DatabaseNote{{Table: "public.Orders", Column: new("NET"), Text: "Our revenue."}, {Table: "gone", Text: "x"}}).Prompt(8000, "")
	assert.Equal(t, catalog.Prompt{IsWhole: true, Stable: "- orders(id integer PRIMARY KEY, state mood ['paid', 'open'], net numeric) about 1000000 rows\n" +
		"  One row each\n  net: official Note from the owner: Our revenue."}, p)
}

func TestATableThatIsTooWideSaysWhatIsLeftOut(t *testing.T) {
	wide := table("events", lo.Times(1500, func(n int) string { return fmt.Sprint("property_", n) })...)
	c := catalog.New(&sqlread.Schema{Tables: []sqlread.Table{wide}}, nil, []api.DatabaseNote{{Table: "events", Column: new("property_1499"), Text: "Revenue"}})
	p := c.Prompt(4000, "events")
	assert.LessOrEqual(t, catalog.Tokens(p.Stable+p.Matched), 4000)
	assert.Regexp(t, `(?s)property_1499: Note from the owner: Revenue.*It has \d+ more columns`, p.Matched)
}

func TestChoosingTables(t *testing.T) {
	for pattern, want := range map[string][]string{
		"Orders": {"orders"}, "public.orders": {"orders"}, "fin": {"fin.gl_2"}, "fin.*": {"fin.gl_2"}, "order*": {"orders", "order_lines"},
		"supporttickets": {`"SupportTickets"`}, "nothing": {}, "[": {},
		"public.*": {"customers", "orders", "order_lines", "catalog_items", `"SupportTickets"`},
	} {
		assert.Equal(t, want, catalog.New(company(0), []string{pattern}, nil).Names(), pattern)
	}
}

func TestNearestNames(t *testing.T) {
	names := []string{"id", "net_revenue", "gross_revenue", "region", "created_at"}
	assert.Equal(t, []string{"net_revenue", "gross_revenue"}, catalog.Nearest("Revenue", names))
	assert.Equal(t, []string{"region"}, catalog.Nearest("regoin", names))
	assert.Empty(t, catalog.Nearest("zzz", names))
}

func BenchmarkPromptOf5000Tables(b *testing.B) {
	schema := company(5000)
	kept := catalog.New(schema, nil, nil)
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			catalog.New(schema, nil, nil).Prompt(8000, "Report yesterday's orders by customer country")
		}
	})
	b.Run("kept", func(b *testing.B) {
		for b.Loop() {
			kept.Prompt(8000, "Report yesterday's orders by customer country")
		}
	})
}

func TestNamesAreGivenAsAQueryNeedsThem(t *testing.T) {
	invoices := sqlread.Table{Name: `finance."Invoices"`, Columns: []sqlread.Column{{Name: "Total Due", Quoted: `"Total Due"`, Type: "numeric"}}}
	c := catalog.New(&sqlread.Schema{Tables: []sqlread.Table{{Name: "a_invoices"}, invoices}}, nil, nil)
	assert.Contains(t, c.Prompt(8000).Stable, `finance."Invoices"("Total Due" numeric)`)
	assert.Equal(t, `finance."Invoices"`, catalog.Nearest("invoices", c.Names())[0])
}

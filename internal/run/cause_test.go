package run

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"belfry/ent"
	"belfry/internal/i18n"
)

func TestWhichFailuresHaveOneCause(t *testing.T) {
	for _, c := range []struct {
		first, second string
		same          bool
	}{
		{"crm is down", "erp is down", false},
		{"db1 answered 500", "db2 answered 500", false},
		{"api answered 500", "api answered 404", false},
		{"10.0.0.1:8081 refused", "10.0.0.1:8082 refused", false},
		{"no table CustomerInvoices2026", "no table SupplierInvoices2026", false},
		{"read tcp 10.0.0.1:50312->10.0.0.2:443: reset", "read tcp 10.0.0.1:41877->10.0.0.2:443: reset", true},
		{`{"at":"2027-01-04T09:00:01.25Z","error":"down"}`, `{"at":"2027-01-05T10:30:07.1Z","error":"down"}`, true},
		{"no answer after 30012ms", "no answer after 30007ms", true},
		{"request 0b0e7c1a-5f7e-4c39-9d53-2f6f0a1b2c3d failed", "request 9f1c2d3e-aaaa-4bbb-8ccc-0123456789ab failed", true},
		{"overloaded (req_011CSHoEeqs5C35K2UUqR7Fy)", "overloaded (req_011CTa9xWpLmQ2ZkvB8dNhJe)", true},
	} {
		first := causeOf(&ent.Run{ReasonCode: "error", ReasonMessage: i18n.Plain(c.first)})
		second := causeOf(&ent.Run{ReasonCode: "error", ReasonMessage: i18n.Plain(c.second)})
		assert.Equal(t, c.same, first == second, c.first)
	}
}

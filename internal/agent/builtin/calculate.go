package builtin

import (
	"context"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/internal/llm/tool"
)

// Calculator offers calculate to an agent that has data.
type Calculator struct{}

const maxExpression = 2000

var arithmetic = regexp.MustCompile(`^[\d\s.+*/()^-]+$`)

// Offer implements tool.Source.
func (Calculator) Offer(_ context.Context, job *tool.Job) (tool.Offer, error) {
	if a := job.Agent; len(a.DatabaseIds)+len(a.KnowledgeBaseIds)+len(a.McpServerIds) == 0 && !a.WebFetch && job.Attempt.Run.Event == nil && job.Attempt.News == nil {
		return tool.Offer{}, nil
	}
	t := tool.New("calculate", "Works out an arithmetic expression of numbers, + - * / ^ and brackets.",
		`{"type":"object","properties":{"expression":{"type":"string"}},"required":["expression"]}`,
		func(_ context.Context, _ string, args struct{ Expression string }) (string, error) {
			return calculate(args.Expression)
		})
	t.Note = func(ctx context.Context, call tool.Call, result string) {
		job.Attempt.Figures(ctx, "") // the task's own data is evidence too
		job.Attempt.Ledger.Calculated(ctx, call.Key, gjson.GetBytes(call.Arguments, "expression").Str, result)
	}
	return tool.Offer{Tools: []tool.Tool{t}, Context: "Take every figure from the data. Work out sums, shares and changes with SQL or calculate, never in your head."}, nil
}

var wholeNumber = regexp.MustCompile(`[\d.]+`)

func calculate(expression string) (string, error) {
	if len(expression) > maxExpression || !arithmetic.MatchString(expression) || strings.Contains(expression, "..") {
		return "", errors.New("write only numbers, with a point for decimals and no separators, and + - * / ^ ( )")
	}
	// As floats, since whole numbers would overflow in silence.
	value, err := expr.Eval(wholeNumber.ReplaceAllStringFunc(expression, func(n string) string { return n + lo.Ternary(strings.Contains(n, "."), "", ".0") }), nil)
	result, _ := value.(float64)
	if err != nil || math.IsInf(result, 0) || math.IsNaN(result) {
		return "", errors.New("the expression has no value; check its brackets, and that nothing is divided by zero")
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(result, 'g', 15, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64), nil
}

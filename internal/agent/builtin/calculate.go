package builtin

import (
	"context"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/tidwall/gjson"

	"belfry/internal/llm/tool"
)

// Calculator offers calculate to an agent that has data.
type Calculator struct{}

const maxExpression = 2000

var arithmetic = regexp.MustCompile(`^[\d\s.+*/()^-]+$`)

// Offer implements tool.Source.
func (Calculator) Offer(_ context.Context, job *tool.Job) (tool.Offer, error) {
	if !job.HasData() {
		return tool.Offer{}, nil
	}
	t := tool.New("calculate", "Works out an arithmetic expression of numbers, + - * / ^ and brackets.",
		`{"type":"object","properties":{"expression":{"type":"string"}},"required":["expression"]}`,
		func(_ context.Context, _ string, args struct{ Expression string }) (string, error) {
			return calculate(args.Expression)
		})
	t.Note = func(ctx context.Context, call tool.Call, result string) {
		job.Attempt.NoteTask()
		job.Attempt.Ledger.Calculated(ctx, call.Key, gjson.GetBytes(call.Arguments, "expression").Str, result)
	}
	return tool.Offer{
		Tools:   []tool.Tool{t},
		Context: "Work out sums, shares and changes with SQL or calculate before you write them, never in your head.",
	}, nil
}

var number = regexp.MustCompile(`[\d.]+`)

func asFloat(literal string) string {
	if strings.Contains(literal, ".") {
		return literal
	}
	return literal + ".0"
}

func calculate(expression string) (string, error) {
	if len(expression) > maxExpression || !arithmetic.MatchString(expression) || strings.Contains(expression, "..") {
		return "", errors.New("write only numbers, with a point for decimals and no separators, and + - * / ^ ( )")
	}
	// Integers would overflow without an error, so all numbers are made floats.
	value, err := expr.Eval(number.ReplaceAllStringFunc(expression, asFloat), nil)
	result, _ := value.(float64)
	if err != nil || math.IsInf(result, 0) || math.IsNaN(result) {
		return "", errors.New("the expression has no value; check its brackets, and that nothing is divided by zero")
	}
	// Rounding to 15 digits turns 0.30000000000000004 into 0.3.
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(result, 'g', 15, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64), nil
}

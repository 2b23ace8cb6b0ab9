package inference

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"belfry/internal/i18n"
	"belfry/internal/llm"
	"belfry/internal/llm/budget"
	"belfry/internal/llm/provider"
	"belfry/internal/llm/provider/gate"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

// judge returns the failure of a turn that the provider reported as a success, but that is no usable answer.
func judge(ctx context.Context, res llm.Response, c Call) error {
	least, cut := promptCut(c.Request, res.Usage)
	switch {
	case cut:
		return target.Fail(PromptCutOff, "The model read only %d tokens of a prompt that has at least %d, so its answer lacks the rest. "+
			"Give its server a larger context (for Ollama, set OLLAMA_CONTEXT_LENGTH), or send less.", res.Usage.Input, least)
	case res.Stop == llm.StopCutOff:
		return target.Fail(AnswerCutOff, "The model's answer was cut off (%s). Raise the model's output cap, or ask for less.", res.Detail)
	case res.Stop == llm.StopRefused:
		return target.Fail(AnswerRefused, "The model refused to answer: %s", tmpl.Shorten(res.Detail, 1000))
	case res.Stop == llm.StopDone && len(res.Message.Calls) == 0 && strings.TrimSpace(res.Message.Text) == "":
		return target.Fail(EmptyAnswer, "The model answered with no text.")
	case len(res.Message.Calls) == 0 && llm.HasWrittenCall(res.Message.Text, c.Request.Tools):
		return target.Fail(ToolCallAsText, "The model wrote a tool call as text in place of an answer. "+
			"Turn on tool calling in its server (for vLLM, --enable-auto-tool-choice and --tool-call-parser), or choose another model.")
	case c.Accept != nil:
		return c.Accept(ctx, res.Message)
	}
	return nil
}

// asFailure gives the error of a call its reason code.
func asFailure(conn *provider.Connection, err error) error {
	if spent, ok := errors.AsType[*budget.Spent](err); ok {
		return target.Fail(target.OverBudget, "%v", spent)
	}
	if unpriced, ok := errors.AsType[*budget.Unpriced](err); ok {
		return target.Fail(target.OverBudget, "%v", unpriced)
	}
	if busy, ok := errors.AsType[*budget.Busy](err); ok {
		return target.Wait(budget.Reserved, busy.Until, "%v", busy)
	}
	if full, ok := errors.AsType[*gate.Full](err); ok {
		// The gate wakes the run, and this time matters only if that is lost. It grows
		// with the queue, so that many waiting runs do not keep the engine busy with polling.
		until := time.Now().Add(min(30*time.Second+time.Duration(full.Queued)*100*time.Millisecond, 10*time.Minute))
		return target.Wait(target.ProviderBusy, until, "%s is at its limit of calls at once (%d).", conn.Provider.Name, full.Limit)
	}
	failed, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return err
	}
	code := ProviderError
	if failed.Unreachable || failed.Status == http.StatusUnauthorized || failed.Status == http.StatusForbidden {
		code = target.RunnerUnavailable
	}
	return &target.Failure{
		Code: code, Message: i18n.Say("%s: %v", conn.Provider.Name, failed), Transient: failed.Transient, RetryAfter: failed.RetryAfter,
	}
}

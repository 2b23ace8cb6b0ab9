package inference

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"belfry/ent/model"
	"belfry/internal/apperr"
	"belfry/internal/llm"
	"belfry/internal/llm/provider"
	"belfry/internal/llm/provider/gate"
	"belfry/internal/llm/tool"
)

// The calls here are made outside any run, with the viewer's rights and budget. They fail with the errors of package apperr.

// AskNow asks a question.
func (s *Service) AskNow(ctx context.Context, q Question) (Answer, error) {
	conn, err := s.Providers.Connect(ctx, q.ModelID, model.KindCHAT)
	if err != nil {
		return Answer{}, err
	}
	cost := 0.0
	answer, err := ask(q, conn, provider.Effort(conn.Model), func(c Call) (llm.Response, error) {
		res, err := s.completeNow(ctx, c)
		cost += res.Cost
		return res, err
	})
	answer.Cost = cost
	return answer, asRefusal(conn, err)
}

func (s *Service) completeNow(ctx context.Context, c Call) (llm.Response, error) {
	payer := payerOf(ctx)
	leave, err := c.Model.Gate.Enter(ctx, gate.Ticket{Owner: payer.UserID})
	if err != nil {
		return llm.Response{}, err
	}
	defer leave()
	res, owed, err := s.call(ctx, payer, c)
	if payErr := s.pay(ctx, payer, owed); payErr != nil {
		return res, payErr
	}
	if err != nil {
		return res, err
	}
	return res, judge(ctx, res, c)
}

// Talk is an exchange in which the model may call tools that only read.
type Talk struct {
	ModelID, System string
	Messages        []llm.Message
	Tools           []tool.Tool
}

// The limits of a talk: its turns, and the calls in one turn.
const (
	maxTalkTurns = 6
	maxTalkCalls = 8
)

// TalkNow lets the model take turns until it answers.
func (s *Service) TalkNow(ctx context.Context, talk Talk) (Answer, error) {
	conn, err := s.Providers.Connect(ctx, talk.ModelID, model.KindCHAT)
	if err != nil {
		return Answer{}, err
	}
	request := llm.Request{System: talk.System, Messages: slices.Clone(talk.Messages), Effort: provider.Effort(conn.Model)}
	for _, t := range talk.Tools {
		request.Tools = append(request.Tools, llm.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema})
	}
	var answer Answer
	for turn := range maxTalkTurns {
		res, err := s.completeNow(ctx, Call{Model: conn, Request: request})
		if err != nil {
			return Answer{}, asRefusal(conn, err)
		}
		answer.Cost += res.Cost
		if len(res.Message.Calls) == 0 && res.Stop != llm.StopPaused {
			answer.Text = res.Message.Text
			return answer, nil
		}
		request.Messages = append(request.Messages, res.Message)
		for i, call := range res.Message.Calls {
			request.Messages = append(request.Messages, talk.use(ctx, turn, i, call))
		}
	}
	return Answer{}, apperr.Conflict("the model found no answer within %d steps; ask something narrower", maxTalkTurns)
}

// use makes the call at an index of a turn. The model reads its error, and may try again.
func (t Talk) use(ctx context.Context, turn, index int, call llm.ToolCall) llm.Message {
	failed := func(why string) llm.Message {
		return llm.Message{Role: llm.RoleTool, CallID: call.ID, Text: "Error: " + why, Failed: true}
	}
	called, found := lo.Find(t.Tools, func(offered tool.Tool) bool { return offered.Name == call.Name })
	if !found {
		return failed("there is no such tool")
	}
	if index >= maxTalkCalls {
		return failed("too many calls at once")
	}
	text, err := called.Call(ctx, tool.Call{Key: fmt.Sprintf("%d/tool%d", turn+1, index+1), Arguments: json.RawMessage(cmp.Or(call.Arguments, "{}"))})
	if err != nil {
		return failed(err.Error())
	}
	return llm.Message{Role: llm.RoleTool, CallID: call.ID, Text: text}
}

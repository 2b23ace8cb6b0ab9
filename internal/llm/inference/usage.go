package inference

import (
	"belfry/internal/llm"
)

// usageOf is the provider's count of a call, with an estimate for what it has not told.
func usageOf(req llm.Request, told llm.Usage, meter *llm.Meter, err error) llm.Usage {
	usage := told
	if usage.Input == 0 {
		usage.Input = max(estimate(requestSize(req), 0).Input, leastInput(req))
	}
	switch {
	case err != nil:
		// A count from the start of a stream says nothing of the rest.
		usage.Output = max(usage.Output, estimate(0, meter.Arrived()).Output)
	case usage.Output == 0:
		usage.Output = estimate(0, meter.Output()).Output
	}
	return usage
}

// estimate guesses tokens from bytes. It keeps budgets working when a server counts no tokens, or an answer breaks off.
func estimate(sent, received int) llm.Usage {
	const bytesPerToken = 4
	return llm.Usage{Input: sent/bytesPerToken + 1, Output: received/bytesPerToken + 1}
}

func messageSize(m llm.Message) int {
	// About what providers count for a large picture.
	const imageSize = 8000
	n := len(m.Text) + imageSize*len(m.Images)
	for _, call := range m.Calls {
		n += len(call.Name) + len(call.Arguments)
	}
	return n
}

func requestSize(req llm.Request) int {
	n := len(req.System)
	for _, m := range req.Messages {
		n += messageSize(m)
	}
	for _, tool := range req.Tools {
		n += len(tool.Description) + len(tool.Schema)
	}
	return n
}

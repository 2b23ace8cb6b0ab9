package llm

import (
	"bytes"
	"context"
)

// Meter counts the output of one call as it arrives, so that a call which breaks off can be charged.
// It is read after the call has returned. A nil Meter counts nothing.
type Meter struct {
	// output is the bytes of text, reasoning and tool calls in the events that came whole.
	output int
	// unfinished is the bytes on the wire since the last whole event, and line those of the present line.
	unfinished, line int
}

type meterKey struct{}

// WithMeter returns a context for one call, and its meter.
func WithMeter(ctx context.Context) (context.Context, *Meter) {
	meter := &Meter{}
	return context.WithValue(ctx, meterKey{}, meter), meter
}

// MeterOf returns the meter of a call, or nil.
func MeterOf(ctx context.Context) *Meter {
	meter, _ := ctx.Value(meterKey{}).(*Meter)
	return meter
}

// Add counts bytes of text, reasoning or tool calls.
func (m *Meter) Add(size int) {
	if m != nil {
		m.output += size
	}
}

// read counts raw bytes of a response. In a stream of server-sent events, an empty line ends an event.
func (m *Meter) read(wire []byte) {
	if m == nil {
		return
	}
	for piece := range bytes.Lines(wire) {
		m.unfinished += len(piece)
		m.line += len(bytes.TrimRight(piece, "\r\n"))
		if !bytes.HasSuffix(piece, []byte("\n")) {
			continue
		}
		if m.line == 0 {
			m.unfinished = 0
		}
		m.line = 0
	}
}

// Output is the bytes of text, reasoning and tool calls that could be read.
func (m *Meter) Output() int { return m.output }

// Arrived estimates the output of a call that broke off. The break may fall inside one large event, or inside an answer
// that is not streamed, and then none of that part could be parsed. Such an event may repeat the earlier ones,
// so the result is the larger of the two counts and not their sum.
func (m *Meter) Arrived() int { return max(m.output, m.unfinished) }

package figure

import (
	"context"
	"time"
)

// Evidence takes a hundred times its size and more once it is read into tables, so reading it has a budget.
// The budget is counted in pieces of about 100 bytes. A word or a number is one piece.
const (
	piecesOfRow    = 2
	piecesOfColumn = 2
	piecesOfTable  = 10
	// slotsInPiece is how many places for a cell, filled or not, count as one piece.
	slotsInPiece = 4
	// smallEvidence is what any number of runs may hold at once, for as long as they last.
	smallEvidence = 100_000
	// maxEvidence is the most that is read at all.
	maxEvidence = 2_000_000
)

// traceLimit is how long the figures of one answer are searched for.
const traceLimit = 30 * time.Second

// largeTraces has a place for each trace that may hold more than smallEvidence.
var largeTraces = make(chan struct{}, 2)

// budget is what a reading of evidence may still take.
type budget struct {
	ctx  context.Context
	left int
}

// spend takes pieces from the budget, and reports whether the reading may go on. Once it is false, it stays so.
func (b *budget) spend(pieces int) bool {
	b.left -= pieces
	if b.ctx.Err() != nil {
		b.left = -1
	}
	return !b.exhausted()
}

func (b *budget) exhausted() bool { return b.left < 0 }

// piecesOf counts the words and numbers of a text, and at least one.
func piecesOf(text string) int {
	pieces, inWord := 0, false
	for _, r := range text {
		wordy := isWordy(r)
		if wordy && !inWord {
			pieces++
		}
		inWord = wordy
	}
	return max(pieces, 1)
}

// evidence is the tables of a ledger's first sources.
type evidence struct {
	tables          []*table
	sources, pieces int
}

// readOn adds the sources that it lacks. It reports false, and is of no further use, if they take more than limit pieces in all.
func (e *evidence) readOn(ctx context.Context, sources []*Source, limit int) bool {
	b := &budget{ctx: ctx, left: limit - e.pieces}
	for _, source := range sources[e.sources:] {
		e.tables = append(e.tables, tablesOf(source, b)...)
		if b.exhausted() {
			return false
		}
	}
	e.sources, e.pieces = len(sources), limit-b.left
	return true
}

// withEvidence gives use all the evidence, or nil if that cannot be read whole. A part would not do:
// what is left out could hold a figure, or show that it is not the highest.
func (l *Ledger) withEvidence(ctx context.Context, use func(*evidence)) {
	if !l.large && l.small.readOn(ctx, l.sources, smallEvidence) {
		use(&l.small)
		return
	}
	l.large, l.small = true, evidence{}
	if l.tooLarge {
		use(nil)
		return
	}
	select {
	case largeTraces <- struct{}{}:
		defer func() { <-largeTraces }()
	case <-ctx.Done():
		use(nil)
		return
	}
	var all evidence
	if !all.readOn(ctx, l.sources, maxEvidence) {
		l.tooLarge = ctx.Err() == nil
		use(nil)
		return
	}
	use(&all)
}

// Package extract turns what a watch's source gave into items, and decides conditions on them.
// A short page, selector or path can take any amount of memory or time, so the work is done in child processes,
// unless it is small and its cost follows its size.
package extract

import (
	"context"
	"encoding/gob"
	"errors"
	"time"

	gomessage "github.com/emersion/go-message"
	"golang.org/x/sync/semaphore"

	"belfry/internal/apperr"
	"belfry/internal/confine"
	"belfry/internal/expression"
	"belfry/internal/i18n"
)

// job is work for a child. Its fields travel as gob, so each kind is registered in init.
type job interface {
	do(ctx context.Context) (outcome, error)
	// slight reports whether the job is small, and bounded from within.
	slight() bool
}

type request struct{ Job job }

// outcome has the member that belongs to its kind of job.
type outcome struct {
	Content   Content
	Entries   []Entry
	Mails     []ReadMail
	Judgement expression.Judgement
}

// Nearly every job takes a moment. Each starts among the quick children, and one that passes their limits
// starts again among the patient ones, for a short time at first. So a few heavy sources do not hold up everyone else's watches.
const (
	quickLimit = time.Second
	shortLimit = 4 * time.Second
	longLimit  = 30 * time.Second
)

// longJob is the one place for a job with the long limit, which leaves a patient child to the others.
var longJob = semaphore.NewWeighted(1)

var errNotQuick = errors.New("the job needs a patient child")

var quick = &confine.Task[request, outcome]{
	Name: "sources", Memory: 128 << 20, AtOnce: 4, Work: work,
	Exceeded: func(i18n.Text) error { return errNotQuick },
}

var patient = &confine.Task[request, outcome]{
	Name: "large sources", Memory: 512 << 20, AtOnce: 2, Work: work,
	Exceeded: func(limit i18n.Text) error {
		return apperr.Limit("", "reading it was stopped at its %s; ask the source for less, or simplify the selector, path or condition", limit)
	},
}

// A child process never returns from Serve, so all that it needs is set up before.
func init() {
	gomessage.CharsetReader = decodeMailText
	for _, kind := range []job{Answer{}, feed{}, mails{}, condition{}} {
		gob.Register(kind)
	}
	quick.Serve()
	patient.Serve()
}

func work(ctx context.Context, r request) (outcome, error) { return r.Job.do(ctx) }

// maxSlight is the most bytes of a job that costs less than its way to a child and back.
const maxSlight = 16 << 10

func run(ctx context.Context, j job) (outcome, error) {
	if j.slight() {
		return j.do(ctx)
	}
	out, err := quick.Run(ctx, quickLimit, request{j})
	if !errors.Is(err, errNotQuick) {
		return out, err
	}
	out, err = patient.Run(ctx, shortLimit, request{j})
	if _, overtime := errors.AsType[confine.Overtime](err); !overtime {
		return out, err
	}
	if err := longJob.Acquire(ctx, 1); err != nil {
		return outcome{}, err
	}
	defer longJob.Release(1)
	return patient.Run(ctx, longLimit, request{j})
}

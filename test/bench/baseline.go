package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"belfry/internal/db"
)

const (
	baselineCommand = "baseline"
	// workers is Belfry's default.
	workers = 100
)

// baseline is the work of a process that makes the same calls without Belfry: from a bare loop, or with At through River.
type baseline struct {
	Load load
	URL  string
	At   *db.Location
}

func (b *bench) onBaseline(l load, withRiver bool) sample {
	work := baseline{Load: l, URL: b.receiver.URL}
	if withRiver {
		work.At = new(b.location())
	}
	defer b.clean()
	cmd := exec.Command(must(os.Executable()), baselineCommand, string(must(json.Marshal(work))))
	cmd.Stderr = os.Stderr
	check(cmd.Start())
	b.cleanups = append(b.cleanups, func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return b.receiver.await(l.Width * l.Ticks)
}

type post struct {
	URL string
	At  time.Time
}

func (post) Kind() string { return "post" }

var transport = &http.Transport{MaxIdleConnsPerHost: workers}

func (p post) send() error {
	request := must(http.NewRequest(http.MethodPost, p.URL, nil))
	request.Header.Set("Belfry-Scheduled-At", p.At.Format(time.RFC3339Nano))
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// runBaseline works until it is killed.
func runBaseline(encoded string) {
	var work baseline
	check(json.Unmarshal([]byte(encoded), &work))
	defer time.Sleep(time.Hour)
	if work.At != nil {
		queue, insert := plainRiver(context.Background(), *work.At)
		check(queue.Start(context.Background()))
		insert(work.Load.start(), work.Load, work.URL)
		return
	}
	posts := make(chan post, work.Load.Width)
	for range workers {
		go func() {
			for p := range posts {
				check(p.send())
			}
		}()
	}
	for tick, at := 0, time.Now().Add(time.Second); tick < work.Load.Ticks; tick, at = tick+1, at.Add(time.Second) {
		time.Sleep(time.Until(at))
		for range work.Load.Width {
			posts <- post{work.URL, at}
		}
	}
}

// plainRiver is River at its defaults, and a function that stores a load as scheduled jobs.
func plainRiver(ctx context.Context, at db.Location) (*river.Client[*sql.Tx], func(first time.Time, l load, url string)) {
	var driver riverdriver.Driver[*sql.Tx]
	if at.URL != "" {
		driver = riverdatabasesql.New(must(sql.Open("pgx", at.URL)))
	} else {
		pool := must(sql.Open("sqlite3", filepath.Join(at.Dir, "river.db")+"?_journal_mode=WAL&_synchronous=FULL"))
		pool.SetMaxOpenConns(1)
		driver = riversqlite.New(pool)
	}
	quiet := slog.New(slog.DiscardHandler)
	must(must(rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})).Migrate(ctx, rivermigrate.DirectionUp, nil))
	set := river.NewWorkers()
	river.AddWorker(set, river.WorkFunc(func(_ context.Context, job *river.Job[post]) error { return job.Args.send() }))
	queue := must(river.NewClient(driver, &river.Config{Logger: quiet, Workers: set, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: workers}}}))
	return queue, func(first time.Time, l load, url string) {
		jobs := make([]river.InsertManyParams, l.Width*l.Ticks)
		for i := range jobs {
			at := first.Add(time.Duration(i/l.Width) * time.Second)
			jobs[i] = river.InsertManyParams{Args: post{url, at}, InsertOpts: &river.InsertOpts{ScheduledAt: at}}
		}
		for batch := range slices.Chunk(jobs, 1000) {
			must(queue.InsertMany(ctx, batch))
		}
	}
}

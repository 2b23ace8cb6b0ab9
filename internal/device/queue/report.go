package queue

import (
	"cmp"
	"context"
	"errors"
	"mime"
	"path"
	"strings"

	"belfry/ent"
	"belfry/ent/attachment"
	"belfry/ent/execution"
	"belfry/ent/executionlog"
	"belfry/internal/db"
	"belfry/internal/i18n"
	"belfry/internal/run"
	"belfry/internal/runner/wire"
	"belfry/internal/target"
	"belfry/internal/tmpl"
)

const (
	// printBatch is the most pieces of output in one transaction.
	printBatch = 64
	maxNotes   = 20
	maxNote    = 500
)

var errOverLimit = errors.New("the runner sent more than the protocol allows")

// piece is output on its way to the database.
type piece struct {
	*wire.Output
	from *link
}

// upload is the output files of one execution, until its outcome arrives.
type upload struct {
	files []wire.File
	size  int
}

// add takes a part of a file. u is nil for an execution that the runner does not hold.
func (u *upload) add(part *wire.File) error {
	if u == nil {
		return errOverLimit
	}
	if last := len(u.files) - 1; last >= 0 && u.files[last].Name == part.Name {
		u.files[last].Data = append(u.files[last].Data, part.Data...)
	} else {
		u.files = append(u.files, *part)
	}
	u.size += len(part.Data)
	if u.size > wire.MaxFileBytes || len(u.files) > wire.MaxFiles {
		return errOverLimit
	}
	return nil
}

// awaitsReport reports whether an execution, which may be nil, is this runner's and has no outcome yet.
func (l *link) awaitsReport(e *ent.Execution) bool {
	if e == nil || e.DeviceID != l.deviceID || e.Session != l.session {
		return false
	}
	return e.Status == execution.StatusRUNNING || e.ReasonCode == reasonUnknown
}

// done stores an outcome with its files, and only then lets the runner forget it.
func (l *link) done(ctx context.Context, done *wire.Done) error {
	l.printing.Wait()
	if l.outputLost.Load() {
		return errors.New("some output was not stored")
	}
	received := cmp.Or(l.held[done.ID], &upload{})
	err := l.db.Tx(ctx, func(tx *db.Tx) error {
		e, err := lockExecution(ctx, tx, done.ID)
		if err != nil || !l.awaitsReport(e) {
			return err
		}
		if err := attach(ctx, tx, e, received.files); err != nil {
			return err
		}
		notes := make([]string, min(len(done.Notes), maxNotes))
		for i := range notes {
			notes[i] = clip(done.Notes[i], maxNote)
		}
		update := tx.Execution.Update().Where(execution.ID(e.ID)).
			SetStdoutCut(done.StdoutCut).SetStdoutMasked(done.StdoutMasked).SetNotes(notes)
		if done.Ending == wire.Exited && done.ExitCode >= 0 {
			update.SetExitCode(done.ExitCode)
		}
		if err := update.Exec(ctx); err != nil {
			return err
		}
		return l.conclude(ctx, tx, e, done)
	})
	if err != nil {
		return err
	}
	delete(l.held, done.ID)
	return l.conn.Send(wire.Message{Release: done.ID})
}

func attach(ctx context.Context, tx *db.Tx, e *ent.Execution, files []wire.File) error {
	if e.RunID == nil || e.Superseded {
		return nil
	}
	owner := &target.Attempt{Run: &ent.Run{ID: *e.RunID}}
	for _, f := range files {
		name := clip(f.Name, maxNote)
		if e.Step != "" {
			name = e.Step + "/" + name
		}
		mediaType := cmp.Or(mime.TypeByExtension(path.Ext(name)), "application/octet-stream")
		file := target.File{Kind: attachment.KindFILE, Name: name, MediaType: mediaType, Content: f.Data}
		if _, err := owner.Attach(ctx, tx, file); err != nil {
			return err
		}
	}
	return nil
}

// conclude ends an execution as its runner reported.
func (s *Service) conclude(ctx context.Context, tx *db.Tx, e *ent.Execution, done *wire.Done) error {
	fail := func(code, format string, args ...any) error {
		return s.finish(ctx, tx, e, execution.StatusFAILED, code, i18n.Say(format, args...))
	}
	detail := clip(done.Detail, maxNote)
	switch {
	case done.Ending == wire.Exited && done.ExitCode == 0:
		return s.finish(ctx, tx, e, execution.StatusCOMPLETED, "", "")
	case done.Ending == wire.Stopped:
		return s.finish(ctx, tx, e, execution.StatusCANCELLED, run.ReasonCancelled, cancelledMessage)
	case done.Ending == wire.TimedOut:
		return fail(run.ReasonTimeout, "The script was stopped at its timeout of %s.", e.Timeout)
	case done.Ending == wire.NotStarted:
		return fail(reasonNotStarted, "The script did not start on %s: %s.", e.DeviceName, detail)
	case done.Ending == wire.Interrupted:
		return fail(reasonInterrupted, "The script was stopped because the runner on %s shut down.", e.DeviceName)
	}
	complaint, err := lastComplaint(ctx, tx, e.ID)
	if err != nil {
		return err
	}
	if complaint == "" {
		return fail(reasonFailed, "The script ended with %s.", detail)
	}
	return fail(reasonFailed, "The script ended with %s: %s", detail, complaint)
}

// lastComplaint is the last line of standard error, where most programs say what went wrong.
func lastComplaint(ctx context.Context, tx *db.Tx, id string) (string, error) {
	// Two pieces, since the last may begin inside a line.
	pieces, err := tx.ExecutionLog.Query().Where(executionlog.ExecutionID(id), executionlog.Stderr(true)).
		Order(ent.Desc(executionlog.FieldSeq)).Limit(2).Select(executionlog.FieldText).Strings(ctx)
	var text string
	for _, p := range pieces {
		text = p + text
	}
	text = strings.TrimSpace(text)
	return tmpl.OneLine(text[strings.LastIndexAny(text, "\r\n")+1:], maxNote), err
}

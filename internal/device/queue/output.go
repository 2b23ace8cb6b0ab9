package queue

import (
	"context"

	"belfry/internal/db"
	"belfry/internal/runner/wire"
)

// print hands output to storePrints.
func (l *link) print(ctx context.Context, out *wire.Output) error {
	if l.held[out.ID] == nil || len(out.Text) > wire.MaxPart {
		return errOverLimit
	}
	l.printing.Add(1)
	select {
	case l.prints <- piece{out, l}:
		return nil
	case <-ctx.Done():
		l.printing.Done()
		return ctx.Err()
	}
}

// storePrints stores the output of all scripts in batches, so that hundreds of them share a few commits.
func (s *Service) storePrints(ctx context.Context) {
	for {
		var batch []piece
		select {
		case p := <-s.prints:
			batch = append(batch, p)
		case <-ctx.Done():
			return
		}
		for more := true; more && len(batch) < printBatch; {
			select {
			case p := <-s.prints:
				batch = append(batch, p)
			default:
				more = false
			}
		}
		err := s.db.Tx(ctx, func(tx *db.Tx) error {
			for _, p := range batch {
				if err := storePiece(ctx, tx, p); err != nil {
					return err
				}
			}
			return nil
		})
		for _, p := range batch {
			if err != nil {
				// The runner sends it again on its next connection.
				p.from.outputLost.Store(true)
				p.from.conn.Close()
			}
			p.from.printing.Done()
		}
	}
}

// storePiece stores a piece of output. It ignores one that is already stored, or that is from another runner's execution.
func storePiece(ctx context.Context, tx *db.Tx, p piece) error {
	text := db.Clean(p.Text)
	n, err := tx.Exec(ctx, `UPDATE executions SET log_pieces = log_pieces + 1, log_bytes = log_bytes + $1
		WHERE id = $2 AND device_id = $3 AND session = $4 AND log_pieces = $5 AND log_bytes + $1 <= $6`,
		len(text), p.ID, p.from.deviceID, p.from.session, p.Seq, wire.MaxStdout+wire.MaxStderr)
	if err != nil || n == 0 {
		return err
	}
	tx.Publish(logChanged(p.ID))
	return tx.ExecutionLog.Create().SetExecutionID(p.ID).SetSeq(p.Seq).SetStderr(p.Stderr).SetText(text).Exec(ctx)
}

package mcpclient

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent"
	entpool "belfry/ent/pool"
	entvariable "belfry/ent/variable"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/device/queue"
	"belfry/internal/i18n"
	"belfry/internal/target"
)

// startLimit leaves a command the time to download itself.
const startLimit = 2 * time.Minute

// applyCommand sets the fields of a server that is a command, and takes its address out of the input.
func applyCommand(ctx context.Context, tx *db.Tx, m *ent.MCPServerMutation, old *ent.MCPServer, in *api.UpdateMcpServerInput) error {
	command := strings.TrimSpace(api.Or(in.Command, old.Command))
	poolID := api.Or(in.PoolID, old.PoolID)
	switch {
	case old.ID != "" && (command == "") != (old.Command == ""):
		return apperr.Invalid("command", "a server stays an address or a command; register another")
	case command == "":
		return nil
	case api.Or(in.URL, "") != "" || api.Or(in.Personal, false):
		return apperr.Invalid("command", "a command has no address, and no token for each person")
	}
	in.URL = nil
	if in.SecretNames != nil {
		names := lo.Uniq(in.SecretNames)
		own, err := tx.Variable.Query().
			Where(entvariable.NameIn(names...), entvariable.Secret(true), entvariable.OwnerID(old.OwnerID)).
			Select(entvariable.FieldName).
			Strings(ctx)
		if err != nil {
			return err
		}
		if missing := lo.Without(names, own...); len(missing) > 0 {
			return apperr.Invalid("secretNames", "%s is no secret of the server's owner", missing[0])
		}
		m.SetSecretNames(names)
	}
	m.SetCommand(command)
	m.SetPoolID(poolID)
	m.SetURLSealed([]byte{})
	if _, err := target.BindID(ctx, "poolId", poolID, tx.Pool.Query().Where(entpool.ID(db.Clean(poolID))).Exist); err != nil {
		return err
	}
	return apperr.Text("command", command, maxToken)
}

// startCommand runs a server on a device of its pool, for as long as the session lasts.
func (s *Service) startCommand(ctx context.Context, row *ent.MCPServer) (*session, error) {
	secrets, err := s.Variables.ForCommand(ctx, row.OwnerID, row.SecretNames)
	if err != nil {
		return nil, apperr.Conflict("%v", err)
	}
	command, err := s.Devices.Command(ctx, row.PoolID, row.Command, secrets)
	if err != nil {
		return nil, err
	}
	answers, answer := io.Pipe()
	p := &pipe{command: command, answer: answer, lines: make(chan string, 16)}
	p.ctx, p.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go p.relay()
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	opened, err := (&session{masker: secrets.Masker()}).begin(ctx, row, &mcp.IOTransport{Reader: answers, Writer: p})
	if err != nil {
		p.cancel()
		return nil, i18n.Errorf("%s", i18n.Of(err).Map(secrets.Masker().Hide))
	}
	return opened, nil
}

// pipe is a command's standard input. Each write is one message.
type pipe struct {
	command *queue.Command
	answer  *io.PipeWriter
	lines   chan string
	ctx     context.Context
	cancel  context.CancelFunc
}

func (p *pipe) Write(line []byte) (int, error) {
	select {
	case p.lines <- string(line):
		return len(line), nil
	case <-p.ctx.Done():
		return 0, io.ErrClosedPipe
	}
}

func (p *pipe) Close() error {
	p.cancel()
	return nil
}

// relay passes messages to the command until the pipe is closed or fails, and then ends the command.
func (p *pipe) relay() {
	p.answer.CloseWithError(p.sendLines())
	ctx, cancel := context.WithTimeout(context.WithoutCancel(p.ctx), connectLimit)
	defer cancel()
	// An empty line ends the command. If it gets lost, the runner ends the idle command by itself.
	_, _ = p.command.Send(ctx, "", false)
}

func (p *pipe) sendLines() error {
	for {
		select {
		case line := <-p.lines:
			if err := p.send(line); err != nil {
				return err
			}
		case <-p.ctx.Done():
			return io.EOF
		}
	}
}

func (p *pipe) send(line string) error {
	// In JSON-RPC, only a message with both an id and a method is answered.
	isRequest := gjson.Get(line, "id").Exists() && gjson.Get(line, "method").Exists()
	answer, err := p.command.Send(p.ctx, line, isRequest)
	if answer == "" {
		return err
	}
	_, err = io.WriteString(p.answer, answer+"\n")
	return err
}

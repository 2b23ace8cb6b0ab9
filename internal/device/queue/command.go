package queue

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/samber/lo"

	"belfry/ent"
	entcommandcall "belfry/ent/commandcall"
	entdevice "belfry/ent/device"
	"belfry/internal/access"
	"belfry/internal/db"
	"belfry/internal/device/fleet"
	"belfry/internal/i18n"
	"belfry/internal/id"
	"belfry/internal/runner/wire"
)

// A command is a program on a device that takes and gives lines of JSON-RPC. Each line goes through the database,
// since the device may be connected to another server than the one that runs the agent.

// takeLimit is how long a line waits for the device's connection to take it.
const takeLimit = 2 * wire.SilenceLimit

// Command is a program that has been given a device. It starts with its first line.
type Command struct {
	service           *Service
	deviceID, session string
	job               *wire.Job
}

// Command chooses one of a pool's devices for a shell command.
func (s *Service) Command(ctx context.Context, poolID, command string, secrets map[string]string) (*Command, error) {
	devices, err := s.db.Read.Device.Query().
		Where(entdevice.PoolID(poolID), entdevice.Drained(false), entdevice.Leaving(false)).
		All(access.System(ctx))
	if err != nil {
		return nil, err
	}
	online := lo.Filter(devices, func(d *ent.Device, _ int) bool { return fleet.Online(d) })
	if len(online) == 0 {
		return nil, i18n.Errorf("no device of its pool is online")
	}
	device := lo.Sample(online)
	shell := wire.PowerShell
	if slices.Contains(device.Interpreters, wire.Sh) {
		shell = wire.Sh
	}
	session := id.New("cmd")
	job := &wire.Job{ID: session, Interpreter: shell, Source: command, Secrets: secrets}
	return &Command{service: s, deviceID: device.ID, session: session, job: job}, nil
}

// Send writes a line and, with await, returns the line that answers it. An empty line ends the program.
func (c *Command) Send(ctx context.Context, line string, await bool) (string, error) {
	s := c.service
	ctx = access.System(ctx)
	callID := id.New("cmc")
	request, err := json.Marshal(wire.Line{ID: callID, Session: c.session, Start: c.job, Text: line, Await: await})
	if err != nil {
		return "", err
	}
	c.job = nil // only the first line carries the job
	if err := s.db.Tx(ctx, func(tx *db.Tx) error {
		fleet.Announce(tx, c.deviceID)
		return tx.CommandCall.Create().SetID(callID).SetDeviceID(c.deviceID).SetRequestSealed(s.scripts.Box.Seal(request)).Exec(ctx)
	}); err != nil {
		return "", err
	}
	defer s.deleteCall(context.WithoutCancel(ctx), callID)
	return s.awaitReply(ctx, callID)
}

// deleteCall deletes a call, and also old ones that a dead server has left. If it fails, a later call cleans up.
func (s *Service) deleteCall(ctx context.Context, callID string) {
	abandoned := entcommandcall.CreatedAtLT(time.Now().Add(-time.Hour))
	_ = s.db.Tx(ctx, func(tx *db.Tx) error {
		_, err := tx.CommandCall.Delete().Where(entcommandcall.Or(entcommandcall.ID(callID), abandoned)).Exec(ctx)
		return err
	})
}

// awaitReply polls a call until the runner has replied.
func (s *Service) awaitReply(ctx context.Context, callID string) (string, error) {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		time.Sleep(pause)
		call, err := s.db.Read.CommandCall.Get(ctx, callID)
		if err != nil {
			return "", err
		}
		if plain, _ := s.scripts.Box.Open(call.AnswerSealed); plain != nil {
			var reply wire.Reply
			if err := json.Unmarshal(plain, &reply); err != nil {
				return "", err
			}
			if reply.Error != "" {
				return "", errors.New(reply.Error)
			}
			return reply.Text, nil
		}
		if len(call.RequestSealed) > 0 && time.Since(call.CreatedAt) > takeLimit {
			return "", i18n.Errorf("its device has gone offline")
		}
	}
}

// commands takes the lines that wait for the link's device.
func (l *link) commands(ctx context.Context) ([]wire.Message, error) {
	calls, err := l.db.Read.CommandCall.Query().
		Where(entcommandcall.DeviceID(l.deviceID), entcommandcall.RequestSealedNotNil()).
		Order(entcommandcall.ByID()).
		All(ctx)
	if err != nil {
		return nil, err
	}
	var orders []wire.Message
	for _, call := range calls {
		// The request is cleared first, so that one that cannot be read does not break every later connection too.
		err := l.db.Tx(ctx, func(tx *db.Tx) error {
			return tx.CommandCall.Update().Where(entcommandcall.ID(call.ID)).ClearRequestSealed().Exec(ctx)
		})
		if err != nil {
			return nil, err
		}
		plain, err := l.scripts.Box.Open(call.RequestSealed)
		if err != nil {
			return nil, err
		}
		var line wire.Line
		if err := json.Unmarshal(plain, &line); err != nil {
			return nil, err
		}
		orders = append(orders, wire.Message{Line: &line})
	}
	return orders, nil
}

func (l *link) reply(ctx context.Context, reply *wire.Reply) error {
	plain, _ := json.Marshal(reply) // strings always encode
	return l.db.Tx(ctx, func(tx *db.Tx) error {
		return tx.CommandCall.Update().
			Where(entcommandcall.ID(db.Clean(reply.ID)), entcommandcall.DeviceID(l.deviceID)).
			SetAnswerSealed(l.scripts.Box.Seal(plain)).
			Exec(ctx)
	})
}

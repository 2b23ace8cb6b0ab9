package handler

import (
	"cmp"
	"context"
	"maps"
	"strconv"
	"time"

	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/channel/webhook"
	setup "belfry/internal/config"
	"belfry/internal/db"
	"belfry/internal/httpcall"
	"belfry/internal/i18n"
	"belfry/internal/run"
	"belfry/internal/secret"
	"belfry/internal/target"
)

const maxAnswer = 1 << 20

// HTTP calls an address. A 2xx answer completes the run, with its body as the result.
type HTTP struct {
	Box    *secret.Box
	DB     *db.DB
	Config *setup.Config
	Runs   *run.Service
	Calls  *httpcall.Client
}

// Run implements Handler.
func (h HTTP) Run(ctx context.Context, a *target.Attempt) (*target.Result, error) {
	config, err := stored[httpConfig](a)
	if err != nil {
		return nil, err
	}
	if config.CallbackTimeout > 0 {
		return h.callAndWait(ctx, a, &config)
	}
	made, err := h.call(ctx, a, &config)
	return made.result, err
}

// madeCall is a call that succeeded.
type madeCall struct {
	status int
	result *target.Result
	// credentials are the secrets that were sent.
	credentials []string
}

func (h HTTP) call(ctx context.Context, a *target.Attempt, config *httpConfig) (madeCall, error) {
	secrets, err := h.openSecrets(target.RefOf(a.Schedule))
	if err != nil {
		return madeCall{}, target.Fail(target.InvalidConfig, "The headers cannot be read: %v.", err)
	}
	out, err := h.build(ctx, a, config, secrets)
	if err != nil {
		return madeCall{}, err
	}
	answer, err := out.Send(ctx, maxAnswer)
	if err != nil {
		return madeCall{}, err
	}
	return madeCall{status: answer.Status, result: resultOf(answer), credentials: append(out.Credentials, secrets[config.signingKey()])}, nil
}

// build fills the request, and adds the headers that tell the receiver about the run.
func (h HTTP) build(ctx context.Context, a *target.Attempt, config *httpConfig, secrets secret.Set) (*httpcall.Outgoing, error) {
	if config.lacksSigningSecret(secrets) {
		return nil, target.Fail(target.InvalidConfig, noSigningSecret)
	}
	out, err := h.Calls.Build(ctx, httpcall.Call{
		Request:  config.sendable(),
		Vars:     a.Vars(),
		Attempt:  a,
		HolderID: a.Schedule.ID,
		Secrets:  secrets,
		Trusted:  !config.PublicOnly && isAdmin(ctx),
		AlsoHide: secret.NewMasker(secrets[config.signingKey()]),
	})
	if apperr.Is(err, apperr.CodeInvalid) {
		return nil, target.Fail(target.InvalidConfig, "%v", err)
	}
	if err != nil {
		return nil, err
	}
	out.Header.Set("Belfry-Schedule-Id", a.Schedule.ID)
	out.Header.Set("Belfry-Run-Id", a.Run.ID)
	out.Header.Set("Belfry-Scheduled-At", a.Run.ScheduledAt.UTC().Format(time.RFC3339Nano))
	out.Header.Set("Belfry-Attempt", strconv.Itoa(a.Run.Attempts))
	out.SetIdempotencyKey(target.Key(a.Run))
	if config.CallbackTimeout > 0 {
		out.Header.Set("Belfry-Callback-Url", h.callbackURL(a.Run))
	}
	if key := secrets[config.signingKey()]; key != "" {
		signature, err := webhook.Sign(key, target.Key(a.Run), []byte(out.Content))
		if err != nil {
			return nil, err
		}
		maps.Copy(out.Header, signature)
	}
	return out, nil
}

// resultOf keeps the start of an answer that is not whole, since the call has done its work all the same.
func resultOf(answer *httpcall.Answer) *target.Result {
	text := answer.Text()
	if answer.TooLong {
		text = db.Clean(text[:min(len(text), maxAnswer)])
	}
	result := &target.Result{Text: cmp.Or(text, answer.StatusLine), Meta: target.Meta{Plain: true}}
	if answer.TooLong || answer.BrokeOff != nil {
		message := i18n.Say("The call succeeded, but its answer broke off or was over 1 MiB. The start is kept.")
		result.Reason = &api.RunReason{Code: "answer_cut", Message: message}
	}
	return result
}

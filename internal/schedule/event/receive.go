package event

import (
	"bytes"
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"belfry/ent"
	entrun "belfry/ent/run"
	entschedule "belfry/ent/schedule"
	"belfry/internal/access"
	"belfry/internal/api"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/run"
	"belfry/internal/secret"
	"belfry/internal/web"
)

// Routes answers the calls of inbound webhooks, below /hooks/.
func (s *Service) Routes() http.Handler {
	receive := func(w http.ResponseWriter, r *http.Request) {
		runs, err := s.receive(access.System(r.Context()), w, r)
		switch {
		case errors.Is(err, errPinged):
			web.JSON(w, http.StatusOK, map[string]string{"status": "ok"})
			return
		case errors.Is(err, errOnlyPost):
			w.Header().Set("Allow", http.MethodPost)
			web.ErrorStatus(w, http.StatusMethodNotAllowed, err)
			return
		case err != nil:
			web.Error(w, err)
			return
		}
		answer := map[string]any{"runId": nil}
		for _, started := range runs {
			answer["runId"] = started.ID
		}
		web.JSON(w, http.StatusAccepted, answer)
	}
	// A GET starts nothing, since chat services open the links that are pasted into them. It is only a heartbeat's ping.
	mux := http.NewServeMux()
	for _, path := range []string{"/hooks/{id}", "/hooks/{id}/{secret}", "/hooks/{id}/{secret}/{signal}"} {
		for _, pattern := range []string{path, path + "/{$}"} {
			mux.HandleFunc("POST "+pattern, receive)
			mux.HandleFunc("GET "+pattern, receive)
		}
	}
	return mux
}

const largeBody = 64 << 10

// errNoHook does not tell a wrong secret from a wrong id.
var errNoHook = apperr.NotFound("webhook")

var (
	errPinged   = errors.New("the call was a ping")
	errOnlyPost = apperr.Invalid("", "this webhook takes only POST")
)

func (s *Service) receive(ctx context.Context, w http.ResponseWriter, r *http.Request) ([]*ent.Run, error) {
	_, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	hook, err := s.DB.Read.InboundHook.Get(ctx, db.Clean(r.PathValue("id")))
	if ent.IsNotFound(err) {
		return nil, errNoHook
	}
	if err != nil {
		return nil, err
	}
	given := cmp.Or(r.PathValue("secret"), bearer)
	mayStart := subtle.ConstantTimeCompare(hook.SecretHash, hashOf(given)) == 1
	mayPing := mayStart || subtle.ConstantTimeCompare([]byte(given), []byte(pingSecret(s.Box, hook.ID))) == 1
	if !mayPing {
		return nil, errNoHook
	}
	if err := s.honoured(ctx, hook); err != nil {
		return nil, err
	}
	pinged, err := s.Ping(ctx, PingCall{ScheduleID: hook.ScheduleID, Signal: r.PathValue("signal"), Body: r.Body, Secrets: secret.NewMasker(given)})
	switch {
	case err != nil:
		return nil, err
	case pinged:
		return nil, errPinged
	case !mayStart || r.PathValue("signal") != "":
		return nil, errNoHook
	case r.Method != http.MethodPost:
		return nil, errOnlyPost
	}
	body, err := web.ReadBody(w, r, MaxPayload)
	if err != nil {
		return nil, err
	}
	if len(body) > largeBody {
		// Storing a body takes many times its size.
		s.large.Lock()
		defer s.large.Unlock()
	}
	request := run.Request{ScheduleID: hook.ScheduleID, ActorID: hook.ID, ActorName: "webhook"}
	request.Event, err = payloadFrom(r.Header.Get("Content-Type"), body)
	if err != nil {
		return nil, err
	}
	request.EventChain, err = s.chainBehind(ctx, r.Header.Get("Belfry-Run-Id"))
	if err != nil {
		return nil, err
	}
	if slices.Contains(request.EventChain, hook.ScheduleID) {
		return nil, apperr.Conflict("this call comes from a run that the schedule itself led to, so it would make a loop")
	}
	return s.once(ctx, hook.ID, r.Header.Get("Idempotency-Key"), func(tx *db.Tx) ([]run.Request, error) {
		// Calls take turns, so that their runs are in order and the bound on them is exact.
		if err := tx.Lock(ctx, entschedule.Table, hook.ScheduleID); err != nil {
			return nil, err
		}
		row, err := access.ForRead(ctx, "webhook", tx.Schedule.Get, hook.ScheduleID)
		if err != nil {
			return nil, err
		}
		if reason := run.Blocked(row); reason != nil && (reason.Code != run.ReasonDeadLetter || !row.AutoResume) {
			return nil, apperr.Conflict("%s", reason.Message)
		}
		if now := time.Now(); row.State == entschedule.StateENDED || (row.EventName != "" && row.MaxRuns > 0 && row.Ticks >= row.MaxRuns) ||
			api.Or(row.StartAt, now).After(now) || api.Or(row.EndAt, now).Before(now) {
			return nil, apperr.Conflict("the schedule has ended, or its start date has not come")
		}
		if err = tx.InboundHook.UpdateOneID(hook.ID).SetLastUsedAt(time.Now()).Exec(ctx); ent.IsNotFound(err) {
			err = errNoHook
		}
		return []run.Request{request}, err
	})
}

// chainBehind returns the chain of the run that is calling, when the http handler of this installation is.
func (s *Service) chainBehind(ctx context.Context, runID string) ([]string, error) {
	if runID == "" {
		return nil, nil
	}
	caller, err := s.DB.Read.Run.Query().Where(entrun.ID(db.Clean(runID))).Select(entrun.FieldScheduleID, entrun.FieldEventChain).Only(ctx)
	if err != nil {
		return nil, ent.MaskNotFound(err)
	}
	return chainOf(caller), nil
}

// payloadFrom makes a payload of a body: JSON as it is, a form as an object, and other text as {"text": …}.
func payloadFrom(contentType string, body []byte) (json.RawMessage, error) {
	text := db.Clean(string(bytes.TrimPrefix(body, []byte("\uFEFF"))))
	kind, _, _ := mime.ParseMediaType(contentType)
	switch trimmed := strings.TrimSpace(text); {
	case trimmed == "":
		return nil, nil
	// `curl -d` calls whatever it sends a form.
	case strings.HasSuffix(kind, "json") || strings.ContainsAny(trimmed[:1], "{[") && json.Valid([]byte(text)):
		if err := apperr.Nesting("", text); err != nil {
			return nil, err
		}
		var payload json.RawMessage
		if err := json.Unmarshal([]byte(text), &payload); err != nil {
			return nil, apperr.Invalid("", "the body is not valid JSON: %v", err)
		}
		return payload, nil
	case kind == "application/x-www-form-urlencoded":
		form, err := url.ParseQuery(text)
		if err != nil {
			return nil, apperr.Invalid("", "the body is not a valid form: %v", err)
		}
		fields := make(map[string]any, len(form))
		for name, values := range form {
			fields[name] = values
			if len(values) == 1 {
				fields[name] = values[0]
			}
		}
		return json.Marshal(fields)
	}
	return json.Marshal(map[string]string{"text": text})
}

package handler

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"belfry/ent"
	entrun "belfry/ent/run"
	entstep "belfry/ent/step"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/secret"
	"belfry/internal/target"
	"belfry/internal/tmpl"
	"belfry/internal/web"
)

// CallbackRoute is the pattern that ServeCallback answers.
const CallbackRoute = "POST /callbacks/{run}/{try}/{signature}"

const (
	maxCallback     = 31 * 24 * time.Hour
	callbackPurpose = "callback"
)

// outcome is what a receiver reports.
type outcome struct {
	// Status is completed or failed.
	Status string          `json:"status"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
}

// accepted is what the journal holds of a call. It is zero unless the receiver is to call back.
type accepted struct {
	Until time.Time `json:"until"`
	// Secrets are those that the call sent, as a sealed list. They may be replaced before the receiver repeats them.
	Secrets []byte `json:"secrets,omitempty"`
}

// UnmarshalJSON also reads the journal of format 0.2, which has the time alone.
func (c *accepted) UnmarshalJSON(stored []byte) error {
	if gjson.ParseBytes(stored).Type == gjson.String {
		return json.Unmarshal(stored, &c.Until)
	}
	type fields accepted
	return json.Unmarshal(stored, (*fields)(c))
}

// callbackURL serves once. A retry has another, and an attempt that takes over has the same.
func (h HTTP) callbackURL(r *ent.Run) string {
	signed := r.ID + "/" + strconv.Itoa(r.Retries)
	return h.Config.PublicURL + "/callbacks/" + signed + "/" + h.Box.Sign(callbackPurpose, signed)
}

// callAndWait parks the run after a 202, until its callback is in the journal or its time is up.
func (h HTTP) callAndWait(ctx context.Context, a *target.Attempt, config *httpConfig) (*target.Result, error) {
	try := strconv.Itoa(a.Run.Retries)
	var direct *target.Result
	sent, err := target.Step(ctx, a, target.Entry{Key: "call/" + try, Kind: "call", Name: "Call", Acts: true}, func(ctx context.Context) (accepted, error) {
		secrets, err := h.secretsFor(ctx, a, config)
		if err != nil {
			return accepted{}, err
		}
		var status int
		status, direct, err = h.call(ctx, a, config, secrets)
		if status != http.StatusAccepted {
			return accepted{}, err
		}
		values, _ := json.Marshal(secrets.values()) // strings always encode
		return accepted{Until: time.Now().Add(time.Duration(config.CallbackTimeout) * time.Millisecond), Secrets: h.Box.Seal(values)}, nil
	})
	until := sent.Until
	if err != nil || until.IsZero() {
		return cmp.Or(direct, &target.Result{}), err
	}
	var reported outcome
	switch came, err := a.Recall(ctx, "callback/"+try, &reported); {
	case err != nil:
		return nil, err
	case !came && time.Now().Before(until):
		return nil, target.Wait("waiting_for_callback", until, "It waits for the receiver to call back.")
	case !came:
		return nil, target.Fail("callback_timeout", "The receiver took the call, and did not call back in time.")
	case reported.Status == "failed":
		return nil, target.Fail("callback_failed", "The receiver reported a failure: %s", tmpl.OneLine(reported.Error, 1000))
	}
	return &target.Result{Text: cmp.Or(gjson.ParseBytes(reported.Result).String(), reported.Status), Meta: target.Meta{Plain: true}}, nil
}

// ServeCallback stores the outcome of a call, and wakes its run.
func (h HTTP) ServeCallback(w http.ResponseWriter, r *http.Request) {
	err := h.takeCallback(access.System(r.Context()), w, r)
	switch {
	case err == nil:
		w.WriteHeader(http.StatusNoContent)
	case db.Unavailable(err):
		w.Header().Set("Retry-After", "5")
		web.ErrorStatus(w, http.StatusServiceUnavailable, err)
	default:
		web.Error(w, err)
	}
}

func (h HTTP) takeCallback(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	runID, try := r.PathValue("run"), r.PathValue("try")
	if !h.Box.Verify(callbackPurpose, runID+"/"+try, r.PathValue("signature")) {
		return apperr.NotFound("run")
	}
	body, err := web.ReadBody(w, r, maxAnswer)
	if err := cmp.Or(err, apperr.Nesting("", body)); err != nil {
		return err
	}
	var reported outcome
	err = json.Unmarshal(body, &reported)
	if reported.Status = strings.ToLower(reported.Status); err != nil || reported.Status != "completed" && reported.Status != "failed" {
		return apperr.Invalid("status", "must be completed or failed, in a JSON object that may also have a result or an error")
	}
	masker, err := h.maskerOf(ctx, runID, try)
	if err != nil {
		return err
	}
	reported.Error = masker.Hide(reported.Error)
	if len(reported.Result) > 0 {
		// In a list, a bare number is masked as JSON too.
		masked := masker.Hide("[" + string(reported.Result) + "]")
		reported.Result = json.RawMessage(gjson.Get(masked, "0").Raw)
	}
	output, _ := json.Marshal(reported) // it came as JSON
	return h.DB.Tx(ctx, func(tx *db.Tx) error {
		if err := h.Runs.Wake(ctx, tx, runID); err != nil {
			return err
		}
		retries, _ := strconv.Atoi(try) // it was signed
		used := apperr.Conflict("this address has been used, or its run has ended")
		if waits, err := tx.Run.Query().Where(entrun.ID(runID), entrun.FinishedAtIsNil(), entrun.Retries(retries)).Exist(ctx); !waits {
			return cmp.Or(err, used)
		}
		now := time.Now()
		err := tx.Step.Create().SetRunID(runID).SetKey("callback/" + try).SetKind("callback").SetName("Callback").SetStatus(entstep.StatusCOMPLETED).
			SetAttempt(retries + 1).SetStartedAt(now).SetFinishedAt(now).SetOutput(output).Exec(ctx)
		return lo.Ternary(ent.IsConstraintError(err), used, err)
	})
}

// maskerOf knows the secrets that a run's call has sent, which its receiver may repeat when it calls back.
func (h HTTP) maskerOf(ctx context.Context, runID, try string) (secret.Masker, error) {
	r, err := access.ForRead(ctx, "run", h.DB.Read.Run.Get, runID)
	if err != nil {
		return secret.Masker{}, err
	}
	row, err := access.ForRead(ctx, "run", h.DB.Read.Schedule.Get, r.ScheduleID)
	if err != nil {
		return secret.Masker{}, err
	}
	// A callback can come before the call is in the journal, so the present secrets count too.
	sealed, _ := h.secrets(row.TargetSealed) // what cannot be decrypted was not sent
	named, err := h.Variables.Current(ctx, tmpl.Below("secrets", string(row.TargetConfig)))
	if err != nil {
		return secret.Masker{}, err
	}
	present := callSecrets{sealed: sealed, named: named}.values()
	sent, err := h.secretsSent(ctx, runID, try)
	return secret.NewMasker(present...).And(sent...), err
}

// secretsSent reads them from the journal. What is not there yet, or was sealed with another key, gives none.
func (h HTTP) secretsSent(ctx context.Context, runID, try string) ([]string, error) {
	step, err := db.OrNil(h.DB.Read.Step.Query().Where(entstep.RunID(runID), entstep.Key("call/"+try)).Only(ctx))
	if step == nil {
		return nil, err
	}
	var call accepted
	var values []string
	_ = json.Unmarshal(step.Output, &call)
	plain, _ := h.Box.Open(call.Secrets)
	_ = json.Unmarshal(plain, &values)
	return values, nil
}

package handler

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"belfry/ent"
	entrun "belfry/ent/run"
	entstep "belfry/ent/step"
	"belfry/internal/access"
	"belfry/internal/apperr"
	"belfry/internal/db"
	"belfry/internal/plainjson"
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

// callbackURL can be called once. A retry gets a new address, but an attempt that takes over from a lost one keeps the old.
func (h HTTP) callbackURL(r *ent.Run) string {
	signed := r.ID + "/" + strconv.Itoa(r.Retries)
	return h.Config.PublicURL + "/callbacks/" + signed + "/" + h.Box.Sign(callbackPurpose, signed)
}

// callAndWait parks the run after a 202, until its callback is in the journal or its time is up.
func (h HTTP) callAndWait(ctx context.Context, a *target.Attempt, config *httpConfig) (*target.Result, error) {
	try := strconv.Itoa(a.Run.Retries)
	// direct is the result of a receiver that did the work at once.
	direct := &target.Result{}
	entry := target.Entry{Key: "call/" + try, Kind: "call", Name: "Call", Acts: true}
	sent, err := target.Step(ctx, a, entry, func(ctx context.Context) (accepted, error) {
		made, err := h.call(ctx, a, config)
		if err != nil {
			return accepted{}, err
		}
		if made.status != http.StatusAccepted {
			direct = made.result
			return accepted{}, nil
		}
		timeout := time.Duration(config.CallbackTimeout) * time.Millisecond
		return accepted{Until: time.Now().Add(timeout), Secrets: h.Box.Seal(plainjson.Encode(made.credentials))}, nil
	})
	if err != nil {
		return nil, err
	}
	if sent.Until.IsZero() {
		return direct, nil
	}
	var reported outcome
	came, err := a.Recall(ctx, "callback/"+try, &reported)
	switch {
	case err != nil:
		return nil, err
	case !came && time.Now().Before(sent.Until):
		return nil, target.Wait("waiting_for_callback", sent.Until, "It waits for the receiver to call back.")
	case !came:
		return nil, target.Fail("callback_timeout", "The receiver took the call, and did not call back in time.")
	case reported.Status == "failed":
		return nil, target.Fail("callback_failed", "The receiver reported a failure: %s", tmpl.OneLine(reported.Error, 1000))
	}
	text := cmp.Or(gjson.ParseBytes(reported.Result).String(), reported.Status)
	return &target.Result{Text: text, Meta: target.Meta{Plain: true}}, nil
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
	reported, err := readOutcome(w, r)
	if err != nil {
		return err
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
	return h.DB.Tx(ctx, func(tx *db.Tx) error { return h.storeOutcome(ctx, tx, runID, try, reported) })
}

func readOutcome(w http.ResponseWriter, r *http.Request) (outcome, error) {
	body, err := web.ReadBody(w, r, maxAnswer)
	if err != nil {
		return outcome{}, err
	}
	if err := apperr.Nesting("", body); err != nil {
		return outcome{}, err
	}
	var reported outcome
	err = json.Unmarshal(body, &reported)
	reported.Status = strings.ToLower(reported.Status)
	if err != nil || reported.Status != "completed" && reported.Status != "failed" {
		return outcome{}, apperr.Invalid("status", "must be completed or failed, in a JSON object that may also have a result or an error")
	}
	return reported, nil
}

// storeOutcome writes an outcome to the run's journal, where the woken run finds it.
func (h HTTP) storeOutcome(ctx context.Context, tx *db.Tx, runID, try string, reported outcome) error {
	if err := h.Runs.Wake(ctx, tx, runID); err != nil {
		return err
	}
	retries, _ := strconv.Atoi(try) // it was signed
	used := apperr.Conflict("this address has been used, or its run has ended")
	waits, err := tx.Run.Query().Where(entrun.ID(runID), entrun.FinishedAtIsNil(), entrun.Retries(retries)).Exist(ctx)
	if err != nil {
		return err
	}
	if !waits {
		return used
	}
	output, _ := json.Marshal(reported) // it came as JSON
	now := time.Now()
	err = tx.Step.Create().SetRunID(runID).SetKey("callback/" + try).SetKind("callback").SetName("Callback").
		SetStatus(entstep.StatusCOMPLETED).SetAttempt(retries + 1).SetStartedAt(now).SetFinishedAt(now).SetOutput(output).Exec(ctx)
	if ent.IsConstraintError(err) {
		return used
	}
	return err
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
	present, err := h.presentSecrets(ctx, target.RefOf(row))
	if err != nil {
		return secret.Masker{}, err
	}
	sent, err := h.secretsSent(ctx, runID, try)
	return secret.NewMasker(present...).And(sent...), err
}

// secretsSent reads from the journal which secrets a call sent.
// It finds none if the call is not recorded yet, or was sealed with another key.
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

// presentSecrets lists the secrets that a target would send now.
func (h HTTP) presentSecrets(ctx context.Context, ref target.Ref) ([]string, error) {
	var config httpConfig
	if json.Unmarshal(ref.Config, &config) != nil {
		// The schedule has been given another kind of target.
		return nil, nil
	}
	own, _ := h.openSecrets(ref) // what cannot be decrypted was not sent
	request := config.whole(own)
	named, err := h.Calls.Variables.Current(ctx, tmpl.Below("secrets", request.Templates()...))
	values := append(request.Credentials(&tmpl.Vars{Secrets: named}), own[config.signingKey()])
	return slices.AppendSeq(values, maps.Values(named)), err
}

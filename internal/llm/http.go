package llm

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"

	"belfry/internal/i18n"

	"github.com/tidwall/gjson"
)

const (
	// maxResponse bounds one answer on the wire, where events are many times larger than their text.
	maxResponse  = 256 << 20
	maxErrorBody = 64 << 10
)

// HTTPClient is what the SDKs send through. It makes an *Error of every refusal, since the SDKs lose
// the reason of one that is not in their vendor's form. It follows no redirect: the key would go along.
var HTTPClient = &http.Client{Transport: newTransport()}

type transport struct{ next http.RoundTripper }

func newTransport() transport {
	next := http.DefaultTransport.(*http.Transport).Clone()
	next.MaxIdleConns, next.MaxIdleConnsPerHost = 1000, 1000
	// Thousands of calls may wait at once, each with its buffers. A large read or write passes them by.
	next.ReadBufferSize, next.WriteBufferSize = 1024, 1024
	return transport{next}
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if res.StatusCode < http.StatusMultipleChoices {
		res.Body = boundedBody{http.MaxBytesReader(nil, res.Body, maxResponse), MeterOf(req.Context())}
		return inspect(res)
	}
	defer func() { _ = res.Body.Close() }()
	// The status is enough to judge by when the body breaks off.
	body, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBody))
	refusal := ErrorFromBody(res.StatusCode, string(body))
	refusal.RetryAfter = retryAfter(res.Header)
	return nil, refusal
}

// inspect sets the content type of a success by its body, and makes an *Error of one that holds an error or a web page.
func inspect(res *http.Response) (*http.Response, error) {
	body := bufio.NewReaderSize(res.Body, 512)
	first, err := body.Peek(1)
	for ; err == nil && first[0] <= ' '; first, err = body.Peek(1) {
		_, _ = body.Discard(1) // it was peeked
	}
	if err != nil || !strings.Contains("{[<", string(first)) {
		res.Header.Set("Content-Type", "text/event-stream")
		res.Body = struct {
			io.Reader
			io.Closer
		}{body, res.Body}
		return res, nil
	}
	defer func(wire io.Closer) { _ = wire.Close() }(res.Body)
	if first[0] == '<' {
		return nil, &Error{Status: res.StatusCode, Message: i18n.Say("a web page, not an answer; check the provider's address, which often ends in /v1")}
	}
	whole, err := io.ReadAll(body)
	if _, explained := errors.AsType[*Error](err); explained {
		return nil, err
	}
	if err != nil {
		// Any other error would pass for a provider that was never reached, and the call for free.
		return nil, ErrStreamEnded
	}
	if document := gjson.ParseBytes(whole); IsError(document) {
		refusal := ErrorFromBody(0, document.Raw)
		refusal.Status = res.StatusCode
		return nil, refusal
	}
	res.Header.Set("Content-Type", "application/json")
	res.Body = io.NopCloser(bytes.NewReader(whole))
	return res, nil
}

type boundedBody struct {
	io.ReadCloser
	meter *Meter
}

func (b boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.meter.read(p[:n])
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return n, &Error{Message: i18n.Say("the provider's answer is over 256 MiB")}
	}
	return n, err
}

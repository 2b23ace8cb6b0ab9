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

// HTTPClient is the client that the SDKs use. It turns every refusal into an *Error, because the SDKs lose the reason
// when the body is not in their vendor's form. It follows no redirect, which would send the API key along.
var HTTPClient = &http.Client{Transport: newTransport()}

type transport struct{ next http.RoundTripper }

func newTransport() transport {
	next := http.DefaultTransport.(*http.Transport).Clone()
	next.MaxIdleConns, next.MaxIdleConnsPerHost = 1000, 1000
	// Thousands of calls may wait at once, each with its own buffers, so they are small. Large reads and writes bypass them.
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

// inspect looks at the body of a successful response, since servers mislabel it. It corrects the content type,
// and returns an *Error if the body is an error document or a web page.
func inspect(res *http.Response) (*http.Response, error) {
	body := bufio.NewReaderSize(res.Body, 512)
	first, err := peekPastSpace(body)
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
		message := i18n.Say("a web page, not an answer; check the provider's address, which often ends in /v1")
		return nil, &Error{Status: res.StatusCode, Message: message}
	}
	whole, err := io.ReadAll(body)
	if _, explained := errors.AsType[*Error](err); explained {
		return nil, err
	}
	if err != nil {
		// Any other error would look as if the provider was never reached, and the call would not be charged.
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

// peekPastSpace discards leading white space, and returns the next byte without reading it.
func peekPastSpace(body *bufio.Reader) ([]byte, error) {
	for {
		next, err := body.Peek(1)
		if err != nil || next[0] > ' ' {
			return next, err
		}
		_, _ = body.Discard(1) // cannot fail after Peek
	}
}

// boundedBody is a response body that is metered, and limited in size.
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

package llm

import (
	"errors"
	"io"
	"net/http"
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
	next.MaxIdleConnsPerHost = next.MaxIdleConns
	return transport{next}
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if res.StatusCode < http.StatusMultipleChoices {
		res.Body = boundedBody{http.MaxBytesReader(nil, res.Body, maxResponse)}
		return res, nil
	}
	defer func() { _ = res.Body.Close() }()
	// The status is enough to judge by when the body breaks off.
	body, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBody))
	refusal := ErrorFromBody(res.StatusCode, string(body))
	refusal.RetryAfter = retryAfter(res.Header)
	return nil, refusal
}

type boundedBody struct{ io.ReadCloser }

func (b boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return n, &Error{Message: "the provider's answer is over 256 MiB"}
	}
	return n, err
}

// Package builtin holds the tools that need nothing but a switch on the agent.
package builtin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"
	"time"

	"belfry/internal/llm/tool"
	"belfry/internal/netguard"
	"belfry/internal/source/doctext"
)

const (
	fetchLimit = 30 * time.Second
	maxPage    = 5 << 20
	// pagePiece is how many characters of a page one call returns.
	pagePiece = 20_000
)

// Fetch offers fetch_page.
type Fetch struct{ AllowPrivate bool }

// Offer implements tool.Source.
func (f Fetch) Offer(_ context.Context, job *tool.Job) (tool.Offer, error) {
	if !job.Agent.WebFetch {
		return tool.Offer{}, nil
	}
	fetch := tool.New("fetch_page", "Reads the text of a web page, or of a PDF at an address.", fetchSchema, f.fetch)
	fetch.Sends = true
	return tool.Offer{Tools: []tool.Tool{fetch}}, nil
}

const fetchSchema = `{"type":"object","properties":{"url":{"type":"string"},` +
	`"from":{"type":"integer","minimum":0,"description":"The character to go on from."}},"required":["url"]}`

type fetchArguments struct {
	URL  string
	From int
}

func (f Fetch) fetch(ctx context.Context, _ string, args fetchArguments) (string, error) {
	// The schema checks only "from", but decoding also accepts "From".
	if args.From < 0 {
		return "", errors.New("from must not be negative")
	}
	text, err := f.read(ctx, args.URL)
	if err != nil {
		return "", err
	}
	characters := []rune(text)
	rest := characters[min(args.From, len(characters)):]
	if len(rest) <= pagePiece {
		return string(rest), nil
	}
	return fmt.Sprintf("%s\n\n[The page goes on; call again with from=%d.]", string(rest[:pagePiece]), args.From+pagePiece), nil
}

func (f Fetch) read(ctx context.Context, raw string) (string, error) {
	address, err := netguard.CheckURL("url", raw)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, fetchLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("User-Agent", "Belfry")
	res, err := netguard.Client(f.AllowPrivate).Do(request)
	if err != nil {
		return "", netguard.Scrub(err)
	}
	defer func() { _ = res.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(res.Body, maxPage+1))
	switch {
	case err != nil:
		return "", err
	case res.StatusCode/100 != 2:
		return "", fmt.Errorf("%s answered %s", address.Host, res.Status)
	case len(body) > maxPage:
		return "", fmt.Errorf("the page is over the limit of %d MiB", maxPage>>20)
	}
	kind, parameters, _ := mime.ParseMediaType(res.Header.Get("Content-Type")) // without one, the content decides
	doc, err := doctext.Read(ctx, doctext.Source{
		Name: path.Base(address.Path), Data: body, Base: res.Request.URL,
		Encoding: parameters["charset"], HTML: strings.Contains(kind, "html"),
	})
	if err != nil {
		return "", err
	}
	if doctext.IsImage(doc.MediaType) {
		return "", fmt.Errorf("the address holds an image (%s), and no text", doc.MediaType)
	}
	pages := make([]string, len(doc.Pages))
	for i, page := range doc.Pages {
		pages[i] = page.Text
	}
	return strings.Join(pages, "\n\n"), nil
}

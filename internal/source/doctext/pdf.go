package doctext

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"belfry/internal/apperr"
)

const (
	maxPDFPages  = 5_000
	pdfTimeout   = 2 * time.Minute
	pdfMemory    = 512 << 20
	wasmPageSize = 64 << 10
)

var (
	// pdfRuntime keeps PDFium's machine code, which takes seconds to make, for the files after the first.
	pdfRuntime = wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(pdfMemory / wasmPageSize).
			WithCloseOnContextDone(true).
			WithCompilationCache(wazero.NewCompilationCache())
	// pdfStart may follow other bytes, which viewers pass over.
	pdfStart = regexp.MustCompile(`%PDF-\d`)
	// pdfTurn lets one PDF be read at a time.
	pdfTurn = make(chan struct{}, 1)
)

// readPDF runs PDFium as WebAssembly: with no files, bounded memory and a time limit, whatever the PDF holds.
func readPDF(parent context.Context, data []byte) ([]Page, error) {
	select {
	case pdfTurn <- struct{}{}:
		defer func() { <-pdfTurn }()
	case <-parent.Done():
		return nil, parent.Err()
	}
	ctx, cancel := context.WithTimeout(parent, pdfTimeout)
	defer cancel()
	pool, err := webassembly.Init(webassembly.Config{
		Context: ctx, MaxTotal: 1, RuntimeConfig: pdfRuntime, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
	})
	if err != nil {
		return nil, fmt.Errorf("start the PDF reader: %w", err)
	}
	defer func() { _ = pool.Close() }()
	reader, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return nil, fmt.Errorf("start the PDF reader: %w", err)
	}
	pages, err := pdfPages(reader, data)
	switch {
	case err == nil, apperr.As(err) != nil:
		return pages, err
	case parent.Err() != nil:
		return nil, parent.Err()
	case ctx.Err() != nil:
		return nil, apperr.Limit(field, "reading the PDF took longer than the limit of %s; split it", pdfTimeout)
	case errors.Is(err, pdferrors.ErrPassword):
		return nil, apperr.Invalid(field, "the PDF has a password; save it without one")
	}
	return nil, apperr.Invalid(field, "the PDF is damaged, or too large to read")
}

func pdfPages(reader pdfium.Pdfium, data []byte) ([]Page, error) {
	doc, err := reader.OpenDocument(&requests.OpenDocument{File: &data})
	if err != nil {
		return nil, err
	}
	count, err := reader.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: doc.Document})
	if err != nil {
		return nil, err
	}
	if count.PageCount > maxPDFPages {
		return nil, apperr.Limit(field, "the PDF has %d pages; the limit is %d", count.PageCount, maxPDFPages)
	}
	var pages []Page
	size, broken := 0, 0
	for i := range count.PageCount {
		text, err := pdfPage(reader, requests.Page{ByIndex: &requests.PageByIndex{Document: doc.Document, Index: i}})
		if err != nil {
			broken++
			if broken == count.PageCount || !errors.Is(err, pdferrors.ErrPage) {
				return nil, err
			}
			text = "[This page of the PDF is damaged, and could not be read.]"
		}
		size += len(text)
		if size > MaxText {
			return nil, errTooMuchText
		}
		text = tidy(text)
		if text != "" {
			pages = append(pages, Page{Number: i + 1, Text: text})
		}
	}
	return pages, nil
}

// pdfPage is a page's text, followed by what was filled in or typed onto it.
func pdfPage(reader pdfium.Pdfium, page requests.Page) (string, error) {
	printed, err := reader.GetPageText(&requests.GetPageText{Page: page})
	if err != nil {
		return "", err
	}
	annotations, err := reader.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: page})
	if err != nil {
		return "", err
	}
	lines := []string{printed.Text, ""}
	hasForm := false
	for i := range annotations.Count {
		a, err := reader.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: page, Index: i})
		if err != nil {
			continue // an entry that is no annotation
		}
		value := func(key string) string {
			if found, err := reader.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: a.Annotation, Key: key}); err == nil {
				return found.Value
			}
			return ""
		}
		switch value("Subtype") {
		case "Widget":
			hasForm = true
		case "FreeText", "Text":
			lines = append(lines, value("Contents"))
		}
		if _, err := reader.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: a.Annotation}); err != nil {
			return "", err
		}
	}
	if hasForm {
		lines = append(lines, pdfForm(reader, page)...)
	}
	return strings.Join(lines, "\n"), nil
}

func pdfForm(reader pdfium.Pdfium, page requests.Page) (lines []string) {
	form, err := reader.GetForm(&requests.GetForm{Page: page})
	if err != nil {
		return []string{"[The form on this page could not be read.]"}
	}
	for _, f := range form.Fields {
		value := strings.Join(f.Values, ", ")
		if f.Value != nil {
			value = cmp.Or(value, *f.Value)
		} else if f.IsChecked != nil {
			value = map[bool]string{true: "☑", false: "☐"}[*f.IsChecked]
		}
		if value != "" {
			lines = append(lines, cmp.Or(f.ToolTip, f.Name)+": "+value)
		}
	}
	return lines
}

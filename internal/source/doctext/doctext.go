// Package doctext reads the text of documents: plain text, Markdown, HTML, PDF and DOCX.
package doctext

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"belfry/internal/apperr"
	"belfry/internal/confine"
	"belfry/internal/i18n"
	"belfry/internal/source/charset"
)

// MaxText is the most text that a document may have, in bytes.
const MaxText = 5 << 20

// field is the input that an error in a file is reported on.
const field = "uploadId"

var errTooMuchText = apperr.Limit(field, "the document has more text than the limit of %d MiB; split it", MaxText>>20)

// Source is a file and what is known of it.
type Source struct {
	Name string
	Data []byte
	// Encoding is that of a text file; UTF-8 when empty.
	Encoding string
	// HTML says that the file is HTML, whatever its name.
	HTML bool
	// Base, when set, keeps the links of HTML, resolved against it.
	Base *url.URL
}

// Document is a file's format and text. An image has no pages.
type Document struct {
	MediaType string
	Pages     []Page
}

// Page is the text of one page. Its number is 0 in a format without pages.
type Page struct {
	Number int
	Text   string
}

// IsImage reports whether a media type is that of an image.
func IsImage(mediaType string) bool { return strings.HasPrefix(mediaType, "image/") }

// Read tells a file's format by its content, and reads it. What is wrong with the file is an apperr.Error.
func Read(ctx context.Context, src Source) (Document, error) { return reader.Run(ctx, readLimit, src) }

const readLimit = time.Minute

// reader is confined, since a small file can make the libraries for these formats take any amount of memory.
var reader = &confine.Task[Source, Document]{
	Name: "documents", Memory: 512 << 20, AtOnce: 2, Work: read,
	Exceeded: func(limit i18n.Text) error {
		return apperr.Limit(field, "reading the file was stopped at its %s; split it, or save it anew", limit)
	},
}

func init() { reader.Serve() }

func read(ctx context.Context, src Source) (doc Document, err error) {
	doc.MediaType, _, _ = strings.Cut(http.DetectContentType(src.Data), ";")
	var text string
	switch ext := strings.ToLower(filepath.Ext(src.Name)); {
	case slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, doc.MediaType):
		return doc, nil
	case doc.MediaType == "application/pdf", looksLikePDF(src.Data, ext):
		doc.MediaType = "application/pdf"
		doc.Pages, err = readPDF(ctx, src.Data)
	case doc.MediaType == "application/zip":
		doc.MediaType = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
		text, err = readDOCX(src.Data)
	case ext == ".pdf", ext == ".docx", ext == ".doc", bytes.HasPrefix(src.Data, []byte(`{\rtf`)):
		err = apperr.Invalid(field, "the file is damaged, has a password, or is in an old format; save it as PDF or DOCX")
	case ext == ".md", ext == ".markdown":
		doc.MediaType = "text/markdown"
		text, err = decode(src)
	case src.HTML, ext == ".html", ext == ".htm", doc.MediaType == "text/html" && ext != ".txt":
		doc.MediaType = "text/html"
		text, err = readHTML(src)
	default:
		doc.MediaType = "text/plain"
		text, err = decode(src)
	}
	if err != nil {
		return doc, err
	}
	if len(text) > MaxText {
		return doc, errTooMuchText
	}
	text = tidy(text)
	if text != "" {
		doc.Pages = []Page{{Text: text}}
	}
	if len(doc.Pages) == 0 {
		return doc, apperr.Invalid(field, "the file has no text; a scan needs text recognition first")
	}
	return doc, nil
}

func decode(src Source) (string, error) {
	r, err := charset.Reader(bytes.NewReader(src.Data), src.Encoding)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(r)
	if bytes.Count(text, []byte{0})*20 > len(text) {
		return "", apperr.Invalid(field, "the file is not text, Markdown, HTML, PDF or DOCX")
	}
	return string(text), charset.Explain(err)
}

var (
	lineEnds   = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "\u00ad", "", "\ufffe", "")
	lineTails  = regexp.MustCompile(`[ \t]+\n`)
	emptyLines = regexp.MustCompile(`\n{3,}`)
)

// tidy gives text one kind of line end and composed letters, and drops control characters.
func tidy(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, lineEnds.Replace(text))
	text = emptyLines.ReplaceAllString(lineTails.ReplaceAllString(text, "\n"), "\n\n")
	return norm.NFC.String(strings.TrimSpace(text))
}

// looksLikePDF reports whether a file starts as a PDF does, and either is named or ends as one.
func looksLikePDF(data []byte, ext string) bool {
	head := data[:min(len(data), 1024)]
	tail := data[max(0, len(data)-1024):]
	return pdfStart.Match(head) && (ext == ".pdf" || bytes.Contains(tail, []byte("%%EOF")))
}

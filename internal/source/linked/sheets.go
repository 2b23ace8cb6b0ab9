package linked

import (
	"cmp"
	"net/url"
	"regexp"
)

// The paths that a browser shows for a Google Sheet, and for one that is published to the web.
var (
	sheetPath     = regexp.MustCompile(`^(?:/a/[^/]+)?/spreadsheets(?:/u/\d+)?/d/([\w-]{2,})(?:/(?:edit|view|preview|htmlview)?)?$`)
	publishedPath = regexp.MustCompile(`^(?:/a/[^/]+)?/spreadsheets(?:/u/\d+)?/d/e/([\w-]+)/pubhtml$`)
)

// sheetExport returns the address of the CSV file for the tab that a Sheet's link shows, and nil for any other address.
func sheetExport(link *url.URL) *url.URL {
	export := &url.URL{Scheme: link.Scheme, Host: link.Host}
	query := url.Values{}
	if found := sheetPath.FindStringSubmatch(link.Path); found != nil {
		export.Path = "/spreadsheets/d/" + found[1] + "/export"
		query.Set("format", "csv")
	} else if found := publishedPath.FindStringSubmatch(link.Path); found != nil {
		export.Path = "/spreadsheets/d/e/" + found[1] + "/pub"
		query.Set("output", "csv")
	} else {
		return nil
	}
	fragment, _ := url.ParseQuery(link.Fragment) // what cannot be read names no tab
	// The fragment follows the tab that is open, so it goes before the query.
	if tab := cmp.Or(fragment.Get("gid"), link.Query().Get("gid")); tab != "" {
		query.Set("gid", tab)
	}
	if key := link.Query().Get("resourcekey"); key != "" {
		query.Set("resourcekey", key)
	}
	export.RawQuery = query.Encode()
	return export
}

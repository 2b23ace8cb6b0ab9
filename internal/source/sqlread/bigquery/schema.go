package bigquery

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"belfry/internal/apperr"
	"belfry/internal/source/sqlread/warehouse"
)

// Each table takes a call, which is free, where a query of INFORMATION_SCHEMA is billed.
const (
	maxTables    = 5000
	callsAtOnce  = 16
	tablesAtOnce = 1000
)

// Schema implements warehouse.Source.
func (s *source) Schema(ctx context.Context, call warehouse.Call) (*warehouse.Schema, error) {
	names, cut, err := s.tableNames(ctx, call)
	if err != nil {
		return nil, err
	}
	tables := make([]warehouse.Table, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(callsAtOnce)
	for i, name := range names {
		group.Go(func() error {
			described, err := s.ask(ctx, call, "datasets/"+s.dataset+"/tables/"+url.PathEscape(name), nil, nil)
			if apperr.As(err) != nil {
				return nil // the account may not read it, or it has just been deleted
			}
			tables[i] = tableOf(name, described)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	tables = slices.DeleteFunc(tables, func(t warehouse.Table) bool { return len(t.Columns) == 0 })
	return &warehouse.Schema{Tables: tables, Zone: "UTC", Cut: cut}, nil
}

func (s *source) tableNames(ctx context.Context, call warehouse.Call) (names []string, cut bool, err error) {
	query := url.Values{"maxResults": {strconv.Itoa(tablesAtOnce)}}
	for len(names) < maxTables {
		page, err := s.ask(ctx, call, "datasets/"+s.dataset+"/tables", query, nil)
		if err != nil {
			return nil, false, err
		}
		for _, name := range page.Get("tables.#.tableReference.tableId").Array() {
			names = append(names, name.Str)
		}
		next := page.Get("nextPageToken").Str
		if next == "" {
			return slices.Sorted(slices.Values(names)), false, nil
		}
		query.Set("pageToken", next)
	}
	return slices.Sorted(slices.Values(names)), true, nil
}

func tableOf(name string, described gjson.Result) warehouse.Table {
	t := warehouse.Table{
		Name: name, Comment: described.Get("description").Str,
		IsView: strings.HasSuffix(described.Get("type").Str, "VIEW"), Rows: described.Get("numRows").Int(),
	}
	if partition := described.Get("timePartitioning.field").Str; partition != "" {
		t.Comment = strings.TrimSpace("Partitioned by " + partition + ". " + t.Comment)
	}
	if described.Get("timePartitioning").Exists() && !described.Get("timePartitioning.field").Exists() {
		t.Comment = strings.TrimSpace("Partitioned by _PARTITIONTIME. " + t.Comment)
	}
	if described.Get("requirePartitionFilter").Bool() {
		t.Comment = strings.TrimSpace(t.Comment + " A query must filter on its partitions.")
	}
	references := map[string]string{}
	for _, key := range described.Get("tableConstraints.foreignKeys").Array() {
		for _, pair := range key.Get("columnReferences").Array() {
			references[pair.Get("referencingColumn").Str] = key.Get("referencedTable.tableId").Str + "." + pair.Get("referencedColumn").Str
		}
	}
	keys := lo.Map(described.Get("tableConstraints.primaryKey.columns").Array(), func(column gjson.Result, _ int) string { return column.Str })
	for _, given := range described.Get("schema.fields").Array() {
		f := fieldOf(given)
		t.Columns = append(t.Columns, warehouse.Column{
			Name: f.name, Type: f.typeName(), Comment: f.description, IsKey: slices.Contains(keys, f.name), References: references[f.name],
		})
	}
	return t
}

func (f field) typeName() string {
	name := f.kind
	if len(f.members) > 0 {
		name = "STRUCT<" + strings.Join(lo.Map(f.members, func(member field, _ int) string { return member.name + " " + member.typeName() }), ", ") + ">"
	}
	if f.isRepeated {
		return "ARRAY<" + name + ">"
	}
	return name
}

package loadsql_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/civil"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sql/loadsql"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func orders(dialect typemap.Dialect, partition merge.Partition) merge.Spec {
	return merge.Spec{
		Dialect: dialect, Target: merge.Name{Table: "orders"}, Partition: partition,
		Schema: must(typemap.ParseSchema("id:int64,day:date,v:int64,price:float64")),
		Mode:   merge.Upsert{Key: []string{"id"}, Version: []string{"v"}},
	}
}

// onDays stages one row for each day, counted from 1 January 2000.
func onDays(b *loadsql.Builder, days ...int) (loadsql.Batch, error) {
	stager := b.NewStager()
	for n, day := range days {
		date := civil.Date{Year: 2000, Month: time.January, Day: 1}.AddDays(day)
		row := typemap.Row{typemap.Int64Value(int64(n)), typemap.DateValue(date), typemap.Int64Value(1), {}}
		if err := stager.Count(must(stager.Shape(row, int64(n)))); err != nil {
			return loadsql.Batch{}, err
		}
	}
	var carried summary.Summary
	must(0, json.Unmarshal(must(json.Marshal(must(stager.Summary()))), &carried))
	return loadsql.Batch{Staging: b.StagingName("a"), Now: today(), Summary: &carried}, nil
}

func answer(t *testing.T, s loadsql.Survey, step string, lines ...string) merge.Query {
	t.Helper()
	query, ok := s.Next()
	if !ok || query.Step != step {
		t.Fatalf("the survey asks %q, want %q", query.Step, step)
	}
	schema := make(typemap.Schema, len(query.Columns))
	for i := range schema {
		schema[i].Type = query.Columns[i]
	}
	var rows []typemap.Row
	for _, line := range lines {
		rows = append(rows, parseRow(schema, line))
	}
	must(0, s.Answer(rows))
	return query
}

func TestSurveyWidensTheFilterForAMovedKey(t *testing.T) {
	b := must(loadsql.New(orders(typemap.DuckDB, merge.ByDay("day"))))
	s := must(b.Survey(must(onDays(b, 100, 100))))
	answer(t, s, merge.StepClassify, "update|false|1|1|true|2000-04-10|2000-04-10|false||", "insert|false|1|1|false|||true|1|1")
	if _, _, err := s.Result(); err == nil {
		t.Error("a result was given before the search")
	}
	if locate := answer(t, s, merge.StepLocate, "2000-01-04|2000-01-04"); !strings.Contains(locate.SQL, "BETWEEN 1 AND 1") {
		t.Errorf("the search is not bound to the missing key:\n%s", locate.SQL)
	}
	answer(t, s, merge.StepClassify, "update|false|1|1|true|2000-04-10|2000-04-10|false||", "stale|false|1|1|true|2000-01-04|2000-01-04|false||")
	statements, counts, err := s.Result()
	if err != nil || counts != (merge.Counts{Read: 2, Updated: 1, Stale: 1}) || statements[0].Affects != 1 {
		t.Fatalf("got %+v, %+v, %v", statements, counts, err)
	}
	if sql := statements[0].SQL; strings.Count(sql, ">= DATE") != 2 || !strings.Contains(sql, "2000-01-04") {
		t.Errorf("want a filter of two days:\n%s", sql)
	}
}

func TestApplyPrunesOnlyWhereItIsSafe(t *testing.T) {
	for pruning, want := range map[merge.Pruning]bool{merge.Search: false, merge.Immutable: true, merge.NoPruning: false} {
		b := must(loadsql.New(orders(typemap.DuckDB, merge.Partition{Column: "day", Pruning: pruning})))
		if sql := must(b.Apply(must(onDays(b, 0))))[0].SQL; strings.Contains(sql, "2000-01-01") != want {
			t.Errorf("pruning %d:\n%s", pruning, sql)
		}
	}
}

func everyOtherDay(n int) (days []int) {
	for i := range n {
		days = append(days, 2*i)
	}
	return days
}

func TestFilterLengthIsBounded(t *testing.T) {
	b := must(loadsql.New(orders(typemap.DuckDB, merge.Partition{Column: "day", Pruning: merge.Immutable})))
	sql := must(b.Apply(must(onDays(b, everyOtherDay(30_000)...))))[0].SQL
	if n := strings.Count(sql, ">= DATE"); n != 64 {
		t.Errorf("the filter has %d ranges", n)
	}
}

func TestBigQueryPartitionLimit(t *testing.T) {
	b := must(loadsql.New(orders(typemap.BigQuery, merge.ByDay("day"))))
	must(onDays(b, everyOtherDay(4000)...))
	if _, err := onDays(b, everyOtherDay(4001)...); !errors.Is(err, merge.ErrTooManyPartitions) {
		t.Errorf("got %v", err)
	}
}

func TestSummaryOfAnotherSpecIsRefused(t *testing.T) {
	batch := must(onDays(must(loadsql.New(orders(typemap.DuckDB, merge.Partition{}))), 0))
	if _, err := must(loadsql.New(orders(typemap.DuckDB, merge.ByDay("day")))).Survey(batch); err == nil {
		t.Error("a summary without partitions was trusted")
	}
}

func TestBadSpecs(t *testing.T) {
	id := []string{"id"}
	for want, change := range map[string]func(*merge.Spec){
		"no mode":            func(s *merge.Spec) { s.Mode = nil },
		"name a key":         func(s *merge.Spec) { s.Mode = merge.Upsert{} },
		`no column "nope"`:   func(s *merge.Spec) { s.Mode = merge.Upsert{Key: []string{"nope"}} },
		"is float64":         func(s *merge.Spec) { s.Mode = merge.Upsert{Key: []string{"price"}} },
		"only one of":        func(s *merge.Spec) { s.Mode = merge.Upsert{Key: id, Version: id} },
		"named twice":        func(s *merge.Spec) { s.Mode = merge.Append{Key: []string{"id", "ID"}} },
		"use one of bool":    func(s *merge.Spec) { s.Mode = merge.Upsert{Key: id, HardDelete: "v"} },
		"is partial":         func(s *merge.Spec) { s.Schema[2].Partial = true },
		"use one of date":    func(s *merge.Spec) { s.Partition = merge.ByDay("id") },
		"cannot be split":    func(s *merge.Spec) { s.Partition = merge.Partition{Column: "day", Unit: merge.Hour} },
		"name a column":      func(s *merge.Spec) { s.Partition.Window = 3 },
		`"_LF_row" is reser`: func(s *merge.Spec) { s.Schema[3].Name = "_LF_row" },
		"__ledger is reser":  func(s *merge.Spec) { s.Target.Table = "a__ledger" },
		"BigQuery takes":     func(s *merge.Spec) { s.Target.Table = "a$2026" },
		"unknown dialect":    func(s *merge.Spec) { s.Dialect = "oracle" },
	} {
		spec := orders(typemap.BigQuery, merge.Partition{})
		change(&spec)
		if _, err := loadsql.New(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// The hash is stored in users' tables, so it can never change.
func TestRowHashIsStable(t *testing.T) {
	for schema, line := range map[string]string{
		"n:int64,amount:decimal(9,2)":              "1|2.50",
		"Amount:decimal(38,9),note:string,N:int64": "2.5||1",
	} {
		spec := merge.Spec{Dialect: typemap.DuckDB, Target: merge.Name{Table: "t"}, Mode: merge.Append{}, Cursor: "n", Schema: must(typemap.ParseSchema(schema))}
		b := must(loadsql.New(spec))
		row := must(b.NewStager().Shape(parseRow(spec.Schema, line), 1))
		if got := row[b.StagingSchema().Index("_row_hash")].Text(); got != "b4ad110a791bcace254d70bb93bd0a3a" {
			t.Errorf("%s: hash %s", schema, got)
		}
	}
}

func Example_apply() {
	schema, _ := typemap.ParseSchema("id:int64,status:string,version:int64")
	b, err := loadsql.New(merge.Spec{
		Dialect: typemap.Snowflake, Target: merge.Name{Schema: "core", Table: "orders"}, Schema: schema,
		Mode: merge.Upsert{Key: []string{"id"}, Version: []string{"version"}},
	})
	if err != nil {
		panic(err)
	}
	statements, err := b.Apply(loadsql.Batch{Staging: merge.Name{Table: "incoming"}})
	if err != nil {
		panic(err)
	}
	fmt.Println(statements[0].SQL)
	// Output:
	// MERGE INTO "CORE"."ORDERS" AS _t
	// USING (
	//   SELECT _s."ID", _s."STATUS", _s."VERSION"
	//   FROM "INCOMING" AS _s
	//   QUALIFY ROW_NUMBER() OVER (PARTITION BY _s."ID" ORDER BY _s."VERSION" DESC NULLS LAST, _s."_LF_ROW" DESC) = 1
	// ) AS _s
	// ON _t."ID" = _s."ID"
	// WHEN MATCHED AND (_t."VERSION" IS NULL OR _s."VERSION" > _t."VERSION") THEN
	//   UPDATE SET "STATUS" = _s."STATUS", "VERSION" = _s."VERSION"
	// WHEN NOT MATCHED THEN
	//   INSERT ("ID", "STATUS", "VERSION")
	//   VALUES (_s."ID", _s."STATUS", _s."VERSION")
}

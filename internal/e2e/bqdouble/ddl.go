package bqdouble

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/landfall/landfall/internal/e2e/bqanalyzer"
	"github.com/landfall/landfall/internal/e2e/engine"
)

func (r *script) define(st *engine.Statement, selected []bqanalyzer.Column) error {
	if r.tx != nil {
		return errors.New("DDL statements on permanent tables are not supported in a transaction")
	}
	if st.Target == nil {
		return fmt.Errorf("the double does not run %q statements", st.Kind)
	}
	t := r.tables[st.Target.Name]
	switch {
	case st.Options["exists"] != "" && (t != nil) == (st.Kind == "create table"):
		return nil
	case st.Kind == "create table" && t != nil && st.Options["replace"] == "":
		return duplicate("Table %s", t.name)
	case st.Kind == "create table":
		return r.createTable(st, selected)
	case st.Kind == "alter table":
		return r.alterTable(t, st)
	case st.Kind == "drop table":
		return r.drop(st.Target.Name)
	}
	return fmt.Errorf("the double does not run %q statements", st.Kind)
}

func (r *script) createTable(st *engine.Statement, selected []bqanalyzer.Column) error {
	t := &table{name: st.Target.Name, columns: st.Columns, partition: st.Options["partition"], unit: st.Options["unit"]}
	if len(t.columns) == 0 {
		for _, c := range selected {
			t.columns = append(t.columns, engine.Column{Name: c.Name, Type: c.Type})
		}
	}
	if cluster := st.Options["cluster"]; cluster != "" {
		t.cluster = strings.Split(cluster, ",")
	}
	for _, name := range t.cluster {
		base, _ := t.columns[t.column(name)].Parameters() // the analyzer has found the column
		if len(t.cluster) > 4 || slices.Contains([]string{"FLOAT64", "BYTES", "TIME", "JSON"}, base) {
			return fmt.Errorf("cannot cluster by %s, or by more than four columns", base)
		}
	}
	if t.partition != "" && t.unit != "RANGE" {
		if base, _ := t.columns[t.column(t.partition)].Parameters(); !slices.Contains([]string{"DATE", "DATETIME", "TIMESTAMP"}, base) {
			return fmt.Errorf("cannot partition by %s", base)
		}
	}
	t.setOptions(st.Options)
	return r.create(t, st.SQL)
}

// setOptions clears what is set to NULL. At creation the dataset's default then applies.
func (t *table) setOptions(options map[string]string) {
	if value, set := options["require_partition_filter"]; set {
		t.requireFilter = value == "true"
	}
	if options["expiration_timestamp"] == "null" {
		t.expires = time.Time{}
	}
	if value, set := options["partition_expiration_days"]; set {
		days, _ := strconv.Atoi(value)
		t.partitionExpiry = time.Duration(days) * 24 * time.Hour
	}
}

func (r *script) alterTable(t *table, st *engine.Statement) error {
	t.setOptions(st.Options)
	for i, c := range st.Columns {
		switch exists := t.column(c.Name) >= 0; {
		case st.Clauses[i] != "add" || c.Required:
			return errors.New("the double only adds columns, and BigQuery adds only nullable ones")
		case exists && st.Options["column exists"] != "":
			continue
		}
		sqlType, err := physicalType(c)
		if err == nil {
			err = r.exec(fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s %s", t.name.Physical(), engine.Ident(c.Name), sqlType))
		}
		if err != nil {
			return err
		}
		t.columns = append(t.columns, c)
	}
	return nil
}

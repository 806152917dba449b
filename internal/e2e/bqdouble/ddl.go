package bqdouble

import (
	"errors"
	"fmt"
	"math"
	"net/http"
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
	case st.Options["exists"] != "" && (t != nil) == strings.HasPrefix(st.Kind, "create"):
		return nil
	case st.Kind == "create table" && t != nil && st.Options["replace"] == "":
		return duplicate("Table %s", t.name)
	case st.Kind == "create table" || st.Kind == "create view":
		return r.createTable(st, selected)
	case st.Kind == "alter table":
		return r.alterTable(t, st)
	case st.Kind == "drop table" || st.Kind == "drop view":
		return r.drop(st.Target.Name)
	}
	return fmt.Errorf("the double does not run %q statements", st.Kind)
}

func (r *script) createTable(st *engine.Statement, selected []bqanalyzer.Column) error {
	t := &table{name: st.Target.Name, columns: slices.Clone(st.Columns), partition: st.Options["partition"], unit: st.Options["unit"]}
	t.view = st.Kind == "create view"
	if len(t.columns) == 0 {
		t.columns = fromAnalyzer(selected)
	}
	if cluster := st.Options["cluster"]; cluster != "" {
		t.cluster = strings.Split(cluster, ",")
	}
	for _, name := range t.cluster {
		base, _ := t.columns[t.column(name)].Parameters() // the analyzer has found the column
		if len(t.cluster) > 4 || slices.Contains([]string{"FLOAT64", "BYTES", "TIME", "JSON", "ARRAY", "STRUCT"}, base) {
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
	if value, set := options["description"]; set {
		t.description = value
	}
	if value, set := options["expiration_timestamp"]; set {
		t.expires, _ = time.Parse("2006-01-02 15:04:05.999999Z07:00", value)
	}
	if value, set := options["kms_key_name"]; set {
		t.encryptionKey = value
	}
	if labels := options["labels"]; labels != "" {
		t.labels = map[string]string{}
		for label := range strings.SplitSeq(labels, ",") {
			key, value, _ := strings.Cut(label, "=")
			t.labels[key] = value
		}
	}
	if value, set := options["partition_expiration_days"]; set {
		days, _ := strconv.ParseFloat(value, 64)
		t.partitionExpiry = time.Duration(math.Round(days*24*3600)) * time.Second
	}
}

// countUpdate admits one change to a table's metadata.
func (s *Server) countUpdate(t *table) error {
	window := s.datasets[t.name.Schema].UpdateWindow
	if t.altered = slices.DeleteFunc(t.altered, func(at time.Time) bool { return time.Since(at) >= window }); len(t.altered) >= 5 {
		return &Failure{Code: http.StatusForbidden, Reason: "rateLimitExceeded", Message: "Job exceeded rate limits: Your table exceeded quota for table update operations"}
	}
	t.altered, t.updates = append(t.altered, time.Now()), t.updates+1
	return nil
}

func (r *script) alterTable(t *table, st *engine.Statement) error {
	if err := r.countUpdate(t); err != nil {
		return err
	}
	if from := st.Options["rename"]; from != "" {
		return r.renameColumn(t, from, st.Options["to"])
	}
	if to := st.Options["new name"]; to != "" {
		return r.renameTable(t, to, st.Options["new schema"])
	}
	t.setOptions(st.Options)
	for i, c := range st.Columns {
		switch exists := t.column(c.Name) >= 0; {
		case c.Required:
			return errors.New("cannot add a required field to an existing schema")
		case st.Clauses[i] == "retype":
			return r.retype(t, c)
		case exists && st.Options["column exists"] != "":
			continue
		}
		sqlType, err := physicalType(c)
		if c = r.collate(t.name.Schema, c); isCollated(c) {
			sqlType += " COLLATE NOCASE"
		}
		sqlType += defaultOf(c)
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

func (r *script) renameTable(t *table, to, dataset string) error {
	name := t.name
	name.Table = to
	switch {
	case dataset != "":
		return errors.New("the new name of a table cannot have a dataset")
	case r.tables[name] != nil:
		return duplicate("Table %s", name)
	}
	if err := r.exec("ALTER TABLE " + t.name.Physical() + " RENAME TO " + name.Physical()); err != nil {
		return err
	}
	delete(r.tables, t.name)
	t.name = name
	r.tables[name] = t
	return nil
}

func (r *script) renameColumn(t *table, from, to string) error {
	if slices.ContainsFunc(append([]string{t.partition}, t.cluster...), func(name string) bool { return strings.EqualFold(name, from) }) {
		return errors.New("cannot rename a partitioning or clustering column")
	}
	t.columns[t.column(from)].Name = to // the analyzer has found it
	return r.rewrite(t, "*")
}

// retype allows only a change to a type that holds every value of the old one.
func (r *script) retype(t *table, c engine.Column) error {
	old := &t.columns[t.column(c.Name)] // the analyzer has found it
	from, to := capacity(*old), capacity(c)
	if c.Members != nil || from.family != to.family || to.whole < from.whole || to.fraction < from.fraction {
		return fmt.Errorf("ALTER COLUMN SET DATA TYPE requires that the existing column type (%s) is assignable to the new type (%s)", old.Type, c.Type)
	}
	old.Type = c.Type
	return r.rewrite(t, "*")
}

// room is the digits or characters that a type holds.
type room struct {
	family          string
	whole, fraction int
}

func capacity(c engine.Column) room {
	switch base, size := c.Parameters(); {
	case base == "INT64":
		return room{"number", 19, 0}
	case strings.HasSuffix(base, "NUMERIC") && len(size) == 2:
		return room{"number", size[0] - size[1], size[1]}
	default:
		return room{family: base, whole: append(size, math.MaxInt)[0]}
	}
}

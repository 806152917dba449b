package land_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"os"
	"strings"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func TestALoadThatLeavesOutAMaskIsRefused(t *testing.T) {
	const user, taxID = `{"id":1,"user":{"name":"Ann","ssn":"SECRET"}}`, `{"id":1,"taxID":"SECRET"}`
	type options struct {
		flatten bool
		rules   []land.Rule
	}
	for name, c := range map[string]struct {
		file         string
		first, later options
	}{
		"a drop and Flatten":    {user, options{true, ruleList(land.Drop("user.ssn"))}, options{}},
		"a hash and Flatten":    {user, options{true, ruleList(hashRule("user.ssn"))}, options{}},
		"a drop, then Flatten":  {user, options{false, ruleList(land.Drop("user"))}, options{flatten: true}},
		"a drop and SnakeCase":  {taxID, options{rules: ruleList(land.SnakeCase(), land.Drop("Tax ID"))}, options{}},
		"a hash and SnakeCase":  {taxID, options{rules: ruleList(land.SnakeCase(), hashRule("tax_id"))}, options{}},
		"a drop and its Rename": {taxID, options{rules: ruleList(land.Rename("taxID", "ssn"), land.Drop("ssn"))}, options{}},
		"a drop, for a Rename":  {taxID, options{rules: ruleList(land.Drop("taxID"))}, options{rules: ruleList(land.Rename("taxID", "note"))}},
		"a drop alone":          {taxID, options{rules: ruleList(land.Drop("taxID"))}, options{}},
	} {
		wh := inMemory(t)
		under := func(o options) *land.Table[typemap.Row] {
			return inferring(t, wh, "t", func(opts *land.Options) { opts.Columns, opts.Infer.Flatten = o.rules, o.flatten })
		}
		must(under(c.first).Load(t.Context(), csvOrJSON(c.file), nil))
		later := under(c.later)
		_, err := later.Load(t.Context(), csvOrJSON(c.file), nil)
		if !errors.As(err, new(*land.DefinitionError)) || strings.Contains(allStoredText(t, wh), secretWord) {
			t.Errorf("without %s it gave %v", name, err)
		}
		must(later.Admin().Redefine(t.Context(), nil))
		if _, err := later.Load(t.Context(), csvOrJSON(c.file), nil); err != nil {
			t.Errorf("without %s, once redefined, it gave %v", name, err)
		}
	}
}

func TestALoadWithNoSuchFieldNeedsNoMask(t *testing.T) {
	wh := inMemory(t)
	masking := inferring(t, wh, "t", func(o *land.Options) { o.Columns = ruleList(land.Drop("@id"), land.Drop("ssn")) })
	must(masking.Load(t.Context(), csvOrJSON(`{"@id":"a","id":1,"ssn":"SECRET"}`), nil))
	must(inferring(t, wh, "t", nil).Load(t.Context(), csvOrJSON(`{"id":2,"note":"a"}`), nil))

	// The table has had the dropped field, so a new one in its place may be that.
	if _, err := masking.Load(t.Context(), csvOrJSON(`{"@id":"a","id":3,"social":"SECRET"}`), nil); err == nil || strings.Contains(allStoredText(t, wh), secretWord) {
		t.Errorf("a dropped field under a new name gave %v", err)
	}
}

func hashedKeyTable(wh *duckdb.Warehouse, keyType string) *land.Table[typemap.Row] {
	return must(land.NewTable[typemap.Row](wh, "t", land.Options{
		Schema: must(typemap.ParseSchema("id:" + keyType + ",n:int64")), Mode: merge.Upsert{Key: []string{"id"}}, Columns: ruleList(hashRule("id")),
	}))
}

func hashOfText(text string) string {
	mac := hmac.New(sha256.New, []byte("key"))
	mac.Write([]byte(text))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func TestAHashedKeyKeepsItsText(t *testing.T) {
	wh := inMemory(t)
	for n, keyType := range []string{"int64", "decimal(20,2)", "float64"} {
		must(hashedKeyTable(wh, keyType).Load(t.Context(), csvOrJSON(fmt.Sprint("id,n\n01234567,", n)), nil))
	}
	asText := hashedKeyTable(wh, "string")
	if _, err := asText.Load(t.Context(), csvOrJSON("id,n\n01234567,3"), nil); !errors.As(err, new(*land.DefinitionError)) {
		t.Errorf("a load as text gave %v", err)
	}
	if _, err := asText.Admin().Redefine(t.Context(), nil); !errors.Is(err, land.ErrPreflight) {
		t.Errorf("a redefinition gave %v", err)
	}
	if got := queryText(t, wh, "SELECT string_agg(id || n) FROM t"); got != hashOfText("1234567")+"2" {
		t.Errorf("the table has %s", got)
	}
}

func TestAnInferredHashTakesADoubleAsItsInteger(t *testing.T) {
	wh, folder := inMemory(t), t.TempDir()
	table := inferring(t, wh, "t", func(o *land.Options) { o.Mode, o.Columns = merge.Upsert{Key: []string{"id"}}, ruleList(hashRule("id")) })
	for _, sqlType := range []string{"BIGINT", "DOUBLE"} {
		must(wh.DB().ExecContext(t.Context(), fmt.Sprintf("COPY (SELECT 1234567::%s AS id) TO '%s/a.parquet'", sqlType, folder)))
		must(table.Load(t.Context(), source.File(os.DirFS(folder), "a.parquet", nil, nil), nil))
		must(table.Load(t.Context(), rowByRow(source.File(os.DirFS(folder), "a.parquet", nil, nil)), nil))
	}
	if got := queryText(t, wh, "SELECT string_agg(id) FROM t"); got != hashOfText("1234567") {
		t.Errorf("the table has %s", got)
	}
}

func TestAFloatThatFormat2HashedIsStillFound(t *testing.T) {
	wh := inMemory(t)
	table, stored := hashedKeyTable(wh, "float64"), hashOfText("1.234567e+06")
	row := func(n int) iter.Seq2[typemap.Row, error] { return csvOrJSON(fmt.Sprint("id,n\n1234567,", n)) }
	must(table.Load(t.Context(), row(0), nil))
	must(wh.DB().ExecContext(t.Context(), "UPDATE t SET id = '"+stored+"'"))
	must(wh.DB().ExecContext(t.Context(), `UPDATE t__ledger SET format = 2, since = replace(since, ',"masks":{"id":{"text":"number"}}', '') WHERE slot = 0`))

	must(table.Stage(t.Context(), func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] { return row(1) }, &land.LoadOptions{LoadID: "a"}))
	must(table.LoadStaged(t.Context(), "a"))
	must(table.Admin().Redefine(t.Context(), nil))
	must(table.Load(t.Context(), table.Bind(row(2)), nil))
	if got := queryText(t, wh, "SELECT string_agg(id || n) FROM t"); got != stored+"2" {
		t.Errorf("the table has %s", got)
	}
	if _, err := hashedKeyTable(wh, "int64").Load(t.Context(), row(3), nil); !errors.As(err, new(*land.DefinitionError)) {
		t.Errorf("a load of integers gave %v", err)
	}
	must(table.Admin().Erase(t.Context(), typemap.Row{typemap.Float64Value(1234567)}))
	if left := queryText(t, wh, "SELECT count(*)::VARCHAR FROM t"); left != "0" {
		t.Errorf("an erasure left %s rows", left)
	}
}

func TestAHashedFieldIsRememberedWithoutItsColumn(t *testing.T) {
	wh := inMemory(t)
	table := inferring(t, wh, "t", func(o *land.Options) { o.Mode, o.Columns = upsertByID(), ruleList(hashRule("email")) })
	must(table.Load(t.Context(), csvOrJSON(`{"id":1,"email":"a"}`), nil))
	must(wh.DB().ExecContext(t.Context(), "DROP TABLE t"))
	must(table.Admin().Reset(t.Context()))
	_, err := table.Load(t.Context(), csvOrJSON(`{"id":1,"contact":"SECRET"}`), nil)
	wantErrorText(t, err, `"contact" would land in clear`)
}

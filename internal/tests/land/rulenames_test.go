package land_test

import (
	"iter"
	"strings"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func hashRule(column string) land.Rule { return land.Hash(column, []byte("key")) }

func ruleList(rules ...land.Rule) []land.Rule { return rules }

// csvOrJSON is a file of the format that its text shows.
func csvOrJSON(content string) iter.Seq2[typemap.Row, error] {
	if strings.HasPrefix(content, "{") {
		return fileNamed("a.jsonl", content, nil)
	}
	return fileNamed("a.csv", content, nil)
}

// allStoredText has the rows of every table, the bookkeeping too.
func allStoredText(t *testing.T, wh *duckdb.Warehouse) (text string) {
	for table := range strings.FieldsSeq(queryText(t, wh, "SELECT coalesce(string_agg(table_name, ' '), '') FROM duckdb_tables()")) {
		text += queryText(t, wh, "SELECT coalesce(string_agg(r::VARCHAR), '') FROM "+table+" AS r")
	}
	return text
}

func TestARuleFindsOnlyItsOwnField(t *testing.T) {
	wh := inMemory(t)
	table := inferring(t, wh, "t", func(o *land.Options) {
		o.Infer.Flatten = true
		o.Columns = ruleList(land.SnakeCase(), land.Drop("_id"), land.Drop("user.id"), land.Drop("taxid"))
	})
	must(table.Load(t.Context(), csvOrJSON(`{"_id":"a","id":1,"user":{"id":2},"userId":3,"TaxID":"b"}`), nil))
	if got := queryText(t, wh, "SELECT r::VARCHAR FROM (SELECT COLUMNS('^[^_]') FROM t) AS r"); got != "{'id': 1, 'user_id': 3}" {
		t.Errorf("it landed %s", got)
	}
	_, err := table.Load(t.Context(), csvOrJSON(`{"id":2,"taxid":"b","tax_id":"c"}`), nil)
	if err == nil || !strings.Contains(err.Error(), "Rename") {
		t.Errorf("a rule that finds two fields gave %v", err)
	}
}

func TestNewTableRefusesAMaskThatMissesItsColumn(t *testing.T) {
	type contact struct{ Phone string }
	type base struct {
		SocialSecurity string `land:"ssn" json:"social"`
	}
	type person struct {
		ID int64 `land:"id"`
		base
		TaxID    string                     `land:"tax_id"`
		Home     contact                    `land:"home"`
		Mail     []struct{ Address string } `land:"mail,table"`
		UserName string                     `land:"user__name"`
	}
	wh := inMemory(t)
	newTable := func(rules ...land.Rule) error {
		_, err := land.NewTable[person](wh, "t", land.Options{Mode: merge.Upsert{Key: []string{"id"}}, Columns: rules})
		return err
	}
	for _, field := range []string{"SocialSecurity", "social", "ssn ", "Tax ID", "phone", "address", "user"} {
		if err := newTable(land.Drop(field)); err == nil || !strings.Contains(err.Error(), "finds no column") {
			t.Errorf("Drop(%q) gave %v", field, err)
		}
		if err := newTable(land.Rename(field, "unused"), land.Drop("unused")); err != nil {
			t.Errorf("the way out for %q gave %v", field, err)
		}
	}
	for _, field := range []string{"@ssn", "taxid"} {
		if err := newTable(land.SnakeCase(), land.Drop(field)); err == nil || !strings.Contains(err.Error(), "would drop") {
			t.Errorf("Drop(%q) under SnakeCase gave %v", field, err)
		}
	}
	if err := newTable(land.SnakeCase(), land.Drop("Tax ID"), land.Drop("SSN"), land.Drop("_id"), land.Drop("fax")); err != nil {
		t.Error(err)
	}
}

func TestAMaskedFieldUnderAnotherNameStopsTheLoad(t *testing.T) {
	email, ssn := hashRule("email"), land.Drop("ssn")
	for name, c := range map[string]struct {
		rule land.Rule
		// The last file stops, until the column is declared.
		files  []string
		column string
	}{
		"a longer name":           {email, []string{`{"id":1,"email":"a"}`, `{"id":2,"email_address":"SECRET"}`}, "email_address"},
		"quite another name":      {email, []string{`{"id":1,"email":"a"}`, `{"id":2,"contact":"SECRET"}`}, "contact"},
		"within the first batch":  {email, []string{`{"id":1,"email":"a"}` + "\n" + `{"id":2,"emailAddress":"SECRET"}`}, "emailAddress"},
		"unlike, in a first one":  {email, []string{`{"id":1,"email":"a"}` + "\n" + `{"id":2,"contact":"SECRET"}`}, "contact"},
		"dropped, newest first":   {ssn, []string{`{"id":2,"social":"SECRET"}` + "\n" + `{"id":1,"ssn":"a"}`}, "social"},
		"within a later batch":    {email, []string{`{"id":1,"email":"a"}`, `{"id":2,"email":"b"}` + "\n" + `{"id":3,"to":"SECRET"}`}, "to"},
		"a misspelt rule":         {land.Drop("snn"), []string{"id,ssn\n1,SECRET"}, "ssn"},
		"a space in one row":      {ssn, []string{`{"id":1,"ssn":"a"}` + "\n" + `{"id":2,"ssn ":"SECRET"}`}, ""},
		"a member in a header":    {land.Drop("user"), []string{"id,user.ssn\n1,SECRET"}, ""},
		"a member in a JSON cell": {ssn, []string{`{"id":1,"user":{"SSN" :"SECRET"}}`}, ""},
	} {
		for way, pass := range map[string]func(iter.Seq2[typemap.Row, error]) iter.Seq2[typemap.Row, error]{
			"straight": func(rows iter.Seq2[typemap.Row, error]) iter.Seq2[typemap.Row, error] { return rows }, "in a loop": rowByRow,
		} {
			wh, last := inMemory(t), c.files[len(c.files)-1]
			declaring := func(schema string) *land.Table[typemap.Row] {
				return inferring(t, wh, "t", func(o *land.Options) { o.Columns, o.Schema = ruleList(c.rule), must(typemap.ParseSchema(schema)) })
			}
			table := declaring("id:int64")
			for _, file := range c.files[:len(c.files)-1] {
				must(table.Load(t.Context(), pass(csvOrJSON(file)), nil))
			}
			_, err := table.Load(t.Context(), pass(csvOrJSON(last)), nil)
			if err == nil || !strings.Contains(err.Error(), "would land in clear") || strings.Contains(allStoredText(t, wh)+err.Error(), secretWord) {
				t.Errorf("%s, %s: it gave %v", name, way, err)
			}
			if c.column == "" || way != "straight" {
				continue
			}
			if _, err := declaring("id:int64,"+c.column+":string").Load(t.Context(), csvOrJSON(last), nil); err != nil {
				t.Errorf("%s: the way out gave %v", name, err)
			}
		}
	}
}

func TestAMaskedTableStillGainsOrdinaryColumns(t *testing.T) {
	table := inferring(t, inMemory(t), "t", func(o *land.Options) { o.Columns = ruleList(hashRule("email"), land.Drop("password")) })
	for _, file := range []string{
		`{"id":1,"name":"Ann","email_verified":false,"password_changed_at":"2026-03-04T15:04:05Z"}`,
		`{"id":2,"email":"a","email_kind":"work"}` + "\n" + `{"id":3,"email_kind":"none"}`,
		`{"id":4}`,
		`{"id":5,"email":null,"city":"Oslo"}`,
		`{"id":6,"email":"b"}` + "\n" + `{"id":7,"discount":5}` + "\n" + `{"id":8}`,
		"id,email,country\n9,c,NO",
	} {
		if _, err := table.Load(t.Context(), csvOrJSON(file), nil); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestAMaskedMemberOfAParquetStructUnderAnotherNameStopsTheLoad(t *testing.T) {
	t.Parallel()
	type before struct{ User struct{ Email string } }
	type after struct{ User struct{ Contact string } }
	var renamed after
	renamed.User.Contact = secretWord
	for way, pass := range waysToGivePages() {
		wh := inMemory(t)
		table := inferring(t, wh, "t", func(o *land.Options) { o.Infer.Flatten, o.Columns = true, ruleList(hashRule("user.email")) })
		_, err := table.Load(t.Context(), func(yield func(typemap.Row, error) bool) {
			pass(parquetOf(before{}))(yield)
			pass(parquetOf(renamed))(yield)
		}, nil)
		if err == nil || !strings.Contains(err.Error(), "would land in clear") {
			t.Errorf("%s: it gave %v", way, err)
		}
	}
}

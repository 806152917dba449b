package land_test

import (
	"strings"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func TestAMaskedFieldUnderTwoNamesDoesNotLand(t *testing.T) {
	each(t, map[string]func(pipeline) rowSource{
		"JSON, with the old one NULL": func(pipeline) rowSource {
			return csvOrJSON(`{"id":1,"email":"bob@x","email_address":null}` + "\n" + `{"id":2,"email":null,"email_address":"ann@x"}`)
		},
		"JSON, with a copy":          func(pipeline) rowSource { return csvOrJSON(`{"id":1,"email":"ann@x","email_address":"ann@x"}`) },
		"CSV, with the old one NULL": func(pipeline) rowSource { return csvOrJSON("id,email,email_address\n1,bob@x,\n2,,ann@x") },
		"CSV, with a copy":           func(pipeline) rowSource { return rowByRow(csvOrJSON("id,email,email_address\n1,ann@x,ann@x")) },
		"Parquet": func(p pipeline) rowSource {
			return p.parquetFrom("FROM (VALUES (1, 'bob@x', NULL), (2, NULL, 'ann@x')) AS v(id, email, email_address)")
		},
		"Parquet behind a loop": func(p pipeline) rowSource {
			return rowByRow(p.parquetFrom("SELECT 1 AS id, 'ann@x' AS email, email AS email_address"))
		},
	}, func(t *testing.T, rows func(pipeline) rowSource) {
		p := newPipeline(t, "id:int64", merge.Append{}, inferringLists, underRules(land.Drop("email")))
		_, err := p.table().Load(t.Context(), rows(p), nil)
		p.wantMention(err, "email_address", "in clear")
		p.wantNowhere("ann@x")
	})
}

func TestAFieldOfALikeNameLandsIfItHasOtherValues(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{}, inferringLists, underRules(land.Drop("email")))
	p.loadText("id,email,email_kind\n1,ann@x,work\n2,,none").inserted(2)
	p.ended(p.table().Load(t.Context(), p.parquetFrom("SELECT 3 AS id, 'ann@x' AS email, 'x' AS email_host"), nil)).inserted(1)
	p.loadText(`{"id":4,"email_verified":true}`).inserted(1)
	p.wantMention(p.loadText("id,email,contact"+strings.Repeat("\n5,,ann@x", 10)).err, "contact", "in clear")
	p.wantNowhere("ann@x")
}

func TestAMaskedTimeDoesNotLandUnderANewName(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{}, inferringLists, underRules(land.Drop("born")))
	p.loadText(`{"id":1,"born":"1980-01-02T03:04:05Z"}`).inserted(1)
	p.wantMention(p.loadText(`{"id":2,"born_at":"1981-01-02T03:04:05Z"}`).err, "born_at", "in clear")
	p.wantNowhere("1981-01")
}

func TestADropThatComesCloseToAColumnIsRefused(t *testing.T) {
	type person struct {
		ID    int64
		Email string
	}
	type tagged struct {
		ID   int64
		Tags map[string]string
	}
	p := newPipeline(t, "id:int64,email:string,date:date,address1:string", merge.Append{})
	dropping := func(rules ...land.Rule) land.Options { return land.Options{Mode: merge.Append{}, Columns: rules} }
	for _, field := range []string{"emial", "email_address"} {
		_, err := land.NewTable[person](p.warehouse, "t", dropping(land.Drop(field)))
		p.wantMention(err, field, "like name")
	}
	_, err := land.NewTable[tagged](p.warehouse, "t", dropping(land.Drop("ssn")))
	p.wantMention(err, "ssn", "map")
	_, err = land.NewTable[typemap.Row](p.warehouse, "t", p.with(underRules(land.Drop("emial"))).opts)
	p.wantMention(err, "emial", "like name")

	must(land.NewTable[tagged](p.warehouse, "t", dropping(land.Rename("ssn", "unwanted"), land.Drop("unwanted"))))
	p.with(underRules(land.Drop("data"), land.Drop("address2"), land.Drop("email_password"))).table()
}

func TestAMaskedFieldThatMovesIntoANewObjectAndLeavesItsName(t *testing.T) {
	for _, left := range []string{"null", `""`, `"ann@example.com"`} {
		table := guessing(inMemory(t), func(o *land.Options) {
			o.Columns, o.Contract.AddColumns = []land.Rule{land.Drop("email")}, true
		})
		if err := loadLine(t, table, `{"id":1,"email":"bob@example.com"}`); err != nil {
			t.Fatal(err)
		}
		err := loadLine(t, table, `{"id":2,"email":`+left+`,"contact":{"email":"ann@example.com"}}`)
		if err == nil || !strings.Contains(err.Error(), "would land in clear") {
			t.Errorf("with %s left: got %v, want a refusal", left, err)
		}
	}
}

func TestAMaskedFieldInsideAnObjectThatTheTableHas(t *testing.T) {
	const first = `{"id":1,"ssn":"1","user":{"name":"a"},"docs":[{"name":"a"}]}`
	for line, isRefused := range map[string]bool{
		`{"id":2,"ssn":null,"user":{"ssn":"123-45-6789"}}`:          true,
		`{"id":2,"ssn":null,"docs":[{"ssn":"123-45-6789"}]}`:        true,
		`{"id":2,"ssn":"123-45-6789","user":{"ssn":"123-45-6789"}}`: true,
		`{"id":2,"ssn":"123-45-6789","user":{"ssn":"another"}}`:     false,
		`{"id":2,"ssn":null,"user":{"ssn":null}}`:                   false,
	} {
		table := guessing(inMemory(t), func(o *land.Options) {
			o.Columns, o.Contract.AddColumns = []land.Rule{land.Drop("ssn")}, true
		})
		if err := loadLine(t, table, first); err != nil {
			t.Fatal(err)
		}
		if err := loadLine(t, table, line); isRefused != (err != nil && strings.Contains(err.Error(), "would land in clear")) {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

package cli_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/cli"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func (p *program) rowTable(schema string, infer *land.Inference, rules ...land.Rule) *land.Table[typemap.Row] {
	return mount[typemap.Row](p, land.Options{Mode: merge.Upsert{Key: []string{"id"}}, Schema: must(typemap.ParseSchema(schema)), Infer: infer, Columns: rules}, nil)
}

func (p *program) loadJSON(table *land.Table[typemap.Row], lines string) {
	must(table.Load(p.Context(), source.Read(strings.NewReader(lines), nil, &source.Options{Format: source.JSON}), nil))
}

func TestACorrectedLineIsReadWithItsSourcesOptions(t *testing.T) {
	p := start(t)
	table := p.rowTable("id:int64,n:int64,total:int64,note:string", nil)
	opts := &source.Options{Format: source.CSV, SkipLines: 1, DecimalMark: ',', GroupMark: '.', Nulls: []string{"-"}}
	must(table.Load(t.Context(), source.Read(strings.NewReader("Sales\nid;n;total;note\n1;xx;1.000;-\n"), nil, opts), nil))
	command := "rejects land payments -yes -header id;n;total;note " + p.export("rejects export payments", "a.csv", ";xx", ";2")
	p.opts.Tables = []cli.Entry{cli.Table[typemap.Row]{Table: table}}
	p.do(command, cli.ExitFailed, "FileOptions")
	p.opts.Tables = []cli.Entry{cli.Table[typemap.Row]{Table: table, FileOptions: opts}}
	p.do(command, cli.ExitOK)
	type sale struct {
		ID    int64   `land:"id"`
		N     int64   `land:"n"`
		Total int64   `land:"total"`
		Note  *string `land:"note"`
	}
	landtest.WantRows(t, p.wh, "payments", sale{1, 2, 1000, nil})
}

func TestARejectLacksItsUndeclaredField(t *testing.T) {
	p := start(t)
	p.loadJSON(p.rowTable("id:int64,a:int64", nil, land.Drop("ssn")), `{"id":1,"a":2,"ssn":"s","b":3}`)
	mount[typemap.Row](p, land.Options{
		Mode: merge.Upsert{Key: []string{"id"}}, Schema: must(typemap.ParseSchema("id:int64,a:int64,b:int64")),
		Columns: []land.Rule{land.Drop("ssn")}, Contract: typemap.Contract{AddColumns: true},
	}, nil)
	const command = "rejects land payments -source-values "
	p.do(command+p.export("rejects export payments", "a.csv"), cli.ExitFailed, `lacks "b"`)
}

func TestCorrectionsOfSeveralFormsKeepTheirOrder(t *testing.T) {
	for name, infer := range map[string]*land.Inference{"declared": nil, "inferred": {}} {
		t.Run(name, func(t *testing.T) {
			p := start(t)
			table := p.rowTable("id:int64,a:int64,b:int64", infer, land.Drop("ssn"))
			must(table.Load(t.Context(), csvFile("id,a,b\n1,x,11\n1,y,12\n1,z,13\n2,z,14\n"), nil))
			export := func(last string) string {
				return "rejects land payments -yes -source-values " + p.export("rejects export payments", "a.csv",
					`""a"":null,""b"":""11""`, `""a"":1,""b"":11`, `""a"":null,""b"":""12""`, `""b"":12`,
					`""a"":null,""b"":""13""`, `""a"":3,""b"":13`, `""a"":null,""b"":""14""`, `""b"":14,""a"":`+last)
			}
			p.do(export("4.5"), cli.ExitFailed, "row 4 of load")
			p.do(export("4"), cli.ExitOK)
			landtest.WantRows(t, p.wh, "payments", abRow{1, 3, 13}, abRow{2, 4, 14})
		})
	}
}

func TestALineOfJSONStringsKeepsItsTypes(t *testing.T) {
	p := start(t)
	p.loadJSON(p.rowTable("id:int64,n:int64,doc:json", nil, land.Round("id", 0)), `{"id":"1","n":"xx","doc":"12"}`)
	p.do("rejects land payments -yes -source-values "+p.export("rejects export payments", "a.csv", `:""xx""`, ":2"), cli.ExitOK)
	type row struct {
		ID  int64           `land:"id"`
		N   int64           `land:"n"`
		Doc json.RawMessage `land:"doc"`
	}
	landtest.WantRows(t, p.wh, "payments", row{1, 2, json.RawMessage(`"12"`)})
}

func TestAnUneditedExportLandsNoEscapedByte(t *testing.T) {
	p := start(t)
	row := typemap.Row{typemap.Int64Value(1), typemap.StringValue("Ren\xe9e")}
	must(p.rowTable("id:int64,name:string", nil).Load(t.Context(), land.Rows(row), nil))
	p.do("rejects land payments -yes "+p.export("rejects export payments", "a.csv"), cli.ExitFailed, "write the source's text there")
}

package sfdouble

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/e2e/engine"
)

// result is a statement's answer, with each cell as the wire has it.
type result struct {
	typeID   int
	columns  []object
	rows     [][]*string
	affected *int64 // of DML
	transfer object // the whole answer to a PUT or GET
}

func (r result) encode() object {
	if r.transfer != nil {
		return r.transfer
	}
	return object{
		"statementTypeId": r.typeID, "queryResultFormat": "json", "rowtype": r.columns,
		"rowset": append([][]*string{}, r.rows...), "total": len(r.rows), "returned": len(r.rows),
	}
}

func texts(names ...string) result {
	r := result{typeID: 0x6000}
	for _, name := range names {
		r.columns = append(r.columns, object{"name": name, "type": "text"})
	}
	return r
}

func (r *result) add(cells ...any) {
	row := make([]*string, len(cells))
	for i, cell := range cells {
		row[i] = new(fmt.Sprint(cell))
	}
	r.rows = append(r.rows, row)
}

func status() result {
	r := texts("status")
	r.add("Statement executed successfully.")
	return r
}

// changed has a column only for each action that the statement has.
func changed(st *engine.Statement, changes engine.Changes) result {
	r := result{typeID: map[string]int{"insert": 0x3100, "update": 0x3200, "delete": 0x3300, "merge": 0x3400}[st.Kind], affected: new(changes.Total())}
	var counts []any
	for i, verb := range []string{"insert", "update", "delete"} {
		if st.Kind == verb || slices.Contains(st.Clauses, verb) {
			r.columns = append(r.columns, object{"name": "number of rows " + strings.TrimSuffix(verb, "e") + "ed", "type": "fixed"})
			counts = append(counts, []int64{changes.Inserted, changes.Updated, changes.Deleted}[i])
		}
	}
	r.add(counts...)
	return r
}

func selected(found engine.Result) result {
	r := result{typeID: 0x1000}
	var types []string
	for _, c := range found.Columns {
		base, _ := sizeOf(c)
		wire := map[string]string{"NUMBER": "fixed", "FLOAT": "real", "VARCHAR": "text", "TIMESTAMP_TZ": "timestamp_ltz"}[base]
		if wire == "" {
			wire = strings.ToLower(base)
		}
		types, r.columns = append(types, wire), append(r.columns, object{"name": engine.Respelled(c.Name), "type": wire, "nullable": true})
	}
	for _, values := range found.Rows {
		row := make([]*string, len(values))
		for i, value := range values {
			if value != nil {
				row[i] = new(cell(value, types[i]))
			}
		}
		r.rows = append(r.rows, row)
	}
	return r
}

func cell(value any, wireType string) string {
	switch value := value.(type) {
	case []byte:
		return hex.EncodeToString(value)
	case duckdb.Decimal:
		return decimal.NewFromBigInt(value.Value, -int32(value.Scale)).StringFixed(int32(value.Scale))
	case map[string]any:
		return fmt.Sprint(value["variant"])
	case time.Time:
		seconds := value.Unix()
		switch wireType {
		case "date":
			return strconv.FormatInt(seconds/86400, 10)
		case "time":
			seconds = int64(value.Hour()*3600 + value.Minute()*60 + value.Second())
		}
		return fmt.Sprintf("%d.%09d", seconds, value.Nanosecond())
	}
	return fmt.Sprint(value)
}

package sfdouble

import (
	"fmt"
	"time"

	"github.com/landfall/landfall/internal/e2e/engine"
)

// attributionLag is how late a query appears in QUERY_ATTRIBUTION_HISTORY.
const attributionLag = 8 * time.Hour

// explain compiles a statement, and counts the whole of each table that it reads.
func (n *session) explain(st *engine.Statement) result {
	var bytes int64
	for _, source := range st.Sources {
		bytes += n.find(source.Name).size(n.conn)
	}
	if st.Target != nil && st.Kind != "insert" && st.Kind != "create table" {
		bytes += n.find(st.Target.Name).size(n.conn)
	}
	must(n.conn.Query("EXPLAIN " + st.SQL))
	r := texts("content")
	r.add(fmt.Sprintf(`{"GlobalStats":{"partitionsTotal":1,"partitionsAssigned":1,"bytesAssigned":%d},"Operations":[]}`, bytes))
	return r
}

// attribution gives each query that read a table a thousandth of a credit.
func (n *session) attribution() string {
	var rows [][]string
	for _, q := range n.history {
		if q.bytes > 0 && n.now().Sub(q.started) > attributionLag {
			rows = append(rows, []string{q.id, q.root, q.started.Format(time.RFC3339Nano), "0.001"})
		}
	}
	return `SELECT QUERY_ID, nullif(ROOT, '') AS ROOT_QUERY_ID, STARTED::TIMESTAMPTZ AS START_TIME, CREDITS::DECIMAL(38, 9) AS CREDITS_ATTRIBUTED_COMPUTE
		FROM (` + values("QUERY_ID, ROOT, STARTED, CREDITS", rows) + ")"
}

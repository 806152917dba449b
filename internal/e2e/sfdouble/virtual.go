package sfdouble

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/landfall/landfall/internal/e2e/engine"
)

const (
	virtualSchema = "VIRTUAL"
	retention     = 24 * time.Hour
)

// Skip moves the double's clock forward.
func (s *Server) Skip(d time.Duration) {
	s.data.Lock()
	defer s.data.Unlock()
	s.skipped += d
}

func (s *Server) now() time.Time { return time.Now().Add(s.skipped) }

// withVirtualTables replaces what only Snowflake can read with a temporary table
// of its rows: table functions, time travel and CHANGES. It also sets the clock.
func (n *session) withVirtualTables(p *parser) string {
	var out strings.Builder
	copied := 0
	for !p.done() {
		start, replacement := p.tokens[p.at].Start, ""
		switch {
		case p.accept("CURRENT_TIMESTAMP ( )"):
			replacement = "'" + n.now().Format("2006-01-02 15:04:05.999999-07:00") + "'::TIMESTAMP_LTZ"
		case p.accept("CURRENT_DATABASE ( )"):
			replacement = "'" + Database + "'"
		case p.accept("CURRENT_SCHEMA ( )"):
			replacement = "'" + n.schema + "'"
		case p.accept("CURRENT_SESSION ( )"):
			replacement = "'" + strings.TrimPrefix(n.token, "session-") + "'"
		case p.accept("SYSTEM$ABORT_SESSION"):
			go n.endSession("session-" + p.group()) // it needs the lock that this statement holds
			replacement = "'aborted'"
		case p.accept("GET_STAGE_LOCATION"):
			s, _ := n.location(parse(p.group()))
			replacement = "'" + s.name + "'"
		case p.accept("GET_PRESIGNED_URL"):
			replacement = "'" + n.presign(parse(p.group())) + "'"
		case p.accept("GET_DDL"):
			replacement = engine.Literal(n.ddl(parse(p.group())))
		case p.accept("FROM TABLE"):
			replacement = n.materialize(n.tableFunction(parse(p.group())))
		case p.accept("FROM SNOWFLAKE . ACCOUNT_USAGE . QUERY_ATTRIBUTION_HISTORY"):
			replacement = n.materialize(n.attribution())
		case p.accept("FROM") && p.peek(0) != "(":
			if name := p.name(n.schema); p.peek(0) == "CHANGES" || p.peek(0) == "AT" {
				replacement = n.materialize(n.travel(n.find(name), p))
			}
		default:
			p.at++
		}
		if replacement != "" {
			out.WriteString(p.text[copied:start] + replacement)
			copied = p.tokens[p.at-1].End
		}
	}
	return out.String() + p.text[copied:]
}

func (n *session) materialize(query string) string {
	return "FROM " + n.materializeAs("T", query).String()
}

func (n *session) materializeAs(label, query string) engine.Name {
	name := engine.Name{Catalog: Database, Schema: virtualSchema, Table: label}
	check(n.conn.Exec("CREATE OR REPLACE TEMP TABLE " + name.Physical() + " AS " + query))
	n.temporary[name] = &table{name: name}
	return name
}

// values selects rows of text under the given column names.
func values(columns string, rows [][]string) string {
	tuples := []string{"(" + strings.Repeat("NULL::VARCHAR, ", strings.Count(columns, ",")) + "NULL::VARCHAR)"}
	for _, row := range rows {
		var cells []string
		for _, cell := range row {
			cells = append(cells, engine.Literal(cell))
		}
		tuples = append(tuples, "("+strings.Join(cells, ", ")+")")
	}
	return fmt.Sprintf("SELECT * FROM (VALUES %s) AS v(%s) OFFSET 1", strings.Join(tuples, ", "), columns)
}

func (n *session) tableFunction(p *parser) string {
	switch function := p.name(n.schema); function.Table {
	case "QUERY_HISTORY_BY_SESSION":
		limit := 100
		if p.accept("( RESULT_LIMIT =>") {
			limit = must(strconv.Atoi(p.next()))
		}
		var rows [][]string
		for _, q := range slices.Backward(n.history) {
			if q.session == n.token && len(rows) < limit {
				rows = append(rows, []string{q.id, q.tag, fmt.Sprint(q.bytes), fmt.Sprint(q.elapsed.Milliseconds() + 1), "Small"})
			}
		}
		return values("QUERY_ID, QUERY_TAG, BYTES_SCANNED, EXECUTION_TIME, WAREHOUSE_SIZE", rows)
	case "POLICY_REFERENCES":
		return n.policyReferences(p)
	default:
		notFound("Function", function)
		return ""
	}
}

// snapshot keeps a copy of a table that tracks changes.
func (n *session) snapshot(t *table) {
	if t.tracked {
		check(n.conn.Exec(fmt.Sprintf(`CREATE OR REPLACE TABLE %[1]s_%[2]d AS SELECT *, rowid AS "METADATA$ROW_ID" FROM %[1]s`, t.name.Physical(), len(t.versions))))
		t.versions = append(t.versions, n.now())
	}
}

// asOf reads (TIMESTAMP => ...), and returns the snapshot of that instant.
func (n *session) asOf(t *table, p *parser) string {
	argument := parse(p.group())
	argument.expect("TIMESTAMP =>")
	instant, _ := must(n.conn.Query(n.translate("SELECT " + argument.text[argument.tokens[argument.at].Start:]).SQL)).Rows[0][0].(time.Time)
	version := slices.IndexFunc(append(slices.Clone(t.versions), n.now().Add(time.Hour)), instant.Before) - 1
	for version > 0 && n.now().Sub(t.versions[version]) < n.account.CommitLag {
		version--
	}
	if version < 0 || instant.After(n.now()) || n.now().Sub(instant) > retention {
		fail(707, "02000", "Time travel data is not available for table %s. The requested time is either beyond the allowed time travel period or before the object creation time.", t.name.Table)
	}
	return fmt.Sprintf("%s_%d", t.name.Physical(), version)
}

// travel gives the net change: an update is a DELETE and an INSERT.
func (n *session) travel(t *table, p *parser) string {
	if !t.tracked && p.accept("AT") { // which needs no tracking, but the double has kept only the present
		p.group()
		return "FROM " + t.name.Physical()
	}
	if !t.tracked {
		fail(91930, "22000", "Change tracking is not enabled or has been missing for the time range requested on table '%s'.", t.name.Table)
	}
	if p.accept("AT") {
		return `SELECT * EXCLUDE ("METADATA$ROW_ID") FROM ` + n.asOf(t, p)
	}
	p.expect("CHANGES ( INFORMATION => DEFAULT ) AT")
	before, after := n.asOf(t, p), fmt.Sprintf("%s_%d", t.name.Physical(), len(t.versions)-1)
	if p.accept("END") {
		after = n.asOf(t, p)
	}
	const side = `SELECT *, '%s' AS "METADATA$ACTION", "METADATA$ROW_ID" IN (SELECT "METADATA$ROW_ID" FROM %[3]s) AS "METADATA$ISUPDATE"
		FROM (FROM %[2]s EXCEPT FROM %[3]s)`
	return fmt.Sprintf(side, "DELETE", before, after) + " UNION ALL " + fmt.Sprintf(side, "INSERT", after, before)
}

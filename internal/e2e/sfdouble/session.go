package sfdouble

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/landfall/landfall/internal/e2e/engine"
)

// session runs one request at a time.
type session struct {
	*Server
	token  string
	schema string
	alive  context.Context
	kill   context.CancelFunc

	busy       sync.Mutex
	conn       *engine.Conn
	parameters map[string]string
	temporary  map[engine.Name]*table
	tx         *transaction // nil outside one

	// These are the current request's.
	ctx   context.Context
	tag   string
	fault Fault
}

// query is a statement in the history.
type query struct {
	id, session, tag string
	root             string // the block that ran it
	started          time.Time
	bytes            int64
	elapsed          time.Duration
}

func (s *Server) newSession(schema string) *session {
	n := &session{Server: s, schema: schema, conn: must(s.engine.Connect()), parameters: map[string]string{}, temporary: map[engine.Name]*table{}}
	n.alive, n.kill = context.WithCancel(context.Background())
	n.set("TIMEZONE", "America/Los_Angeles")
	n.set("LOCK_TIMEOUT", "43200")
	s.data.Lock()
	defer s.data.Unlock()
	for name, value := range s.account.Parameters {
		n.set(name, value)
	}
	return n
}

func (n *session) set(name, value string) {
	n.parameters[name] = value
	if name == "TIMEZONE" {
		check(n.conn.Exec("SET TimeZone = " + engine.Literal(value)))
	}
}

func (n *session) end() {
	n.kill()
	n.busy.Lock()
	defer n.busy.Unlock()
	n.data.Lock()
	defer n.data.Unlock()
	n.finish("ROLLBACK")
	check(n.conn.Close())
}

func (n *session) serve(ctx context.Context, request Request, fault Fault) reply {
	n.busy.Lock()
	defer n.busy.Unlock()
	if fault.Hold != nil {
		select {
		case <-fault.Hold:
		case <-ctx.Done():
		}
	}
	n.ctx, n.tag, n.fault = ctx, request.Tag, fault
	var r result
	q := n.newQuery()
	failure := fault.Fail
	if failure == nil || fault.RunFirst {
		failure = cmp.Or(catch(func() { r = n.capRows(n.execute(q, request.SQL)) }), failure)
	}
	if failure != nil {
		return reply{Code: fmt.Sprintf("%06d", failure.Number), Message: failure.Message, Data: object{"sqlState": failure.State, "queryId": q.id}}
	}
	data := r.encode()
	data["queryId"] = q.id
	return reply{Success: true, Data: data}
}

func (n *session) newQuery() *query {
	n.data.Lock()
	defer n.data.Unlock()
	q := &query{id: fmt.Sprintf("01b00000-0000-0000-0000-%012d", len(n.history)), session: n.token, tag: n.tag, started: n.now()}
	n.history = append(n.history, q)
	return q
}

func (n *session) checkCancelled() {
	if n.ctx.Err() != nil {
		fail(604, "57014", "SQL execution canceled")
	}
}

func (n *session) execute(q *query, text string) result {
	n.checkCancelled()
	p := parse(text)
	if p.peek(0) == "DECLARE" || p.peek(0) == "BEGIN" && !slices.Contains([]string{"", ";", "TRANSACTION", "WORK"}, p.peek(1)) {
		return n.runBlock(q, p)
	}
	if statements := engine.Split(text); len(statements) != 1 {
		fail(8, "0A000", "Actual statement count %d did not match the desired statement count 1.", len(statements))
	}
	started := time.Now()
	n.data.Lock()
	defer n.data.Unlock()
	defer func() { q.elapsed = time.Since(started) }()
	var r result
	if failure := catch(func() { r = n.chain(q, p) }); failure != nil {
		n.survive()
		panic(failure)
	}
	return r
}

func (n *session) dispatch(q *query, p *parser) result {
	switch {
	case p.accept("PUT"):
		return n.put(p)
	case p.accept("GET"):
		return n.get(p)
	case p.accept("LIST"):
		return n.list(p)
	case p.accept("REMOVE"):
		return n.remove(p)
	case p.accept("COPY INTO"):
		return n.copyInto(q, p)
	case p.accept("DESCRIBE TABLE"):
		return n.find(p.name(n.schema)).describe(n.account)
	case p.accept("SHOW LOCKS"):
		return n.showLocks()
	case p.accept("SHOW"):
		return n.showTables(p)
	case p.accept("COMMENT ON TABLE"):
		return n.setComment(p)
	case p.accept("EXPLAIN USING JSON"):
		return n.explain(n.translate(p.text[p.tokens[p.at].Start:]))
	case p.accept("ALTER SESSION SET"):
		for name, value := range p.options("") {
			n.set(name, strings.Trim(value, "'"))
		}
		return status()
	}
	n.checkSettings(p)
	return n.runSQL(q, n.translate(n.withVirtualTables(p)))
}

func (n *session) translate(text string) *engine.Statement {
	return must(n.engine.Translate(text, Database, n.schema))
}

func (n *session) runSQL(q *query, st *engine.Statement) result {
	if st.Unplannable { // the service lets it pass while the outer table has one row
		fail(2031, "42601", "SQL compilation error: Unsupported subquery type cannot be evaluated")
	}
	for _, source := range st.Sources {
		q.bytes += n.find(source.Name).size(n.conn)
	}
	switch st.Kind {
	case "select":
		return selected(must(n.conn.Query(st.SQL)))
	case "insert", "update", "delete", "merge":
		return n.change(q, st)
	case "transaction":
		n.begin()
	case "commit", "rollback":
		n.finish(strings.ToUpper(st.Kind))
	default:
		n.finish("COMMIT") // as all DDL does
		n.define(st)
	}
	return status()
}

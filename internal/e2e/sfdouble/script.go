package sfdouble

import (
	"fmt"
	"strings"

	"github.com/landfall/landfall/internal/e2e/engine"
)

// step runs one statement of a Snowflake Scripting block. It returns a result to end the block.
type step func() *result

// block is the state of an anonymous block. Its variables hold SQL literals.
type block struct {
	*session
	id         string
	variables  map[string]string
	resultSets map[string]result
	handling   *Failure
}

// runBlock parses a whole block before it runs any of it.
func (n *session) runBlock(q *query, p *parser) result {
	b := &block{session: n, id: q.id, variables: map[string]string{"SQLROWCOUNT": "NULL", "SQLID": "NULL"}, resultSets: map[string]result{}}
	for declaring := p.accept("DECLARE"); declaring && p.peek(0) != "BEGIN"; p.until(";") {
		b.variables[p.identifier()] = "NULL"
	}
	p.expect("BEGIN")
	body, handler := b.parseSteps(p), step(nil)
	if p.accept("EXCEPTION WHEN OTHER THEN") {
		handler = b.parseSteps(p)
	}
	p.expect("END")
	if p.accept(";"); !p.done() {
		refuse("unexpected '%s'", p.peek(0))
	}

	var answer *result
	if b.handling = catch(func() { answer = body() }); b.handling != nil {
		if handler == nil || n.ctx.Err() != nil {
			panic(b.handling)
		}
		b.variables["SQLCODE"] = fmt.Sprint(b.handling.Number)
		answer = handler()
	}
	if answer == nil {
		return status()
	}
	return *answer
}

func (b *block) parseSteps(p *parser) step {
	var steps []step
	for p.peek(0) != "END" && p.peek(0) != "EXCEPTION" {
		steps = append(steps, b.parseStep(p))
	}
	return func() *result {
		for _, run := range steps {
			if answer := run(); answer != nil {
				return answer
			}
		}
		return nil
	}
}

func (b *block) parseStep(p *parser) step {
	switch {
	case p.accept("IF"):
		condition := p.group()
		p.expect("THEN")
		then := b.parseSteps(p)
		p.expect("END IF ;")
		return func() *result {
			if b.evaluate(condition) == "true" {
				return then()
			}
			return nil
		}
	case p.accept("RAISE ;"):
		return func() *result { panic(b.handling) }
	case p.accept("RETURN TABLE ("):
		name := p.identifier()
		p.expect(") ;")
		return func() *result { return new(b.resultSets[name]) }
	case p.accept("RETURN"):
		expression := p.until(";")
		return func() *result {
			r := texts("anonymous block")
			r.add(b.evaluate(expression))
			return &r
		}
	case p.accept("LET"):
		name := p.identifier()
		p.expect("RESULTSET :=")
		text := p.group()
		p.expect(";")
		return effect(func() { b.resultSets[name] = b.child(text) })
	case p.peek(1) == ":=":
		return b.parseAssignment(p)
	case p.peek(0) == "SELECT":
		return b.parseSelectInto(p)
	}
	text := p.until(";")
	return effect(func() { b.child(text) })
}

func effect(do func()) step {
	return func() *result {
		do()
		return nil
	}
}

func (b *block) parseAssignment(p *parser) step {
	name := p.identifier()
	p.expect(":=")
	from := p.identifier()
	p.expect(";")
	if b.variables[name] == "" || b.variables[from] == "" {
		refuse("the double assigns only one declared variable to another, not %s to %s", from, name)
	}
	return effect(func() { b.variables[name] = b.variables[from] })
}

// parseSelectInto takes a query for one value.
func (b *block) parseSelectInto(p *parser) step {
	selected := p.until("INTO")
	p.expect(":")
	name := p.identifier()
	rest := p.until(";")
	if b.variables[name] == "" {
		refuse("invalid identifier '%s'", name)
	}
	return effect(func() {
		value := b.child(selected + rest).rows[0][0]
		b.variables[name] = "NULL"
		if value != nil {
			b.variables[name] = engine.Literal(*value)
		}
	})
}

func (b *block) child(text string) result {
	q := b.newQuery()
	b.data.Lock()
	q.root = b.id
	b.data.Unlock()
	r := b.execute(q, text)
	b.variables["SQLID"], b.variables["SQLROWCOUNT"] = engine.Literal(q.id), "NULL"
	if r.affected != nil {
		b.variables["SQLROWCOUNT"] = fmt.Sprint(*r.affected)
	}
	return r
}

// evaluate gives an expression to DuckDB as it is, with the variables filled in.
func (b *block) evaluate(expression string) string {
	var words []string
	for _, token := range engine.Tokens(expression) {
		if value := b.variables[strings.ToUpper(token.Text)]; value != "" {
			token.Text = value
		}
		words = append(words, token.Text)
	}
	sql := "SELECT " + strings.ReplaceAll(strings.Join(words, " "), "| |", "||")
	return fmt.Sprint(must(b.conn.Query(sql)).Rows[0][0])
}

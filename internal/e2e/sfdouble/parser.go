package sfdouble

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/landfall/landfall/internal/e2e/engine"
)

// parser reads the statements that sqlglot leaves to the double.
type parser struct {
	text   string
	tokens []engine.Token
	at     int
}

func parse(text string) *parser { return &parser{text: text, tokens: engine.Tokens(text)} }

func (p *parser) done() bool { return p.at >= len(p.tokens) }

// peek returns a token ahead in upper case, or nothing at the end.
func (p *parser) peek(ahead int) string {
	if p.at+ahead >= len(p.tokens) {
		return ""
	}
	return strings.ToUpper(p.tokens[p.at+ahead].Text)
}

func (p *parser) next() string {
	if p.done() {
		refuse("unexpected '<EOF>'")
	}
	p.at++
	return p.tokens[p.at-1].Text
}

// accept takes the words, which are separated by spaces, if they come next.
func (p *parser) accept(phrase string) bool {
	words := strings.Fields(phrase)
	for i, word := range words {
		if p.peek(i) != word {
			return false
		}
	}
	p.at += len(words)
	return true
}

func (p *parser) expect(phrase string) {
	if !p.accept(phrase) {
		refuse("expected %s, found '%s'", phrase, p.peek(0))
	}
}

// until returns the text before a word outside parentheses, and takes the word too.
func (p *parser) until(word string) string {
	first := p.at
	for depth := 0; depth > 0 || p.peek(0) != word; {
		depth += map[string]int{"(": 1, ")": -1}[p.next()]
	}
	p.at++
	return p.text[p.tokens[first].Start:p.tokens[p.at-1].Start]
}

// group returns the text inside parentheses.
func (p *parser) group() string {
	p.expect("(")
	return p.until(")")
}

func (p *parser) identifier() string {
	text := p.next()
	if inner, quoted := strings.CutPrefix(text, `"`); quoted {
		return strings.ReplaceAll(strings.TrimSuffix(inner, `"`), `""`, `"`)
	}
	return strings.ToUpper(text)
}

func (p *parser) name(schema string) engine.Name {
	parts := []string{Database, schema, p.identifier()}
	for p.accept(".") {
		parts = append(parts, p.identifier())
	}
	if len(parts) == 4 {
		parts[1] = Database
	}
	parts = parts[len(parts)-3:]
	return engine.Name{Catalog: parts[0], Schema: parts[1], Table: parts[2]}
}

var escapePattern = regexp.MustCompile(`(?s)\\x[0-9a-fA-F]{2}|\\.|''`)

// unquote reads a string literal, in which a backslash is an escape.
func unquote(literal string) string {
	if len(literal) < 2 || literal[0] != '\'' {
		refuse("expected a string, found %s", literal)
	}
	return escapePattern.ReplaceAllStringFunc(literal[1:len(literal)-1], func(escape string) string {
		if decoded, err := strconv.Unquote(`"` + escape + `"`); err == nil && escape != "''" {
			return decoded
		}
		return escape[1:]
	})
}

// options holds each value as it was written, without any parentheses.
type options map[string]string

// options reads the rest as NAME = value pairs, and refuses a name that is not listed.
func (p *parser) options(known string) options {
	found := options{}
	for !p.done() {
		name := p.identifier()
		if known != "" && !strings.Contains(" "+known+" ", " "+name+" ") {
			refuse("invalid parameter '%s'", name)
		}
		p.expect("=")
		if p.peek(0) == "(" {
			found[name] = p.group()
		} else {
			found[name] = p.next()
		}
		p.accept(",")
	}
	return found
}

func (o options) flag(name string, otherwise bool) bool {
	if value, set := o[name]; set {
		return strings.EqualFold(value, "true")
	}
	return otherwise
}

func (o options) is(name, word string) bool { return strings.EqualFold(o[name], word) }

// texts reads one string or a list of them.
func (o options) texts(name string, otherwise ...string) (texts []string) {
	value, set := o[name]
	if !set {
		return otherwise
	}
	for p := parse(value); !p.done(); p.accept(",") {
		texts = append(texts, unquote(p.next()))
	}
	return texts
}

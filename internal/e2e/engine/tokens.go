package engine

import (
	"regexp"
	"strings"
)

var tokenPattern = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/|\$\$.*?\$\$|'(?:[^'\\]|\\.|'')*'|"(?:[^"]|"")*"|` + "`[^`]*`" + `|[\w$]+|->>|=>|:=|<>|!=|\S`)

// Token is a word, a quoted name or string, or a mark.
type Token struct {
	Text       string
	Start, End int
}

// Tokens splits SQL, and leaves its comments out.
func Tokens(sql string) []Token {
	var tokens []Token
	for _, at := range tokenPattern.FindAllStringIndex(sql, -1) {
		if text := sql[at[0]:at[1]]; !strings.HasPrefix(text, "--") && !strings.HasPrefix(text, "/*") {
			tokens = append(tokens, Token{Text: text, Start: at[0], End: at[1]})
		}
	}
	return tokens
}

// Split returns the text between a script's semicolons.
func Split(script string) []string {
	var statements []string
	start, end := -1, 0
	for _, token := range append(Tokens(script), Token{Text: ";"}) {
		switch {
		case token.Text != ";" && start < 0:
			start, end = token.Start, token.End
		case token.Text != ";":
			end = token.End
		case start >= 0:
			statements, start = append(statements, script[start:end]), -1
		}
	}
	return statements
}

package sqltext

import "strings"

// The helpers here treat an empty string as a part that is left out.

// Lines joins parts, one to a line.
func Lines(parts ...string) string { return Join(parts, "\n") }

// And joins conditions.
func And(conditions ...string) string { return Join(conditions, " AND ") }

// List joins items with commas.
func List(items ...string) string { return Join(items, ", ") }

// Join puts a separator between the parts that are not empty.
func Join(parts []string, separator string) string {
	var present []string
	for _, part := range parts {
		if part != "" {
			present = append(present, part)
		}
	}
	return strings.Join(present, separator)
}

// Clause puts a keyword before a body, unless the body is empty.
func Clause(keyword, body string) string { return When(body != "", keyword+" "+body) }

// When returns text if the condition holds, and otherwise nothing.
func When(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// Indent is safe because no name holds a line break, nor any literal passed to it.
func Indent(sql string) string { return When(sql != "", "  "+strings.ReplaceAll(sql, "\n", "\n  ")) }

// Nested puts a query in parentheses.
func Nested(sql string) string { return "(\n" + Indent(sql) + "\n)" }

// Subquery puts a query in parentheses, under an alias.
func Subquery(sql, alias string) string { return Nested(sql) + " AS " + alias }

// Each spells every item.
func Each[T any](items []T, spell func(T) string) []string {
	spelled := make([]string, len(items))
	for i, item := range items {
		spelled[i] = spell(item)
	}
	return spelled
}

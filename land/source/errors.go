package source

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// lineError is a fatal error and the line on which its record starts.
type lineError struct {
	line int64
	err  error
}

func atLine(line int64, err error) error {
	if err == io.ErrUnexpectedEOF {
		err = fmt.Errorf("the file is cut short: %w", err)
	}
	return &lineError{line: line, err: err}
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }
func (e *lineError) Unwrap() error { return e.err }

// fatal names the file in an error that ends the reading.
func fatal(name string, err error) error {
	// A reader may fail with another source's bad row, which nobody can skip here.
	if _, ok := errors.AsType[*typemap.RowError](err); ok {
		err = errors.New(err.Error())
	}
	if name == "" {
		return err
	}
	if _, ok := err.(*lineError); ok {
		return fmt.Errorf("%s, %w", name, err)
	}
	return fmt.Errorf("%s: %w", name, err)
}

func yieldFatal(yield func(typemap.Row, error) bool, name string, err error) {
	if err != nil {
		yield(nil, fatal(name, err))
	}
}

// malformed takes an error that quotes no value.
func malformed(column string, err error) *typemap.RowError {
	return &typemap.RowError{Column: column, Code: typemap.CodeMalformed, Err: rules.Harmless{Err: err}}
}

func unplacedField(name string) *typemap.RowError {
	return malformed(shorten(name), errors.New("this field is new, and the contract does not let the table gain columns"))
}

func badValue(column, text string, err error) *typemap.RowError {
	if !utf8.ValidString(text) {
		err = fmt.Errorf("%w: save the file as UTF-8, or set Options.Encoding", err)
	}
	return &typemap.RowError{Column: column, Code: typemap.CodeValue, Err: err}
}

// inRecord gives a bad row, which may be nil, its text.
func inRecord(bad *typemap.RowError, record string) *typemap.RowError {
	if bad != nil {
		bad.Source = record
	}
	return bad
}

// shorten keeps a huge name from making a huge message.
func shorten(text string) string {
	const limit = 255
	if len(text) > limit {
		return text[:limit] + "..."
	}
	return text
}

func quote(text string) string { return strconv.Quote(shorten(text)) }

// unlessBad gives a bad row the values that could be read, among which may be its key.
func unlessBad(row typemap.Row, bad *typemap.RowError) (typemap.Row, *typemap.RowError) {
	if bad == nil {
		return row, nil
	}
	bad.Values = row
	return nil, bad
}

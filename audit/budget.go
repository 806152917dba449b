package audit

import "fmt"

// Budget caps the bytes that a load's statements may scan, as the warehouse
// estimates them before each runs. Zero is no cap.
type Budget struct {
	StatementBytes int64
	// LoadBytes caps their sum over one call, with its retries and checkpoints.
	LoadBytes int64
}

// BudgetError reports a statement that was not run for its cost. Its load has not committed.
type BudgetError struct {
	Step string
	// Bytes is the estimate: of the statement, or if WholeLoad of the load up to and with it.
	Bytes, Limit int64
	WholeLoad    bool
	// Err is the warehouse's refusal, if its own cap stopped the statement. Bytes is then zero.
	Err error
}

func (e *BudgetError) Error() string {
	switch {
	case e.Err != nil:
		return fmt.Sprintf("the %s statement is over the warehouse's cap of %d bytes: %v", e.Step, e.Limit, e.Err)
	case e.WholeLoad:
		return fmt.Sprintf("with the %s statement the load would scan about %d bytes, over its budget of %d", e.Step, e.Bytes, e.Limit)
	}
	return fmt.Sprintf("the %s statement would scan about %d bytes, over its budget of %d", e.Step, e.Bytes, e.Limit)
}

func (e *BudgetError) Unwrap() error { return e.Err }

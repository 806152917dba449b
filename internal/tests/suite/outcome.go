package suite

import (
	"errors"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

// counts are expected counts. Read is left out, as it must be the sum of the others.
type counts = merge.Counts

// outcome is how a call ended. Each check stops the test if it does not hold.
type outcome struct {
	land.Result
	err error
	e   env
	// checkpointed is what a load that failed is expected to have committed.
	checkpointed counts
}

func (e env) outcome(result land.Result, err error) outcome {
	return outcome{Result: result, err: err, e: e}
}

func (o outcome) committed(want counts) outcome {
	o.e.Helper()
	return o.succeeded(audit.Committed, want)
}

func (o outcome) replayed(want counts) outcome {
	o.e.Helper()
	return o.succeeded(audit.Replayed, want)
}

func (o outcome) succeeded(as audit.Outcome, want counts) outcome {
	o.e.Helper()
	o.e.must(o.err)
	want.Read = want.Inserted + want.Updated + want.Deleted + want.Duplicate + want.Stale + want.Rejected
	expect(o.e, "outcome", o.Outcome, as)
	expect(o.e, "counts", o.Counts, want)
	return o
}

func (o outcome) staged(rows int64) outcome {
	o.e.Helper()
	o.e.must(o.err)
	expect(o.e, "outcome", o.Outcome, audit.Staged)
	expect(o.e, "counts", o.Counts, counts{Read: rows})
	return o
}

// failed checks that the load failed for good, with an error that matches the causes.
func (o outcome) failed(causes ...error) outcome {
	o.e.Helper()
	return o.erred(audit.Failed, causes...)
}

func (o outcome) after(checkpointed counts) outcome {
	o.checkpointed = checkpointed
	return o
}

func (o outcome) unknown() outcome {
	o.e.Helper()
	return o.erred(audit.Unknown, land.ErrOutcomeUnknown)
}

func (o outcome) erred(as audit.Outcome, causes ...error) outcome {
	o.e.Helper()
	expect(o.e, "load ID of the error", causeOf[*land.Error](o).LoadID, o.LoadID)
	for _, cause := range causes {
		if !errors.Is(o.err, cause) {
			o.e.Fatalf("got error %q, want one that matches %q", o.err, cause)
		}
	}
	expect(o.e, "outcome after "+o.err.Error(), o.Outcome, as)
	want := o.checkpointed
	want.Read = o.Read
	expect(o.e, "counts", o.Counts, want)
	return o
}

func causeOf[E error](o outcome) E {
	o.e.Helper()
	cause, ok := errors.AsType[E](o.err)
	if !ok {
		o.e.Fatalf("got outcome %q with error %v, want a %T", o.Outcome, o.err, cause)
	}
	return cause
}

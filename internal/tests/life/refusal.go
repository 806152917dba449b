package life

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// refusal is a kind of error that the docs name.
type refusal string

const (
	conflict        refusal = "ErrConflict"
	targetLost      refusal = "ErrTargetLost"
	notFound        refusal = "ErrNotFound"
	noFiles         refusal = "fs.ErrNotExist"
	tooManyRejects  refusal = "ErrTooManyRejects"
	emptyBatch      refusal = "ErrEmpty"
	unordered       refusal = "ErrUnordered"
	preflight       refusal = "ErrPreflight"
	otherDefinition refusal = "DefinitionError"
	otherSchema     refusal = "SchemaError"
	failedCheck     refusal = "CheckError"
	otherSet        refusal = "TableSetError"
	stagedTwice     refusal = "staged more than once"
	restartsLog     refusal = "could bring back the rows that it removes"
	sourceFailed    refusal = "the source's own error"
	// alreadyLoaded is no error: the call must be a replay.
	alreadyLoaded refusal = "a replay"
	// anyError stands for a refusal whose error the docs do not name.
	anyError refusal = "any error"
)

func (r refusal) matches(err error) bool {
	switch r {
	case otherDefinition:
		return is[*land.DefinitionError](err)
	case otherSchema:
		return is[*typemap.SchemaError](err)
	case otherSet:
		return is[*land.TableSetError](err)
	case failedCheck:
		return is[*land.CheckError](err)
	case noFiles: // they may go while they are being loaded
		return errors.Is(err, fs.ErrNotExist) || errors.Is(err, stage.ErrCorrupt)
	case stagedTwice, restartsLog:
		return strings.Contains(err.Error(), string(r))
	case sourceFailed:
		return errors.Is(err, errSource) || errors.Is(err, context.Canceled)
	case anyError:
		return true
	}
	return errors.Is(err, map[refusal]error{
		conflict: land.ErrConflict, targetLost: land.ErrTargetLost, notFound: land.ErrNotFound,
		tooManyRejects: land.ErrTooManyRejects, unordered: land.ErrUnordered, preflight: land.ErrPreflight, emptyBatch: merge.ErrEmpty,
	}[r])
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// verdict is what the docs say of a call in one state of the table.
type verdict struct {
	// required are reasons why it must not commit, and allowed are those for which it may be refused.
	required, allowed []refusal
}

func (v *verdict) must(when bool, r refusal) {
	if when {
		v.required = append(v.required, r)
	}
	v.may(when, r)
}

func (v *verdict) may(when bool, r refusal) {
	if when {
		v.allowed = append(v.allowed, r)
	}
}

func (v *verdict) allows(err error) bool {
	return slices.ContainsFunc(v.allowed, func(r refusal) bool { return r.matches(err) })
}

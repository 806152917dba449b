// Package clock finds the time and the load IDs that go with a warehouse.
package clock

import (
	"time"

	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// Of returns the warehouse's own clock, or else the system's.
func Of(warehouse interface{ Dialect() typemap.Dialect }) driver.Clock {
	if own, ok := warehouse.(driver.Clock); ok {
		return own
	}
	return system{}
}

type system struct{}

func (system) Now() time.Time { return time.Now() }

func (system) NewLoadID() string { return stage.NewID(time.Now()) }

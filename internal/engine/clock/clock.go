// Package clock finds the time and the load IDs that go with a warehouse.
package clock

import (
	"strconv"
	"strings"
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

// NewAttempt returns an ID that sorts after those of earlier attempts. A test's clock may stand still, so there the
// system's microseconds take the place of most of the random digits.
func NewAttempt(c driver.Clock, now time.Time) string {
	id := stage.NewID(now)
	if _, runs := c.(system); runs {
		return id
	}
	micros := strconv.FormatInt(time.Now().UnixMicro(), 36)
	stamp, random, _ := strings.Cut(id, "_")
	const digits = 8 // which come round in a month
	return stamp + "_" + micros[len(micros)-digits:] + random[digits:]
}

type system struct{}

func (system) Now() time.Time { return time.Now() }

func (system) NewLoadID() string { return stage.NewID(time.Now()) }

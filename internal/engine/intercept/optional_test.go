package intercept

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// ability is an optional interface: the call that a hook sees, and a way to make it if the session has the interface.
type ability struct {
	op  Op
	use func(context.Context, driver.Session) (has bool)
}

func abilityOf[I any](op Op, call func(context.Context, I)) ability {
	return ability{op, func(ctx context.Context, s driver.Session) bool {
		found, has := driver.As[I](s)
		if has {
			call(ctx, found)
		}
		return has
	}}
}

// abilities are named as in package driver.
func abilities() map[string]ability {
	return map[string]ability{
		"Estimator":    abilityOf(Estimate, func(ctx context.Context, s driver.Estimator) { _, _ = s.Estimate(ctx, merge.Statement{}) }),
		"ScriptRunner": abilityOf(Exec, func(ctx context.Context, s driver.ScriptRunner) { _ = s.ExecScript(ctx, nil) }),
		"CostHistory":  abilityOf(Costs, func(ctx context.Context, s driver.CostHistory) { _, _ = s.Costs(ctx, nil, time.Time{}) }),
		"Finder":       abilityOf(Missing, func(ctx context.Context, s driver.Finder) { _, _ = s.Missing(ctx, merge.Name{}) }),
		"FieldAdder":   abilityOf(AddFields, func(ctx context.Context, s driver.FieldAdder) { _ = s.AddFields(ctx, merge.Name{}, nil) }),
		"Settler":      abilityOf(Settle, func(ctx context.Context, s driver.Settler) { s.Settle(ctx) }),
	}
}

// plain has no optional interface.
type plain struct{ driver.Session }

// able has them all, and notes which are used.
type able struct {
	driver.Session
	used []string
}

func (a *able) note(name string) error {
	a.used = append(a.used, name)
	return nil
}

func (a *able) Estimate(context.Context, merge.Statement) (int64, error) {
	return 0, a.note("Estimator")
}

func (a *able) ExecScript(context.Context, []merge.Statement) error { return a.note("ScriptRunner") }

func (a *able) Costs(context.Context, []string, time.Time) (map[string]audit.Cost, error) {
	return nil, a.note("CostHistory")
}

func (a *able) Missing(context.Context, merge.Name) (bool, error) { return false, a.note("Finder") }

func (a *able) AddFields(context.Context, merge.Name, typemap.Schema) error {
	return a.note("FieldAdder")
}

func (a *able) Settle(context.Context) { _ = a.note("Settler") }

// embedding is the least wrapper that a user can write.
type embedding struct{ driver.Session }

func (e embedding) Unwrap() driver.Session { return e.Session }

func TestAWrapperHasJustTheOptionalInterfacesOfItsSession(t *testing.T) {
	wrap := func(inner driver.Session, hook Hook) driver.Session {
		return embedding{&session{inner: embedding{inner}, hook: hook}}
	}
	for name, ability := range abilities() {
		t.Run(name, func(t *testing.T) {
			var trace Trace
			inner := new(able)
			ability.use(t.Context(), wrap(inner, trace.Record))
			if calls := trace.Calls(Any); len(calls) != 1 || calls[0].Op != ability.op || !slices.Equal(inner.used, []string{name}) {
				t.Errorf("the hook saw %v and the session %v, want one call each", calls, inner.used)
			}

			inner = new(able)
			ability.use(t.Context(), wrap(inner, Fail(errors.New("refused"))))
			if inner.used != nil {
				t.Error("a call that the hook refused reached the session")
			}

			if ability.use(t.Context(), wrap(plain{}, trace.Record)) {
				t.Error("the wrapper has it, though its session does not")
			}
		})
	}
}

// sources returns the text of the Go files under a folder of the repository, but for tests.
func sources(t *testing.T, folder string) map[string]string {
	texts := map[string]string{}
	err := filepath.WalkDir(filepath.Join("../../..", folder), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := os.ReadFile(path)
		texts[path] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

func TestEveryOptionalInterfaceIsForwarded(t *testing.T) {
	var declared []string
	for _, text := range sources(t, "land/driver") {
		for _, found := range regexp.MustCompile(`(?m)^type (\w+) interface`).FindAllStringSubmatch(text, -1) {
			declared = append(declared, found[1])
		}
	}
	known := append(slices.Collect(maps.Keys(abilities())), "Session", "Wrapper", "Clock")
	slices.Sort(declared)
	slices.Sort(known)
	if !slices.Equal(declared, known) {
		t.Errorf("package driver has the interfaces %v, and this test knows %v: forward a new one in optional.go, and add it to abilities", declared, known)
	}
}

func TestNoTypeAssertionMissesAWrappedSession(t *testing.T) {
	for _, folder := range []string{"land", "internal", "examples"} {
		for path, text := range sources(t, folder) {
			for name := range abilities() {
				if strings.Contains(text, ".(driver."+name+")") {
					t.Errorf("%s asserts driver.%s, which a wrapper can hide: use driver.As", path, name)
				}
			}
		}
	}
}

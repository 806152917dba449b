package faulttest

import (
	"context"
	"fmt"
	"io"
	"maps"
	"strings"
	"syscall"
	"testing"

	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// endless repeats one byte.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func reading(format source.Format, start string, filler byte) func() error {
	return func() error {
		text := io.MultiReader(strings.NewReader(start), endless(filler))
		for _, err := range source.Read(text, must(typemap.ParseSchema("a:json")), &source.Options{Format: format}) {
			return err
		}
		return nil
	}
}

func errorOf[T any](_ T, err error) error { return err }

func oversize() map[string]func() error {
	return map[string]func() error{
		"CSV line":     reading(source.CSV, "a\n", 'x'),
		"CSV quote":    reading(source.CSV, "a\n\"", 'x'),
		"JSON line":    reading(source.JSON, `{"a":"`, 'x'),
		"JSON array":   reading(source.JSON, `[{"a":"`, 'x'),
		"JSON nesting": reading(source.JSON, `[{"a":`, '['),
		"JSON value":   func() error { return errorOf(typemap.Type{Kind: typemap.JSON}.Parse(strings.Repeat("[", 1<<20))) },
		"exponent":     func() error { return errorOf(must(typemap.ParseType("decimal(38,2)")).Parse("1e999999999")) },
		"digits": func() error {
			return errorOf(must(typemap.ParseType("decimal(38,2)")).Parse(strings.Repeat("9", 1<<24)))
		},
		"token": func() error { return errorOf(watermark.Token(strings.Repeat("x", 1<<20)).MarshalText()) },
		"manifest": func() error {
			store := new(stage.Memory)
			must(0, store.Put(context.Background(), "t/load_id=a/b/manifest.json", make([]byte, 65<<20)))
			return errorOf(stage.Find(context.Background(), store, "t", "a"))
		},
	}
}

func refuseOversize(name string) {
	must(0, syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: 1 << 30, Max: 1 << 30}))
	if err := oversize()[name](); err != nil {
		fmt.Print("refused: ", err)
	}
}

func TestOversizeInputIsRefusedWithinAGibibyte(t *testing.T) {
	for name := range maps.Keys(oversize()) {
		output, err := child(t, "oversize", name).Output()
		if err != nil || !strings.HasPrefix(string(output), "refused") || len(output) > 500 {
			t.Errorf("%s: %v, %.500s", name, err, output)
		}
	}
}

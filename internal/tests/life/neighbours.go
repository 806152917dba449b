package life

import (
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// neighbour is somebody else's table, whose name is like one of ours. No step may change it.
type neighbour struct {
	name merge.Name
	// content spells its columns and rows as they were made.
	content string
	// named is true if a write has named it since it was last compared. Nothing else can change it.
	named bool
}

// unusedSuffixes are those that Landfall gives the tables of other kinds.
func (k kind) unusedSuffixes() (suffixes []string) {
	if !k.children {
		suffixes = append(suffixes, itemsSuffix)
	}
	if k.mode != upsertMode && k.mode != historyMode {
		suffixes = append(suffixes, "__tombstones")
	}
	return suffixes
}

// addNeighbours makes some that every life has, and those with the given suffixes.
func (b *bench) addNeighbours(suffixes ...string) {
	// It has the columns that a statement for one of our tables would name, so that such a statement works.
	var foreign table
	for _, column := range []string{"id", "code", "v", "seq", "_position"} {
		foreign.schema = append(foreign.schema, typemap.Column{Name: column, Type: typemap.Type{Kind: typemap.Int64}})
	}
	for _, id := range []int64{1, 2, 9999} {
		foreign.rows = append(foreign.rows, slices.Repeat(typemap.Row{typemap.Int64Value(id)}, len(foreign.schema)))
	}
	for _, suffix := range append([]string{"__notes", "__tombstones_2", "__rejects_old", "_x"}, suffixes...) {
		n := &neighbour{name: b.beside(suffix)}
		b.recreate(n.name, foreign)
		n.content = b.readTable(n.name).String()
		b.neighbours = append(b.neighbours, n)
	}
}

// noteNeighbours is shown each request of the library.
func (b *bench) noteNeighbours(request *intercept.Call) {
	if !slices.Contains([]intercept.Op{intercept.Exec, intercept.Commit, intercept.AddFields, intercept.Load}, request.Op) {
		return
	}
	text := strings.ToLower(fmt.Sprint(request.Statements, request.Table, request.Staging.Name))
	for _, n := range b.neighbours {
		n.named = n.named || strings.Contains(text, strings.ToLower(n.name.Table))
	}
}

func (b *bench) compareNeighbours() {
	for _, n := range b.neighbours {
		if !n.named {
			continue
		}
		n.named = false
		if content := b.readTable(n.name).String(); content != n.content {
			b.failf("%s is somebody else's table, and has changed from\n%s\nto\n%s", n.name, n.content, content)
		}
	}
}

// removeNeighbours first compares them all, whether or not a write has named them.
func (b *bench) removeNeighbours() {
	for _, n := range b.neighbours {
		n.named = true
	}
	b.compareNeighbours()
	for _, n := range b.neighbours {
		b.drop(n.name)
	}
}

// String spells the columns, and the rows in the order of their text.
func (t table) String() string {
	var lines []string
	for _, values := range t.rows {
		lines = append(lines, fmt.Sprint(values))
	}
	slices.Sort(lines)
	return fmt.Sprint(t.schema, lines)
}

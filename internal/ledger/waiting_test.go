package ledger

import (
	"slices"
	"testing"

	"github.com/landfall/landfall/internal/ledger/ledgersql"
)

func TestAWaitingFieldOfFormat2MayHaveBeenAnEmptyList(t *testing.T) {
	for format, want := range map[int64][]string{2: {"kids"}, 3: nil} {
		head, err := DecodeHead(ledgersql.Head{Format: format, State: "{}", Record: `{"hashes":[{"columns":["day"]}],"waiting":["kids"]}`})
		if err != nil {
			t.Fatal(err)
		}
		rule := head.hashesCoveringWaiting(Shape{Columns: []string{"day", "kids"}})[0]
		if !slices.Equal(rule.Columns, []string{"day", "kids"}) || !slices.Equal(rule.EmptyAsNull, want) {
			t.Errorf("format %d gave %+v", format, rule)
		}
	}
}

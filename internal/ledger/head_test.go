package ledger

import (
	"reflect"
	"strings"
	"testing"

	"github.com/landfall/landfall/internal/ledger/ledgersql"
)

func TestAHeadOfFormat1IsWrittenInTheNewestFormat(t *testing.T) {
	head, err := DecodeHead(ledgersql.Head{Format: 1, State: `{"loads":1,"tombstones":true}`})
	if err != nil {
		t.Fatal(err)
	}
	want := ledgersql.Head{Format: 2, Seq: 1, State: `{"loads":1,"tombstones":true}`}
	if got := head.Next().Encode(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// A release drops the members that it does not know, so only a higher format keeps it from damaging a head.
func TestANewMemberOfTheHeadNeedsANewFormat(t *testing.T) {
	membersByFormat := map[int]string{
		2: "loads tombstones rejects identity unmanaged floor barrier seed verified overwritten before_checkpoints key_trend " +
			"definition cursor cursor_changed_at recorded_floor marks feeds hashes tombstone_suffix children members rules " +
			"inferred waiting superseded renamed restored_at removed_at leads leftover_seq moved_to",
	}
	var members []string
	for _, part := range []reflect.Type{reflect.TypeFor[State](), reflect.TypeFor[Record]()} {
		for field := range part.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			members = append(members, name)
		}
	}
	if got := strings.Join(members, " "); got != membersByFormat[ledgersql.Format] {
		t.Errorf("these are not the members of format %d; raise ledgersql.Format, and list them here: %s", ledgersql.Format, got)
	}
}

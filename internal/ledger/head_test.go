package ledger

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/landfall/landfall/internal/ledger/ledgersql"
)

func TestAHeadOfFormat1IsWrittenInTheNewestFormat(t *testing.T) {
	head, err := DecodeHead(ledgersql.Head{Format: 1, State: `{"loads":1,"tombstones":true}`})
	if err != nil {
		t.Fatal(err)
	}
	want := ledgersql.Head{Format: ledgersql.Format, Seq: 1, State: `{"loads":1,"tombstones":true}`}
	if got := head.Next().Encode(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// A release drops the members that it does not know, so only a higher format keeps it from damaging a head.
func TestANewMemberOfTheHeadNeedsANewFormat(t *testing.T) {
	addedByFormat := map[int]string{
		2: "loads tombstones rejects identity unmanaged floor barrier seed verified overwritten before_checkpoints key_trend " +
			"definition cursor cursor_changed_at recorded_floor marks feeds hashes tombstone_suffix children members rules " +
			"inferred waiting superseded renamed restored_at removed_at leads leftover_seq moved_to",
		3: "witness was_synced position_unknown masks drafts former_children owner former_places former_keys former_names former_rules erased expired_deletes " +
			"missing set_back empty_syncs",
	}
	var listed []string
	for format := range ledgersql.Format {
		listed = append(listed, strings.Fields(addedByFormat[format+1])...)
	}
	var members []string
	for _, part := range []reflect.Type{reflect.TypeFor[State](), reflect.TypeFor[Record]()} {
		for field := range part.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			members = append(members, name)
		}
	}
	slices.Sort(members)
	slices.Sort(listed)
	if !slices.Equal(members, listed) {
		t.Errorf("list each new member under a format that no release has written: the head has %s", members)
	}
}

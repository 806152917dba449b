package ledger

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func withFeeds(count int, mark watermark.Mark) Head {
	head := Head{Record: Record{Feeds: map[string]Feed{}}}
	for i := range count {
		name := fmt.Sprintf("tenant-%012d", i)
		head.Feeds[name] = Feed{
			Mark: mark, Cursor: &tabledef.Column{Name: "updated_at", Type: "TIMESTAMP"},
			Standing: Standing{Scope: tabledef.Scope{"tenant_id": {name}}, Loads: 100_000, LoadedAt: 100_000_000},
		}
	}
	return head
}

func TestFeedsUpToTheLimitKeepTheirProgress(t *testing.T) {
	mark := watermark.Time(time.Date(2026, 3, 1, 0, 0, 0, 123456000, time.UTC))
	head := withFeeds(maxFeeds-1, mark).For("last")
	next, err := View{Head: head}.Follow(Load{Kind: merge.KindLoad, From: head.Origin(), Move: Move{Reached: watermark.Int(7)}})
	if err == nil {
		err = next.CheckSize()
	}
	if err == nil {
		head, err = DecodeHead(next.Encode())
	}
	if err != nil || !head.Mark.IsZero() || head.For("last").Mark != watermark.Int(7) || head.For("tenant-000000000005").Mark != mark {
		t.Fatalf("the marks are %q and %q: %v", head.Mark, head.For("last").Mark, err)
	}
	if _, err := head.For("one more").Admit(Shape{}); err == nil || !strings.Contains(err.Error(), "at most 2000 feeds") {
		t.Errorf("a feed past the limit gave %v", err)
	}
	if _, err := head.For("last").WithoutFeed().For("one more").Admit(Shape{}); err != nil {
		t.Errorf("a reset made no room: %v", err)
	}
}

func TestAHeadTooLargeForAStatementIsRefused(t *testing.T) {
	if err := withFeeds(10, watermark.Token(strings.Repeat("x", 60<<10))).CheckSize(); err == nil {
		t.Error("600 KiB of tokens passed")
	}
}

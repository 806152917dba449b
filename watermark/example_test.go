package watermark_test

import (
	"fmt"
	"time"

	"github.com/landfall/landfall/watermark"
)

// A read starts a lookback before the stored watermark.
func ExampleCursor_Since() {
	cursor := watermark.Cursor{Column: "updated_at", Lookback: 5 * time.Minute}
	stored := watermark.Time(time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC))
	fmt.Println(cursor.Since(stored))
	fmt.Println(cursor.Since(watermark.Mark{}).IsZero())
	// Output:
	// time:2026-03-02T11:55:00Z
	// true
}

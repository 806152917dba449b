package land_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

type subscriber struct{ Email string }

// subscribersAfter gives each row's key as its position, and then some error unless that is nil.
func subscribersAfter(asked *[]string, last error, emails ...string) land.Extract[subscriber] {
	return func(_ context.Context, after watermark.Mark) iter.Seq2[subscriber, error] {
		*asked = append(*asked, after.Token())
		return func(yield func(subscriber, error) bool) {
			for _, email := range emails {
				if !yield(subscriber{email}, nil) || !yield(subscriber{}, watermark.Reached{Mark: watermark.Token(email)}) {
					return
				}
			}
			if last != nil {
				yield(subscriber{}, last)
			}
		}
	}
}

func TestASeedGoesOnFromAHashedKeyThatItNeverStores(t *testing.T) {
	wh, cut := inMemory(t), errors.New("cut off")
	table := must(land.NewTable[subscriber](wh, "t", land.Options{
		Mode: merge.Upsert{Key: []string{"Email"}}, Columns: ruleList(hashRule("email")), Checkpoint: land.Checkpoint{Rows: 1}, Audit: true,
	}))
	var asked []string
	if _, err := table.Seed(t.Context(), land.SeedSource[subscriber]{Ranges: subscribersAfter(&asked, cut, "SECRET1", "SECRET2")}); !errors.Is(err, cut) {
		t.Fatal(err)
	}
	midway := allStoredText(t, wh)
	res := must(table.Seed(t.Context(), land.SeedSource[subscriber]{Ranges: subscribersAfter(&asked, nil, "SECRET3")}))
	if res.Inserted != 3 || !slices.Equal(asked, []string{"", "SECRET2"}) {
		t.Errorf("it inserted %d rows, after asking for those past %q", res.Inserted, asked)
	}
	_, err := table.Sync(t.Context(), subscribersAfter(&asked, nil, "SECRET4"), nil)
	if err == nil || !strings.Contains(err.Error(), "watermark") {
		t.Fatalf("a sync whose watermark is the hashed key gave %v", err)
	}
	if stored := midway + allStoredText(t, wh) + err.Error(); strings.Contains(stored, secretWord) {
		t.Errorf("a clear key is in %s", stored)
	}
}

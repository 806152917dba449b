package sourcetest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/watermark"
)

func (s *server) checkRanges(instantType, noon string) {
	s.exec("CREATE TABLE big (name varchar(5), at_key " + instantType + ", n decimal(20,0), id int, changed " + instantType + ", PRIMARY KEY (name, at_key, n, id))")
	for id := range 7 {
		s.exec(fmt.Sprintf("INSERT INTO big VALUES ('é%d', '"+noon+"', 1844674407370955161%d, %d, '"+noon+"')", id/4, id/2, id, id, 10-id))
	}
	table := s.open(source.TableOptions{Name: "big", Cursor: "changed", Columns: []string{"id"}, PageSize: 2})
	var ids []int64
	var position watermark.Mark
	for more := true; more; {
		more = false
		for row, err := range table.Ranges(s.Context(), must(watermark.Parse(position.String()))) {
			if reached, ok := errors.AsType[watermark.Reached](err); ok {
				position, more = reached.Mark, true
				break
			}
			ids = append(ids, must(row, err)[0].Int64())
		}
	}
	newest := must(table.Newest(s.Context()))
	for row, err := range table.Between(s.Context(), watermark.Time(newest.Time().Add(-2*time.Second)), newest) {
		ids = append(ids, must(row, err)[0].Int64())
	}
	if !slices.Equal(ids, []int64{0, 1, 2, 3, 4, 5, 6, 2, 1}) || newest.String() != "time:2026-01-01T12:00:10Z" {
		s.Errorf("got %v, and the newest is %s", ids, newest)
	}
}

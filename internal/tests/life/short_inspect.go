package life

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// compare checks all that must hold after any call, whatever it was and however it ended.
func (s *shortLife) compare() {
	if s.failure != "" {
		return
	}
	target := s.readTable(s.name)
	s.compareSecrets(target)
	s.compareNeighbours()
	s.compareColumns(target.schema)
	s.compareRows(target)
	s.compareRejects()
	status, stored := s.readStatus()
	if !maps.Equal(stored, s.model.position) {
		s.failf("the position is %v; want %v", stored, s.model.position)
	}
	s.compareStatus(status)
}

// compareSecrets searches every table that the library has made. All else has been searched as it passed.
func (s *shortLife) compareSecrets(target table) {
	s.watchErased()
	s.secrets.search("the target", target.String())
	for _, suffix := range s.secrets.tableSuffixes() {
		if !strings.HasPrefix(suffix, journalOfShortLife) {
			s.secrets.search("the table "+suffix, s.readTable(s.beside(suffix)).String())
		}
	}
	if len(s.model.erased) > 0 { // each was searched as it was put, but that may have been before the erasure
		s.check(s.directly(func(ctx context.Context, session driver.Session) error { return s.searchStore(ctx, session.Store()) }))
	}
	if leak := s.secrets.found(); leak != "" {
		s.failf("%s", leak)
	}
}

func (s *shortLife) searchStore(ctx context.Context, store stage.Store) error {
	names, err := s.stagedFiles(ctx, store)
	for _, name := range names {
		data, err := store.Get(ctx, name)
		if err = cmp.Or(err, s.secrets.searchFile(name, data)); err != nil {
			return err
		}
	}
	return err
}

// compareColumns looks for those that a rule drops, or that only a failed load or a rejected row would have given.
func (s *shortLife) compareColumns(schema typemap.Schema) {
	if !s.model.exists { // a failed load may have left an empty table, which no later call may take notice of
		return
	}
	known := message{seq: firstWithExtra}.landed()
	for _, c := range schema {
		isText := c.Name == "email" || c.Name == "full_name"
		if c.Name[0] != '_' && (known[c.Name] == "" || isText != (c.Type.Kind == typemap.String)) {
			s.failf("the table has the column %s %s, which no row that landed accounts for", c.Name, c.Type)
		}
	}
}

func (s *shortLife) compareRows(target table) {
	var got, want []string
	for _, values := range target.rows {
		columns := map[string]string{}
		for i, c := range target.schema {
			if c.Name[0] != '_' && !values[i].IsNull() {
				columns[c.Name] = values[i].String()
			}
		}
		got = append(got, fmt.Sprint(columns))
	}
	for i, e := range s.model.rows {
		want = append(want, fmt.Sprint(e.landed()))
		if slices.Contains(s.model.rows[:i], e) {
			s.failf("%s has landed twice", e)
		}
	}
	s.expectSame("rows", got, want)
	if s.kind.together {
		s.compareJournal()
	}
}

func (s *shortLife) compareJournal() {
	var got, want []string
	journal := s.readTable(s.beside(journalOfShortLife))
	for _, values := range journal.rows {
		got = append(got, journal.cell(values, "n").String())
	}
	for n := range s.model.journal {
		want = append(want, fmt.Sprint(n))
	}
	s.expectSame("rows of the journal", got, want)
}

// openRejects returns those that wait for a correction, by the seq of their message.
func (s *shortLife) openRejects() map[int64][]land.Reject {
	open, seqInRow := map[int64][]land.Reject{}, regexp.MustCompile(`(?i)"seq":"?(\d+)`)
	s.observe(func(ctx context.Context, t tables) error {
		for j, err := range t.main.Admin().Rejects(ctx, "") {
			if errors.Is(err, land.ErrNotFound) {
				return nil
			}
			if err != nil {
				return err
			}
			match := seqInRow.FindStringSubmatch(j.Source)
			if match == nil {
				return fmt.Errorf("a reject lacks its row's values: %+v", j)
			}
			seq, _ := strconv.ParseInt(match[1], 10, 64) // it is digits
			if j.CorrectedBy == "" && j.ReplacedBy == "" {
				open[seq] = append(open[seq], j)
			}
		}
		return nil
	})
	return open
}

// compareRejects checks that each bad row can be corrected, and where rows have no identity only once.
func (s *shortLife) compareRejects() {
	m, open := s.model, s.openRejects()
	for seq := int64(1); seq <= s.source.lastSeq; seq++ {
		j, got := m.rejects[seq], len(open[seq])
		chances := got + int(count(m.rows, func(e message) bool { return e.seq == seq }))
		mayRepeat := s.kind.hasIdentity() && j.repeated || m.target != intact
		if !j.open.allows(got > 0) || got > 1 && !mayRepeat || chances > 1 && !s.kind.hasIdentity() && m.target == intact {
			s.failf("the message %d has the open rejects %+v, against the model's %+v", seq, open[seq], j)
		}
	}
}

func (s *shortLife) readStatus() (status land.Status, stored position) {
	stored = position{}
	s.observe(func(ctx context.Context, t tables) (err error) {
		if status, err = t.main.Admin().Status(ctx); err != nil {
			return err
		}
		if !status.Watermark.IsZero() {
			stored[""] = status.Watermark.Int()
		}
		if s.kind.progress != byMarks {
			return nil
		}
		marks, err := t.main.Marks(ctx)
		for name, mark := range marks {
			stored[name] = mark.Int()
		}
		return err
	})
	s.secrets.search("the status", fmt.Sprintf("%+v", status.LastFailure))
	return status, stored
}

// acceptPosition gives the model the stored position, where the docs leave a choice.
// A sync from there must neither miss nor double a row.
func (s *shortLife) acceptPosition() {
	m := s.model
	_, m.position = s.readStatus()
	s.logf("   the position is now %v", m.position)
	for _, e := range s.source.messages {
		switch {
		case e.bad || s.kind.mode == replaceMode:
		case m.hasPassed(e) && !m.holds(e):
			s.failf("the position %v is past %s, which the table lacks", m.position, e)
		case !m.hasPassed(e) && m.holds(e) && !s.kind.hasIdentity():
			s.failf("the position %v is before %s, which would land again", m.position, e)
		}
	}
}

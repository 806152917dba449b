package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/internal/message/termtext"
	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func (c *call) yesFlag() *bool { return c.flags.Bool("yes", false, "do it, and not only show it") }

func errUnconfirmed() error {
	return exit{ExitUnconfirmed, errors.New("nothing was changed: add -yes to go ahead")}
}

// change runs an operation on one table, with between least and most arguments.
func (c *call) change(least, most int, do func(admin land.Admin, args []string) (land.Change, error)) error {
	yes := c.yesFlag()
	t, err := c.one(least, most)
	if err != nil {
		return err
	}
	change, err := do(t.confirmed(*yes), c.args[1:])
	return c.showChange(change, *yes, err)
}

func (c *call) showChange(change land.Change, confirmed bool, err error) error {
	if err != nil {
		return err
	}
	if err := show(c, change, describe(change)); err != nil || confirmed {
		return err
	}
	return errUnconfirmed()
}

func (t table) confirmed(yes bool) land.Admin {
	if yes {
		return t.admin
	}
	return t.admin.DryRun()
}

func describe(change land.Change) string {
	removal, move := "would remove", "would move"
	if change.Applied {
		removal, move = "removed", "moved"
	}
	var lines []string
	for _, table := range slices.Sorted(maps.Keys(change.Removed)) {
		lines = append(lines, fmt.Sprintf("%s %s from %s", removal, english.Plural(int(change.Removed[table]), "row", ""), table))
	}
	if change.Files > 0 {
		lines = append(lines, removal+" "+english.Plural(change.Files, "staged file", ""))
	}
	if change.Before != change.After {
		lines = append(lines, fmt.Sprintf("%s the watermark from %s to %s", move, cmp.Or(change.Before.String(), "none"), cmp.Or(change.After.String(), "none")))
	}
	if lines == nil {
		lines = []string{"no row to remove, and the watermark stays"}
	}
	text := fmt.Sprintf("%s %s:\n", change.Kind, change.Table)
	for _, line := range append(lines, change.Notes...) {
		text += "  " + termtext.Clean(wayout.ForOperators(line)) + "\n"
	}
	return text
}

func (c *call) adopt() error {
	return c.change(0, 0, func(admin land.Admin, _ []string) (land.Change, error) { return admin.Adopt(c.ctx) })
}

func (c *call) redefine() error {
	var opts land.RedefineOptions
	c.flags.Func("watermark", "the `mark` that a new cursor goes on from (default: the start)", func(text string) (err error) {
		opts.Watermark, err = parseMark(text)
		return err
	})
	c.flags.StringVar(&opts.FromBookkeeping, "from-bookkeeping", "", "the `schema` that the ledger is in now, if the table's comment does not name it")
	c.flags.BoolVar(&opts.ForgetDeletes, "forget-deletes", false, "let a new key or version remove the tombstones")
	return c.change(0, 0, func(admin land.Admin, _ []string) (land.Change, error) { return admin.Redefine(c.ctx, &opts) })
}

func (c *call) reset() error {
	return c.change(0, 0, func(admin land.Admin, _ []string) (land.Change, error) { return admin.Reset(c.ctx) })
}

// undo takes in the other tables of a load that committed several together. Its JSON is then a list.
func (c *call) undo() error {
	yes := c.yesFlag()
	t, err := c.one(1, 1)
	if err != nil {
		return err
	}
	if feed := feedid.Of(c.args[1]); feed != "" && t.feed == "" {
		t, _ = c.feedOf(t.target, feed)
	}
	change, err := t.confirmed(*yes).Undo(c.ctx, c.args[1])
	if set, together := errors.AsType[*land.TableSetError](err); together {
		return c.undoTogether(set.Recorded, t.feed, *yes)
	}
	return c.showChange(change, *yes, err)
}

func (c *call) undoTogether(targets []string, feed string, yes bool) error {
	var admins []land.Admin
	for _, target := range targets {
		t, found := c.feedOf(target, feed)
		if !found {
			return fmt.Errorf("the load committed in %s together, and this program does not have %s", strings.Join(targets, ", "), target)
		}
		admins = append(admins, t.confirmed(yes))
	}
	changes, err := land.Undo(c.ctx, c.args[1], admins...)
	return c.showChanges(changes, yes, err)
}

func (c *call) showChanges(changes []land.Change, yes bool, err error) error {
	if err != nil {
		return err
	}
	var text string
	for _, change := range changes {
		text += describe(change)
	}
	if err := show(c, changes, text); err != nil || yes {
		return err
	}
	return errUnconfirmed()
}

func (c *call) erase() error {
	var erasure land.Erasure
	c.flags.Func("by", "a `column` to look for the values in; repeat it for more. TABLE can then be several, with commas between", func(column string) error {
		erasure.Columns = append(erasure.Columns, column)
		return nil
	})
	c.flags.Func("earlier-hash-key", "with -by, the environment `variable` that holds a key which a column was once hashed under", func(name string) error {
		key := os.Getenv(name)
		if key == "" {
			return errors.New("the variable is not set")
		}
		erasure.EarlierHashKeys = append(erasure.EarlierHashKeys, []byte(key))
		return nil
	})
	yes := c.yesFlag()
	if err := c.parse(2, many); err != nil {
		return err
	}
	for _, text := range c.args[1:] {
		erasure.Values = append(erasure.Values, typemap.StringValue(text))
	}
	if erasure.Columns != nil {
		return c.eraseBy(erasure, *yes)
	}
	t, err := c.find(c.args[0])
	if err != nil || erasure.EarlierHashKeys != nil {
		return cmp.Or(err, usage("-earlier-hash-key needs -by"))
	}
	change, err := t.confirmed(*yes).Erase(c.ctx, erasure.Values)
	return c.showChange(change, *yes, err)
}

func (c *call) eraseBy(erasure land.Erasure, yes bool) error {
	var admins []land.Admin
	for name := range strings.SplitSeq(c.args[0], ",") {
		t, err := c.find(name)
		if err != nil {
			return err
		}
		admins = append(admins, t.confirmed(yes))
	}
	changes, err := land.Erase(c.ctx, erasure, admins...)
	return c.showChanges(changes, yes, err)
}

func (c *call) renameColumn() error {
	return c.change(2, 2, func(admin land.Admin, args []string) (land.Change, error) {
		return admin.RenameColumn(c.ctx, args[0], args[1])
	})
}

func (c *call) setWatermark() error {
	var name string
	c.flags.Func("mark", "the `name` of a mark to move, in place of the watermark", func(text string) error {
		if name = text; name == "" { // a script's unset variable must not move the watermark
			return errors.New("give the mark's name")
		}
		return nil
	})
	return c.change(1, 1, func(admin land.Admin, args []string) (land.Change, error) {
		mark, err := parseMark(args[0])
		if err != nil {
			return land.Change{}, exit{ExitUsage, err}
		}
		if name != "" {
			return admin.SetMark(c.ctx, name, mark)
		}
		return admin.SetWatermark(c.ctx, mark)
	})
}

// parseMark reads the stored form, and what people type.
func parseMark(text string) (watermark.Mark, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return watermark.Int(n), nil
	}
	for _, layout := range []string{time.RFC3339Nano, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return watermark.Time(t), nil
		}
	}
	if mark, err := watermark.Parse(text); text == "none" || err == nil && !mark.IsZero() {
		return mark, nil
	}
	if token, ok := strings.CutPrefix(text, "token:"); ok {
		return watermark.Token(token), nil
	}
	return watermark.Mark{}, fmt.Errorf("%q is no mark: write 2026-03-01, 2026-03-01T12:00:00Z, an integer, token:TEXT or none", text)
}

func (c *call) gc() error {
	keep := land.Retention{Staging: 14 * day}
	for name, into := range map[string]*time.Duration{
		"ledger": &keep.Ledger, "tombstones": &keep.Tombstones, "rejects": &keep.Rejects, "audit": &keep.Audit, "staging": &keep.Staging,
	} {
		c.flags.Func(name, fmt.Sprintf("how many `days` to keep, or 0 for ever (default %d)", *into/day), func(text string) error {
			days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16)
			*into = time.Duration(days) * day
			return err
		})
	}
	yes := c.yesFlag()
	tables, err := c.some()
	if err != nil {
		return err
	}
	changes, text := []land.Change{}, ""
	for _, t := range tables {
		change, gcErr := t.confirmed(*yes).GC(c.ctx, keep)
		if err = errors.Join(err, gcErr); gcErr == nil {
			changes, text = append(changes, change), text+describe(change)
		}
	}
	if err := cmp.Or(show(c, changes, text), err); err != nil || *yes {
		return err
	}
	return errUnconfirmed()
}

const day = 24 * time.Hour

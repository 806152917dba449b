package cli

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode"

	"github.com/landfall/landfall/land"
)

func (c *call) exportRejects() error {
	loadID := c.flags.String("load", "", "only those of this load `ID`")
	all := c.flags.Bool("all", false, "also those that have been corrected or replaced")
	t, err := c.one(0, 0)
	if err != nil {
		return err
	}
	out, write := bufio.NewWriter(c.Stdout), rejectsAsCSV
	if c.json {
		write = rejectsAsJSON
	}
	rejects := func(yield func(land.Reject, error) bool) {
		for r, err := range t.admin.Rejects(c.ctx, *loadID) {
			if (*all || r.CorrectedBy == "" && r.ReplacedBy == "") && !yield(r, err) {
				return
			}
		}
	}
	if err := write(out, rejects); err != nil {
		return err
	}
	return out.Flush()
}

func rejectsAsJSON(w io.Writer, rejects iter.Seq2[land.Reject, error]) error {
	fmt.Fprint(w, "[")
	separator := ""
	for r, err := range rejects {
		fmt.Fprint(w, separator)
		if separator = ","; err == nil {
			err = json.NewEncoder(w).Encode(r)
		}
		if err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(w, "]")
	return err
}

func rejectsAsCSV(w io.Writer, rejects iter.Seq2[land.Reject, error]) error {
	out := csv.NewWriter(w)
	err := out.Write(strings.Fields("rejected_at load_id position file line column code message source_row"))
	for r, readErr := range rejects {
		if err = cmp.Or(err, readErr); err != nil {
			return err
		}
		err = out.Write([]string{
			stamp(r.At), asText(r.LoadID), fmt.Sprint(r.Position), asText(r.File), fmt.Sprint(r.Line),
			asText(r.Column), asText(r.Code), asText(r.Message), asText(r.Source),
		})
	}
	out.Flush()
	return cmp.Or(err, out.Error())
}

// asText puts an apostrophe before what a spreadsheet would run as a formula. One
// that is there already gets another, so that taking one off always gives the text back.
func asText(cell string) string {
	if strings.IndexAny(cell, "\t\r\n'") == 0 || strings.IndexAny(strings.TrimLeftFunc(cell, unicode.IsSpace), "=+-@＝＋－＠") == 0 {
		return "'" + cell
	}
	return cell
}

// fromText undoes asText. A spreadsheet may have taken the apostrophe off already.
func fromText(cell string) string {
	if bare, guarded := strings.CutPrefix(cell, "'"); guarded && asText(bare) == cell {
		return bare
	}
	return cell
}

package rules

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/typemap"
)

// Digest tells a masked bad row from others, by what its reject must leave out. It travels as the row's cause,
// and so passes through a loop.
type Digest struct {
	Cause error
	Text  string
	// Whole is true if Text stands for the row by itself. Otherwise the row's other values must go with it.
	Whole bool
}

func (d Digest) Error() string { return fmt.Sprint(d.Cause) }
func (d Digest) Unwrap() error { return d.Cause }

// shortDigest has no secret key, and so is too short to pick out a masked value, such as a number of nine digits.
func shortDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:3])
}

// LeavingOut marks a bad row's cause with a digest of some unmasked fields, which its source could not read or has withheld.
func LeavingOut(cause error, fields []string) error {
	return Digest{Cause: cause, Text: DigestOf(fields)}
}

// DigestOf tells some unmasked fields from others, and is too short to give them away.
func DigestOf(fields []string) string { return shortDigest(fmt.Sprintf("%q", fields)) }

// addDigest takes a bad row that has been made safe to store, and the row as it came.
func (p *Plan) addDigest(safe *typemap.RowError, given typemap.RowError) {
	digest, has := errors.AsType[Digest](given.Err)
	key := slices.IndexFunc(p.secrets, func(r Rule) bool { return r.Step != nil })
	switch {
	case has && (digest.Whole || given.Source == ""):
	case given.Source == "" && given.Values == nil:
		return
	case key >= 0:
		sum := sha256.Sum256([]byte(p.wholeText(given)))
		keyed, _ := p.secrets[key].Step.apply(typemap.Type{Kind: typemap.String}, typemap.StringValue(fmt.Sprintf("reject %x", sum))) // it is text
		digest = Digest{Text: keyed.Text(), Whole: true}
	case safe.Values == nil:
		text := p.wholeText(given)
		digest = Digest{Text: fmt.Sprint(len(text), " ", shortDigest(text)), Whole: true}
	default:
		// Beside the other values, any digest of a dropped one could be searched for it. It would not land, so it makes no other row.
		digest = Digest{Text: shortDigest(fmt.Sprint(given.Err) + digest.Text)}
	}
	digest.Cause = safe.Err
	safe.Err = digest
}

// wholeText is a bad row's own text, or else its cause and its values.
func (p *Plan) wholeText(bad typemap.RowError) string {
	if bad.Source != "" {
		return bad.Source
	}
	return fmt.Sprint(bad.Err) + SpellSet(p.In, bad.Values) + record.UnplacedOf(&bad).Digest
}

// SpellSet spells the values that a row has, by name, so that a new column changes nothing while it is NULL.
// Fingerprints are made of it, so this form is fixed.
func SpellSet(schema typemap.Schema, row typemap.Row) string {
	var members []string
	for i, v := range row[:min(len(row), len(schema))] {
		if !v.IsNull() && !v.IsUnchanged() {
			members = append(members, fmt.Sprintf("%q:%q", Fold(schema[i].Name), v))
		}
	}
	slices.Sort(members)
	return "{" + strings.Join(members, ",") + "}"
}

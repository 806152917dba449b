package land_test

import (
	"context"
	"iter"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func maskings() map[string][]land.Rule {
	return map[string][]land.Rule{
		"plain": nil, "hashed": {land.Hash("secret", []byte("key"))}, "dropped": {land.Drop("secret")}, "ignoring": {land.IgnoreUndeclared()},
	}
}

func maskedBy(rules []land.Rule) land.Options {
	opts := hashedByID()
	opts.Columns = rules
	return opts
}

func TestABadRowInOverlappingFilesIsOneReject(t *testing.T) {
	for name, rules := range maskings() {
		t.Run(name, func(t *testing.T) {
			r := newRejecting(t, idAndN+",secret:string", maskedBy(rules))
			r.load("monday", "1,1,s", "2,two,s", "3,broken")
			r.load("tuesday", "2,two,s", "3,broken", "4,4,s")
			r.wantOpen(2)
			r.load("wednesday", "2,deux,s", "3,cracked", "3,broken")
			r.wantOpen(4)
		})
	}
}

func TestBadRowsThatDifferInAHashedValueAreTwoRejects(t *testing.T) {
	r := newRejecting(t, idAndN+",secret:int64", maskedBy(maskings()["hashed"]))
	for _, secret := range []string{"12x", "13x", "12x"} {
		must(r.table.Load(t.Context(), r.file("a.csv", "1,1,"+secret), nil))
		must(r.table.Load(t.Context(), land.Rows(typemap.Row{typemap.Int64Value(2), typemap.Int64Value(2), typemap.StringValue(secret)}), nil))
	}
	r.wantOpen(4)
}

func TestANewColumnStoresNoRejectAgain(t *testing.T) {
	for name, rules := range maskings() {
		t.Run(name, func(t *testing.T) {
			opts := maskedBy(rules)
			opts.Contract.AddColumns = true
			r := newRejecting(t, idAndN+",secret:string", opts)
			read := func(values typemap.Row) {
				const line = `{"id":1,"n":"one","secret":"s"}`
				must(r.table.Load(t.Context(), fileNamed("a.json", line, &source.Options{Format: source.JSON}), nil))
				must(r.table.Load(t.Context(), land.Rows(values), nil))
			}
			two, bad, secret := typemap.Int64Value(2), typemap.StringValue("two"), typemap.StringValue("s")
			read(typemap.Row{two, bad, secret})
			r = r.redefined("id:int64,added:string,n:int64,secret:string", opts)
			read(typemap.Row{two, {}, bad, secret})
			r.wantOpen(2)
		})
	}
}

func TestTheFingerprintOfAnEarlierReleaseIsKnown(t *testing.T) {
	r := newRejecting(t, idAndN, hashedByID())
	r.load("a", "1,one")
	r.exec(`UPDATE t__rejects SET format = 1, fingerprint = left(sha256('5:a.csv5:1,one'), 32) || '.1'`)
	must(r.table.Load(t.Context(), r.file("a.csv", "1,one"), nil))
	r.wantOpen(1)
	r.load("b", "1,one")
	wantErrorText(t, r.correct(r.open(), "1,1", "1,1"), "two loads have read one row")
}

func TestFirstSyncsThatOverlapStoreARejectOnce(t *testing.T) {
	r := newRejecting(t, idAndN, land.Options{Mode: keyedAppend("id")})
	extract := func(meanwhile func()) func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] {
		return extractOf(func(yield func(typemap.Row, error) bool) {
			yield(typemap.Row{typemap.Int64Value(1), typemap.StringValue("one")}, nil)
			meanwhile()
			yield(nil, watermark.Reached{Mark: watermark.Int(1)})
		})
	}
	must(r.table.Sync(t.Context(), extract(func() { must(r.table.Sync(t.Context(), extract(func() {}), nil)) }), nil))
	r.wantOpen(1)
}

func TestBadRowsThatDifferInAValueThatIsLeftOutAreTwoRejects(t *testing.T) {
	r := newRejecting(t, idAndN+",m:int64,secret:string", maskedBy(maskings()["dropped"]))
	for _, line := range []string{"1,x,p,s", "1,x,q,s", "1,x,p,s"} {
		must(r.table.Load(t.Context(), r.file("a.csv", line), nil))
	}
	r.wantOpen(2)
}

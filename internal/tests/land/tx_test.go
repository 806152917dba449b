package land_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

type Payment struct {
	ID     int64  `land:"id"`
	Amount string `land:"amount,decimal(12,2)"`
}

type invoice struct {
	ID    int64   `land:"id"`
	Lines []int64 `land:"lines,table"`
}

func invoicesAndPayments(wh land.Warehouse, opts land.Options) (*land.Table[invoice], *land.Table[Payment]) {
	opts.Mode = merge.Upsert{Key: []string{"id"}}
	invoices := must(land.NewTable[invoice](wh, "invoices", opts))
	opts.Mode = merge.Append{}
	return invoices, must(land.NewTable[Payment](wh, "payments", opts))
}

func wantErrorText(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want one that says %q", err, words)
	}
}

func TestTxSurvivesEveryCrash(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	landtest.CrashAndRetry(t, duckdb.InMemory, func(ctx context.Context, wh land.Warehouse) error {
		invoices, payments := invoicesAndPayments(wh, land.Options{})
		tx, err := land.Begin(ctx, &land.LoadOptions{LoadID: "monday", Resume: true}, payments, invoices)
		if err != nil {
			return err
		}
		defer tx.Abort()
		_, _ = invoices.In(tx).Add(invoice{1, []int64{10, 20}}), payments.In(tx).Add(Payment{1, "30"})
		_, err = tx.Commit()
		return err
	})
}

func TestBeginRefusesTablesThatCannotCommitTogether(t *testing.T) {
	t.Parallel()
	wh := landtest.New(t, landtest.Offline(typemap.BigQuery))
	invoices, payments := invoicesAndPayments(wh, land.Options{})
	_, elsewhere := invoicesAndPayments(landtest.New(t, landtest.Offline(typemap.BigQuery)), land.Options{})
	appending := func(name string) land.AnyTable {
		return must(land.NewTable[Payment](wh, name, land.Options{Mode: merge.Append{}}))
	}
	var fifty []land.AnyTable
	for i := range 50 {
		fifty = append(fifty, appending(fmt.Sprint("t", i)))
	}
	for _, c := range []struct {
		words  string
		tables []land.AnyTable
	}{
		{"name the tables", nil},
		{"name the tables", []land.AnyTable{invoices, nil}},
		{"name the tables", []land.AnyTable{(*land.Table[Payment])(nil)}},
		{"named twice", []land.AnyTable{payments, appending("payments")}},
		{"child table of another", []land.AnyTable{invoices, appending("invoices__lines")}},
		{"another Warehouse", []land.AnyTable{invoices, elsewhere}},
		{"at most 100 tables, and these 50 come to 101", append([]land.AnyTable{invoices}, fifty[1:]...)},
		{"can only plan", fifty}, // they got as far as connecting
	} {
		_, err := land.Begin(t.Context(), nil, c.tables...)
		wantErrorText(t, err, c.words)
	}
}

func TestOfflineTxPlansOneTransaction(t *testing.T) {
	t.Parallel()
	invoices, payments := invoicesAndPayments(landtest.New(t, landtest.Offline(typemap.Snowflake)), land.Options{})
	tx := must(land.BeginOffline(nil, payments, invoices))
	must(0, invoices.In(tx).Add(invoice{1, []int64{10}}))
	var got []string
	for _, s := range must(tx.DryRun()).Statements {
		if !slices.Contains([]string{merge.StepCreate, merge.StepClassify, merge.StepCount}, s.Step) {
			got = append(got, s.Step+" "+regexp.MustCompile(`"LANDING"."(\w+)"`).FindStringSubmatch(s.SQL)[1])
		}
	}
	want := []string{
		"ledger INVOICES__LEDGER", "ledger PAYMENTS__LEDGER", "head INVOICES__LEDGER", "head PAYMENTS__LEDGER",
		"children INVOICES__LINES", "children INVOICES__LINES", "apply INVOICES", "apply PAYMENTS", "entry INVOICES__LEDGER", "entry PAYMENTS__LEDGER",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	_, err := must(land.BeginOffline(nil, payments, invoices)).Commit()
	wantErrorText(t, err, "can only give its plan")
}

func TestMisusedTxLandsNothing(t *testing.T) {
	t.Parallel()
	wh := landtest.New(t, duckdb.InMemory)
	invoices, payments := invoicesAndPayments(wh, land.Options{})
	tx := must(land.Begin(t.Context(), nil, invoices))
	must(0, invoices.In(tx).Add(invoice{ID: 1}))
	_, err := invoices.In(tx).Commit()
	wantErrorText(t, err, "part of a Tx")
	wantErrorText(t, payments.In(tx).Add(Payment{1, "1"}), "was not given to Begin")
	_, err = tx.Commit()
	wantErrorText(t, err, "was not given to Begin")

	tx = must(land.Begin(t.Context(), nil, invoices, payments))
	must(0, invoices.In(tx).Add(invoice{ID: 1}))
	payments.In(tx).Abort()
	wantErrorText(t, invoices.In(tx).Add(invoice{ID: 2}), "has ended")
	_, err = tx.Commit()
	wantErrorText(t, err, "aborted")
	landtest.WantRows[struct{ ID int64 }](t, wh, "invoices")
}

func TestTxIsAuditedForEachTable(t *testing.T) {
	t.Parallel()
	wh := landtest.New(t, duckdb.InMemory)
	invoices, payments := invoicesAndPayments(wh, land.Options{Audit: true})
	for _, amount := range []string{"much", "1"} {
		tx := must(land.Begin(t.Context(), &land.LoadOptions{LoadID: amount}, payments, invoices))
		_, _ = invoices.In(tx).Add(invoice{ID: 1}), payments.In(tx).Add(Payment{1, amount})
		_, _ = tx.Commit()
	}
	var got []string
	for _, l := range must(land.ReadAudit(t.Context(), wh, nil)) {
		committing := slices.ContainsFunc(l.Statements, func(s audit.Statement) bool { return s.Step == merge.StepApply })
		got = append(got, fmt.Sprintf("%s %s %s %d %t %.27s", l.LoadID, l.Table, l.Outcome, l.Inserted, committing, l.Error))
	}
	want := []string{
		"1 memory.main.invoices committed 1 true ", "1 memory.main.payments committed 1 false ",
		"much memory.main.invoices failed 0 false table memory.main.payments:", `much memory.main.payments failed 0 false row 1, column "amount": "mu`,
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

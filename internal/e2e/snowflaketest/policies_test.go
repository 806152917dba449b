package snowflaketest

import (
	"strings"
	"testing"

	"github.com/landfall/landfall/internal/e2e/sfdouble"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

func TestATableWithAPolicyIsRefusedUnlessTheRoleIsExempt(t *testing.T) {
	for name, c := range map[string]struct {
		table, want string
		policy      sfdouble.Policy
		account     sfdouble.Account
	}{
		"rows":                {"ORDERS", "row access policy", sfdouble.Policy{Kind: "ROW_ACCESS_POLICY"}, sfdouble.Account{}},
		"with no right to it": {"ORDERS", "masking policy", sfdouble.Policy{Kind: "MASKING_POLICY"}, sfdouble.Account{HidesPolicies: true}},
		"by a tag":            {"ORDERS", "masking policy", sfdouble.Policy{Kind: "MASKING_POLICY", ByTag: true}, sfdouble.Account{}},
		"on the ledger":       {"ORDERS__LEDGER", "masking policy", sfdouble.Policy{Kind: "MASKING_POLICY"}, sfdouble.Account{}},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			f.double.Configure(c.account)
			load := func(row order) error {
				table := must(land.NewTable[order](open(t, f.opts), "orders", land.Options{Mode: merge.Upsert{Key: []string{"id"}}}))
				_, err := table.Load(t.Context(), land.Rows(row), nil)
				return err
			}
			must(0, load(order{ID: 1, Day: march(1)}))
			f.double.SetPolicies("CORE", c.table, c.policy)
			if err := load(order{ID: 2, Day: march(1)}); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v", err)
			}
			f.opts.ExemptFromPolicies = true
			must(0, load(order{ID: 3, Day: march(1)}))
			f.want("SELECT CAST(id AS VARCHAR) FROM orders ORDER BY 1", "1", "3")
		})
	}
}

package audit

// Prices turn recorded figures into money. The result is always an estimate: it
// knows nothing of free tiers, commitments or idle time.
type Prices struct {
	Currency string `json:"currency"`
	// PerTiB is BigQuery's price on demand, and PerSlotHour its price with an edition.
	PerTiB      float64 `json:"per_tib"`
	PerSlotHour float64 `json:"per_slot_hour"`
	// PerCredit is the price in your Snowflake contract.
	PerCredit float64 `json:"per_credit"`
}

// ListPrices are the lowest that Google lists. They have no price for a credit.
func ListPrices() Prices { return Prices{Currency: "USD", PerTiB: 6.25, PerSlotHour: 0.04} }

// OnDemand prices the bytes billed.
func (p Prices) OnDemand(c Cost) float64 { return float64(c.BytesBilled) / (1 << 40) * p.PerTiB }

// Slots prices the slot time used. A reservation also bills the slots that stand idle.
func (p Prices) Slots(c Cost) float64 { return c.SlotTime.Hours() * p.PerSlotHour }

// Of prices bytes on demand, and credits.
func (p Prices) Of(c Cost) float64 { return p.OnDemand(c) + c.credits()*p.PerCredit }

func (c Cost) credits() float64 { return c.Credits + c.EstimatedCredits }

package rules

import (
	"testing"
)

func TestSnakeCase(t *testing.T) {
	for name, want := range map[string]string{
		"Unit Price": "unit_price", "unitPrice": "unit_price", "HTTPStatus": "http_status", "UniqueId": "unique_id", "Price ($)": "price", "2nd line": "_2nd_line",
		"Café-Nr.": "cafe_nr", "ship__City": "ship__city", "_id": "_id", "a _ b": "a_b", "価格": "価格", "%": "%",
	} {
		if got := snakeCase(name); got != want || snakeCase(got) != got {
			t.Errorf("%q became %q and then %q, want %q", name, got, snakeCase(got), want)
		}
	}
}

package main

import (
	"context"
	"database/sql"
	"errors"

	_ "github.com/duckdb/duckdb-go/v2"
)

const demoTables = `
CREATE TABLE countries (code VARCHAR PRIMARY KEY, name VARCHAR);
INSERT INTO countries VALUES ('NZ', 'New Zealand'), ('PT', 'Portugal');

CREATE TABLE customers (id BIGINT PRIMARY KEY, country VARCHAR, updated_at TIMESTAMPTZ);
INSERT INTO customers
SELECT n, IF(n % 2 = 0, 'NZ', 'PT'), to_timestamp(1772442000 + 3600 * n) FROM range(1, 21) AS _(n);

CREATE TABLE orders (id BIGINT PRIMARY KEY, customer_id BIGINT, amount DECIMAL(12, 2), placed_on DATE, updated_at TIMESTAMPTZ);
INSERT INTO orders
SELECT n, 1 + n % 20, 9.95 * n, DATE '2026-03-02' + (n // 24)::INTEGER, to_timestamp(1772442000 + 3600 * n) FROM range(1, 201) AS _(n);`

// demoShop stands in for PostgreSQL. Remove it and its call, and the program builds without cgo.
func demoShop(ctx context.Context) (*sql.DB, error) {
	shop, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	if err != nil {
		return nil, err
	}
	if _, err := shop.ExecContext(ctx, demoTables); err != nil {
		return nil, errors.Join(err, shop.Close())
	}
	return shop, nil
}

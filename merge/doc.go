// Package merge has the modes, which say how a batch changes its table, and builds their SQL for
// BigQuery, Snowflake and DuckDB. It does no I/O and reads no clock.
//
// Give package land a [Mode], such as [Upsert], and if you like a [Partition] and some [Check] values.
//
// With a client of your own, [New] checks a [Spec] and returns a [Builder]. Run [Builder.Create] once,
// fill a table made by [Builder.CreateStaging], and run [Builder.Apply] in a transaction.
package merge

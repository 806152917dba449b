//go:build unix

package sourcetest

import (
	"context"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/watermark"
)

// pageTracer counts the queries for pages. Those of database/sql start with an argument that chooses their formats.
type pageTracer struct{ native, throughSQL atomic.Int64 }

func (p *pageTracer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, query pgx.TraceQueryStartData) context.Context {
	if !strings.Contains(query.SQL, "only_binary") {
		return ctx
	}
	counter := &p.native
	if len(query.Args) > 0 {
		if _, ok := query.Args[0].(pgx.QueryResultFormatsByOID); ok {
			counter = &p.throughSQL
		}
	}
	counter.Add(1)
	return ctx
}

func (*pageTracer) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

// checkBinary fails if a new pgx has made the source fall back on database/sql, which would only be slower.
func (s *server) checkBinary() {
	s.exec("CREATE TABLE binary_pages (id int PRIMARY KEY, only_binary bigint)", "INSERT INTO binary_pages VALUES (1, 2)")
	config, tracer := must(pgx.ParseConfig(s.dsn)), new(pageTracer)
	config.Tracer = tracer
	db := stdlib.OpenDB(*config)
	defer func() { must(0, db.Close()) }()
	table := must(source.OpenTable(s.Context(), db, source.TableOptions{Engine: source.Postgres, Name: "binary_pages"}))
	tracer.throughSQL.Store(0)
	for _, err := range table.Rows(s.Context(), watermark.Mark{}) {
		must(0, err)
	}
	if tracer.native.Load() == 0 || tracer.throughSQL.Load() != 0 {
		s.Errorf("%d pages came from pgx, and %d through database/sql", tracer.native.Load(), tracer.throughSQL.Load())
	}
}

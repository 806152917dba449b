-- create
CREATE SCHEMA IF NOT EXISTS "core";
-- create
CREATE TABLE IF NOT EXISTS "core"."order__ledger"
AS SELECT
  CAST(0 AS BIGINT) AS "slot",
  CAST(3 AS BIGINT) AS "format",
  CAST(0 AS BIGINT) AS "seq",
  CAST('head' AS VARCHAR) AS "kind",
  CAST('' AS VARCHAR) AS "load_id",
  CAST('' AS VARCHAR) AS "attempt",
  CAST(TIMESTAMPTZ '2026-03-10 09:30:00+00:00' AS TIMESTAMPTZ) AS "committed_at",
  CAST('' AS VARCHAR) AS "since",
  CAST('' AS VARCHAR) AS "watermark",
  CAST(0 AS BIGINT) AS "rows_read",
  CAST(0 AS BIGINT) AS "rows_inserted",
  CAST(0 AS BIGINT) AS "rows_updated",
  CAST(0 AS BIGINT) AS "rows_deleted",
  CAST(0 AS BIGINT) AS "rows_duplicate",
  CAST(0 AS BIGINT) AS "rows_stale",
  CAST(0 AS BIGINT) AS "rows_rejected",
  CAST(0 AS BIGINT) AS "rows_removed",
  CAST('{"loads":0}' AS VARCHAR) AS "state";
-- head
UPDATE "core"."order__ledger"
SET "seq" = 1, "watermark" = 'token:"a''b\\"', "state" = '{"loads":1}'
WHERE "slot" = 0 AND "seq" = 0;
-- entry
INSERT INTO "core"."order__ledger" ("slot", "format", "seq", "kind", "load_id", "attempt", "committed_at", "since", "watermark", "rows_read", "rows_inserted", "rows_updated", "rows_deleted", "rows_duplicate", "rows_stale", "rows_rejected", "rows_removed", "state")
VALUES (1, 3, 1, 'load', 'it''s', 'a1', TIMESTAMPTZ '2026-03-10 09:30:00+00:00', '', 'token:"a''b\\"', 3, 0, 0, 0, 0, 3, 0, 0, '');
-- ledger
SELECT "slot", "format", "seq", "kind", "load_id", "attempt", "committed_at", "since", "watermark", "rows_read", "rows_inserted", "rows_updated", "rows_deleted", "rows_duplicate", "rows_stale", "rows_rejected", "rows_removed", "state"
FROM "core"."order__ledger"
WHERE "slot" = 0 OR "load_id" = 'it''s';

-- create
CREATE SCHEMA IF NOT EXISTS "core";
-- create
CREATE TABLE IF NOT EXISTS "core"."order" (
  "id" BIGINT,
  "Group" VARCHAR,
  "amount" DECIMAL(12, 2),
  "doc" JSON,
  "day" DATE,
  "at" TIMESTAMPTZ,
  "seq" BIGINT,
  "gone" BOOLEAN,
  "_row_hash" VARCHAR,
  "_ingested_at" TIMESTAMPTZ,
  "_position" BIGINT,
  "_load_id" VARCHAR
);
-- classify
SELECT _lf_action, _lf_buries, COUNT(*), SUM(_lf_rows)
FROM (
  SELECT
    CASE
      WHEN _s._lf_nth > COALESCE(_t._lf_found, 0) THEN 'insert'
      ELSE 'duplicate'
    END AS _lf_action,
    1 AS _lf_rows,
    FALSE AS _lf_buries
  FROM (
    SELECT _s."_row_hash",
      ROW_NUMBER() OVER (PARTITION BY _s."_row_hash" ORDER BY _s."_lf_row") AS _lf_nth
    FROM "core"."order__stage_a1" AS _s
  ) AS _s
  LEFT JOIN (
    SELECT _t."_row_hash", COUNT(*) AS _lf_found
    FROM "core"."order" AS _t
    WHERE _t."at" BETWEEN TIMESTAMPTZ '2026-03-01 10:00:00+00:00' AND TIMESTAMPTZ '2026-03-09 11:00:00+00:00'
    GROUP BY _t."_row_hash"
  ) AS _t ON _t."_row_hash" = _s."_row_hash"
) AS _lf_verdicts
GROUP BY _lf_action, _lf_buries;
-- apply
INSERT INTO "core"."order" ("id", "Group", "amount", "doc", "day", "at", "seq", "gone", "_row_hash", "_ingested_at", "_position", "_load_id")
SELECT _s."id", _s."Group", _s."amount", CAST(_s."doc" AS JSON), _s."day", _s."at", _s."seq", _s."gone", _s."_row_hash", TIMESTAMPTZ '2026-03-10 09:30:00+00:00', _s."_lf_row", 'it''s \ $$'
FROM (
  SELECT _s."id", _s."Group", _s."amount", _s."doc", _s."day", _s."at", _s."seq", _s."gone", _s."_row_hash", _s."_lf_row",
    ROW_NUMBER() OVER (PARTITION BY _s."_row_hash" ORDER BY _s."_lf_row") AS _lf_nth
  FROM "core"."order__stage_a1" AS _s
) AS _s
LEFT JOIN (
  SELECT _t."_row_hash", COUNT(*) AS _lf_found
  FROM "core"."order" AS _t
  WHERE _t."at" BETWEEN TIMESTAMPTZ '2026-03-01 10:00:00+00:00' AND TIMESTAMPTZ '2026-03-09 11:00:00+00:00'
  GROUP BY _t."_row_hash"
) AS _t ON _t."_row_hash" = _s."_row_hash"
WHERE _s._lf_nth > COALESCE(_t._lf_found, 0);

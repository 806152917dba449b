-- create
CREATE SCHEMA IF NOT EXISTS "core";
-- create
CREATE TABLE IF NOT EXISTS "core"."order" (
  "id" BIGINT NOT NULL,
  "Group" VARCHAR NOT NULL,
  "amount" DECIMAL(12, 2),
  "doc" JSON,
  "day" DATE,
  "at" TIMESTAMPTZ,
  "seq" BIGINT,
  "gone" BOOLEAN,
  "_load_id" VARCHAR
);
-- classify
SELECT _lf_action, _lf_buries, COUNT(*), SUM(_lf_rows), _lf_found, MIN(_lf_home), MAX(_lf_home)
FROM (
  SELECT
    CASE
      WHEN _t._lf_found IS NOT NULL AND _t."day" IS DISTINCT FROM _s."day" THEN 'moved'
      WHEN _t._lf_found IS NULL AND COALESCE(_s."gone", FALSE) THEN 'delete'
      WHEN _t._lf_found IS NULL THEN 'insert'
      WHEN COALESCE(_s."gone", FALSE) AND ((_t."at" IS NULL OR _s."at" > _t."at") OR (_t."at" = _s."at" AND COALESCE(_s."gone", FALSE) AND NOT COALESCE(_t."gone", FALSE))) THEN 'delete'
      WHEN ((_t."at" IS NULL OR _s."at" > _t."at") OR (_t."at" = _s."at" AND COALESCE(_s."gone", FALSE) AND NOT COALESCE(_t."gone", FALSE))) THEN 'update'
      WHEN COALESCE(_t."gone", FALSE) AND NOT COALESCE(_s."gone", FALSE) THEN 'stale'
      WHEN _t."at" = _s."at" THEN 'duplicate'
      ELSE 'stale'
    END AS _lf_action,
    _s._lf_rows AS _lf_rows,
    FALSE AS _lf_buries,
    _t._lf_found IS NOT NULL AS _lf_found,
    _t."day" AS _lf_home
  FROM (
    SELECT _s."id", _s."Group", _s."at", _s."gone", _s."day", COUNT(*) OVER (PARTITION BY _s."id", _s."Group") AS _lf_rows
    FROM "core"."order__stage_a1" AS _s
    QUALIFY ROW_NUMBER() OVER (PARTITION BY _s."id", _s."Group" ORDER BY _s."at" DESC NULLS LAST, COALESCE(_s."gone", FALSE) DESC, _s."_lf_row" DESC) = 1
  ) AS _s
  LEFT JOIN (
    SELECT _t."id", _t."Group", _t."at", _t."gone", _t."day", 1 AS _lf_found
    FROM "core"."order" AS _t
    WHERE (_t."day" >= DATE '2026-03-01' AND _t."day" < DATE '2026-03-03'
        OR _t."day" >= DATE '2026-03-09' AND _t."day" < DATE '2026-03-10'
        OR _t."day" IS NULL)
      AND _t."id" BETWEEN 1 AND 3
  ) AS _t ON _t."id" = _s."id" AND _t."Group" = _s."Group"
) AS _lf_verdicts
GROUP BY _lf_action, _lf_buries, _lf_found, _lf_home;
-- apply
MERGE INTO "core"."order" AS _t
USING (
  SELECT _s."id", _s."Group", _s."amount", CAST(_s."doc" AS JSON) AS "doc", _s."day", _s."at", _s."seq", _s."gone"
  FROM "core"."order__stage_a1" AS _s
  QUALIFY ROW_NUMBER() OVER (PARTITION BY _s."id", _s."Group" ORDER BY _s."at" DESC NULLS LAST, COALESCE(_s."gone", FALSE) DESC, _s."_lf_row" DESC) = 1
) AS _s
ON _t."id" = _s."id" AND _t."Group" = _s."Group"
  AND (_t."day" >= DATE '2026-03-01' AND _t."day" < DATE '2026-03-03'
    OR _t."day" >= DATE '2026-03-09' AND _t."day" < DATE '2026-03-10'
    OR _t."day" IS NULL)
  AND _t."id" BETWEEN 1 AND 3
WHEN MATCHED AND ((_t."at" IS NULL OR _s."at" > _t."at") OR (_t."at" = _s."at" AND COALESCE(_s."gone", FALSE) AND NOT COALESCE(_t."gone", FALSE))) THEN
  UPDATE SET "amount" = _s."amount", "doc" = _s."doc", "day" = _s."day", "at" = _s."at", "seq" = _s."seq", "gone" = _s."gone", "_load_id" = 'it''s \ $$'
WHEN NOT MATCHED THEN
  INSERT ("id", "Group", "amount", "doc", "day", "at", "seq", "gone", "_load_id")
  VALUES (_s."id", _s."Group", _s."amount", _s."doc", _s."day", _s."at", _s."seq", _s."gone", 'it''s \ $$');

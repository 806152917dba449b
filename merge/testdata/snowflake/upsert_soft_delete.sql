-- create
CREATE TABLE IF NOT EXISTS "CORE"."ORDER" (
  "ID" NUMBER(38, 0) NOT NULL,
  "GROUP" VARCHAR(8) NOT NULL COLLATE '',
  "AMOUNT" NUMBER(12, 2),
  "DOC" VARIANT,
  "DAY" DATE,
  "AT" TIMESTAMP_NTZ,
  "SEQ" NUMBER(38, 0),
  "GONE" BOOLEAN,
  "_LOAD_ID" VARCHAR COLLATE ''
);
-- classify
SELECT _lf_action, _lf_buries, COUNT(*), SUM(_lf_rows), _lf_found, MIN(_lf_home), MAX(_lf_home)
FROM (
  SELECT
    CASE
      WHEN _t._lf_found IS NOT NULL AND _t."DAY" IS DISTINCT FROM _s."DAY" THEN 'moved'
      WHEN _t._lf_found IS NULL AND COALESCE(_s."GONE", FALSE) THEN 'delete'
      WHEN _t._lf_found IS NULL THEN 'insert'
      WHEN COALESCE(_s."GONE", FALSE) AND ((_t."AT" IS NULL OR _s."AT" > _t."AT") OR (_t."AT" = _s."AT" AND COALESCE(_s."GONE", FALSE) AND NOT COALESCE(_t."GONE", FALSE))) THEN 'delete'
      WHEN ((_t."AT" IS NULL OR _s."AT" > _t."AT") OR (_t."AT" = _s."AT" AND COALESCE(_s."GONE", FALSE) AND NOT COALESCE(_t."GONE", FALSE))) THEN 'update'
      WHEN COALESCE(_t."GONE", FALSE) AND NOT COALESCE(_s."GONE", FALSE) THEN 'stale'
      WHEN _t."AT" = _s."AT" THEN 'duplicate'
      ELSE 'stale'
    END AS _lf_action,
    _s._lf_rows AS _lf_rows,
    FALSE AS _lf_buries,
    _t._lf_found IS NOT NULL AS _lf_found,
    _t."DAY" AS _lf_home
  FROM (
    SELECT _s."ID", _s."GROUP", _s."AT", _s."GONE", _s."DAY", COUNT(*) OVER (PARTITION BY _s."ID", _s."GROUP") AS _lf_rows
    FROM "CORE"."ORDER__STAGE_A1" AS _s
    QUALIFY ROW_NUMBER() OVER (PARTITION BY _s."ID", _s."GROUP" ORDER BY _s."AT" DESC NULLS LAST, COALESCE(_s."GONE", FALSE) DESC, _s."_LF_ROW" DESC) = 1
  ) AS _s
  LEFT JOIN (
    SELECT _t."ID", _t."GROUP", _t."AT", _t."GONE", _t."DAY", 1 AS _lf_found
    FROM "CORE"."ORDER" AS _t
    WHERE (_t."DAY" >= '2026-03-01'::DATE AND _t."DAY" < '2026-03-03'::DATE
        OR _t."DAY" >= '2026-03-09'::DATE AND _t."DAY" < '2026-03-10'::DATE
        OR _t."DAY" IS NULL)
      AND _t."ID" BETWEEN 1 AND 3
  ) AS _t ON _t."ID" = _s."ID" AND _t."GROUP" = _s."GROUP"
) AS _lf_verdicts
GROUP BY _lf_action, _lf_buries, _lf_found, _lf_home;
-- apply
MERGE INTO "CORE"."ORDER" AS _t
USING (
  SELECT _s."ID", _s."GROUP", _s."AMOUNT", PARSE_JSON(_s."DOC") AS "DOC", _s."DAY", _s."AT", _s."SEQ", _s."GONE"
  FROM "CORE"."ORDER__STAGE_A1" AS _s
  QUALIFY ROW_NUMBER() OVER (PARTITION BY _s."ID", _s."GROUP" ORDER BY _s."AT" DESC NULLS LAST, COALESCE(_s."GONE", FALSE) DESC, _s."_LF_ROW" DESC) = 1
) AS _s
ON _t."ID" = _s."ID" AND _t."GROUP" = _s."GROUP"
  AND (_t."DAY" >= '2026-03-01'::DATE AND _t."DAY" < '2026-03-03'::DATE
    OR _t."DAY" >= '2026-03-09'::DATE AND _t."DAY" < '2026-03-10'::DATE
    OR _t."DAY" IS NULL)
  AND _t."ID" BETWEEN 1 AND 3
WHEN MATCHED AND ((_t."AT" IS NULL OR _s."AT" > _t."AT") OR (_t."AT" = _s."AT" AND COALESCE(_s."GONE", FALSE) AND NOT COALESCE(_t."GONE", FALSE))) THEN
  UPDATE SET "AMOUNT" = _s."AMOUNT", "DOC" = _s."DOC", "DAY" = _s."DAY", "AT" = _s."AT", "SEQ" = _s."SEQ", "GONE" = _s."GONE", "_LOAD_ID" = 'it\'s \\ $$'
WHEN NOT MATCHED THEN
  INSERT ("ID", "GROUP", "AMOUNT", "DOC", "DAY", "AT", "SEQ", "GONE", "_LOAD_ID")
  VALUES (_s."ID", _s."GROUP", _s."AMOUNT", _s."DOC", _s."DAY", _s."AT", _s."SEQ", _s."GONE", 'it\'s \\ $$');

-- create
CREATE TABLE IF NOT EXISTS "CORE"."ORDER" (
  "ID" NUMBER(38, 0) NOT NULL,
  "GROUP" VARCHAR(8) COLLATE '',
  "AMOUNT" NUMBER(12, 2),
  "DOC" VARIANT,
  "DAY" DATE,
  "AT" TIMESTAMP_NTZ,
  "SEQ" NUMBER(38, 0),
  "GONE" BOOLEAN,
  "_VALID_FROM" TIMESTAMP_NTZ,
  "_VALID_TO" TIMESTAMP_NTZ,
  "_IS_CURRENT" BOOLEAN,
  "_LAST_REPEAT" TIMESTAMP_NTZ
);
-- classify
SELECT _lf_action, _lf_buries, COUNT(*), SUM(_lf_rows)
FROM (
  SELECT
    CASE
      WHEN _s._lf_unsent IS NOT NULL AND (_s._lf_to < _s._lf_unsent) THEN 'late'
      WHEN _s._lf_position IS NOT NULL AND NOT _s._lf_delete AND NOT _s._lf_repeats THEN 'insert'
      WHEN _s._lf_position IS NOT NULL AND _s._lf_delete THEN 'tombstone'
      WHEN _s._lf_position IS NULL AND NOT _s._lf_delete AND _s._lf_to IS DISTINCT FROM _s._lf_was THEN 'close'
      WHEN _s._lf_position IS NULL AND NOT _s._lf_delete AND _s._lf_last_repeat IS DISTINCT FROM _s._lf_was_repeat THEN 'close'
      ELSE 'duplicate'
    END AS _lf_action,
    _s._lf_rows AS _lf_rows,
    _s._lf_position IS NOT NULL AND _s._lf_delete AS _lf_buries
  FROM (
    SELECT *, MAX(CASE WHEN _lf_repeats THEN "AT" ELSE _lf_unsent END) OVER (PARTITION BY "ID", _lf_run) AS _lf_last_repeat
    FROM (
      SELECT *, SUM(CASE WHEN _lf_repeats THEN 0 ELSE 1 END) OVER (
        PARTITION BY "ID" ORDER BY "AT", _lf_delete ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _lf_run
      FROM (
        SELECT *, LEAD("AT") OVER (PARTITION BY "ID", _lf_repeats ORDER BY "AT", _lf_delete) AS _lf_to
        FROM (
          SELECT *, (_lf_position IS NOT NULL AND NOT _lf_delete AND NOT COALESCE(LAG(_lf_delete) OVER (PARTITION BY "ID" ORDER BY "AT", _lf_delete), TRUE)
            AND _lf_tracked_0 IS NOT DISTINCT FROM LAG(_lf_tracked_0) OVER (PARTITION BY "ID" ORDER BY "AT", _lf_delete)) AS _lf_repeats
          FROM (
            SELECT *, COUNT(_lf_position) OVER (PARTITION BY "ID", "AT", _lf_delete) AS _lf_rows
            FROM (
              SELECT _t."ID", _t."AT", FALSE AS _lf_delete, NULL AS _lf_position, _t."_VALID_TO" AS _lf_was, _t."_LAST_REPEAT" AS _lf_was_repeat, CASE WHEN _lf_resent."AT" IS NULL THEN _t."_LAST_REPEAT" END AS _lf_unsent, _t."SEQ" AS _lf_tracked_0
              FROM "CORE"."ORDER" AS _t
              JOIN (
                SELECT DISTINCT _s."ID" FROM "CORE"."ORDER__STAGE_A1" AS _s
              ) AS _s ON _t."ID" = _s."ID"
              LEFT JOIN (
                SELECT DISTINCT _s."ID", _s."AT"
                FROM "CORE"."ORDER__STAGE_A1" AS _s
              ) AS _lf_resent ON _lf_resent."ID" = _s."ID" AND _lf_resent."AT" = _t."_LAST_REPEAT"
              WHERE _t."ID" BETWEEN 1 AND 3
              UNION ALL
              SELECT _s."ID", _s."AT", FALSE AS _lf_delete, _s."_LF_ROW" AS _lf_position, NULL AS _lf_was, NULL AS _lf_was_repeat, NULL AS _lf_unsent, _s."SEQ" AS _lf_tracked_0
              FROM "CORE"."ORDER__STAGE_A1" AS _s
            ) AS _lf_events
            QUALIFY ROW_NUMBER() OVER (PARTITION BY "ID", "AT", _lf_delete ORDER BY _lf_position IS NULL DESC, _lf_position DESC) = 1
          ) AS _lf_distinct
        ) AS _lf_marked
      ) AS _lf_ended
    ) AS _lf_runs
  ) AS _s
) AS _lf_verdicts
GROUP BY _lf_action, _lf_buries;
-- apply
MERGE INTO "CORE"."ORDER" AS _t
USING (
  SELECT _s."ID", _s."AT", _s._lf_to, _lf_batch."GROUP" AS "GROUP", _lf_batch."AMOUNT" AS "AMOUNT", PARSE_JSON(_lf_batch."DOC") AS "DOC", _lf_batch."DAY" AS "DAY", _lf_batch."SEQ" AS "SEQ", _lf_batch."GONE" AS "GONE", _s._lf_last_repeat
  FROM (
    SELECT *, MAX(CASE WHEN _lf_repeats THEN "AT" ELSE _lf_unsent END) OVER (PARTITION BY "ID", _lf_run) AS _lf_last_repeat
    FROM (
      SELECT *, SUM(CASE WHEN _lf_repeats THEN 0 ELSE 1 END) OVER (
        PARTITION BY "ID" ORDER BY "AT", _lf_delete ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _lf_run
      FROM (
        SELECT *, LEAD("AT") OVER (PARTITION BY "ID", _lf_repeats ORDER BY "AT", _lf_delete) AS _lf_to
        FROM (
          SELECT *, (_lf_position IS NOT NULL AND NOT _lf_delete AND NOT COALESCE(LAG(_lf_delete) OVER (PARTITION BY "ID" ORDER BY "AT", _lf_delete), TRUE)
            AND _lf_tracked_0 IS NOT DISTINCT FROM LAG(_lf_tracked_0) OVER (PARTITION BY "ID" ORDER BY "AT", _lf_delete)) AS _lf_repeats
          FROM (
            SELECT *, COUNT(_lf_position) OVER (PARTITION BY "ID", "AT", _lf_delete) AS _lf_rows
            FROM (
              SELECT _t."ID", _t."AT", FALSE AS _lf_delete, NULL AS _lf_position, _t."_VALID_TO" AS _lf_was, _t."_LAST_REPEAT" AS _lf_was_repeat, CASE WHEN _lf_resent."AT" IS NULL THEN _t."_LAST_REPEAT" END AS _lf_unsent, _t."SEQ" AS _lf_tracked_0
              FROM "CORE"."ORDER" AS _t
              JOIN (
                SELECT DISTINCT _s."ID" FROM "CORE"."ORDER__STAGE_A1" AS _s
              ) AS _s ON _t."ID" = _s."ID"
              LEFT JOIN (
                SELECT DISTINCT _s."ID", _s."AT"
                FROM "CORE"."ORDER__STAGE_A1" AS _s
              ) AS _lf_resent ON _lf_resent."ID" = _s."ID" AND _lf_resent."AT" = _t."_LAST_REPEAT"
              WHERE _t."ID" BETWEEN 1 AND 3
              UNION ALL
              SELECT _s."ID", _s."AT", FALSE AS _lf_delete, _s."_LF_ROW" AS _lf_position, NULL AS _lf_was, NULL AS _lf_was_repeat, NULL AS _lf_unsent, _s."SEQ" AS _lf_tracked_0
              FROM "CORE"."ORDER__STAGE_A1" AS _s
            ) AS _lf_events
            QUALIFY ROW_NUMBER() OVER (PARTITION BY "ID", "AT", _lf_delete ORDER BY _lf_position IS NULL DESC, _lf_position DESC) = 1
          ) AS _lf_distinct
        ) AS _lf_marked
      ) AS _lf_ended
    ) AS _lf_runs
  ) AS _s
  LEFT JOIN "CORE"."ORDER__STAGE_A1" AS _lf_batch ON _lf_batch."_LF_ROW" = _s._lf_position
  WHERE (_s._lf_position IS NOT NULL AND NOT _s._lf_delete AND NOT _s._lf_repeats) OR (_s._lf_position IS NULL AND NOT _s._lf_delete AND _s._lf_to IS DISTINCT FROM _s._lf_was) OR (_s._lf_position IS NULL AND NOT _s._lf_delete AND _s._lf_last_repeat IS DISTINCT FROM _s._lf_was_repeat)
) AS _s
ON _t."ID" = _s."ID" AND _t."AT" = _s."AT"
  AND _t."ID" BETWEEN 1 AND 3
WHEN MATCHED THEN
  UPDATE SET "_VALID_TO" = _s._lf_to, "_IS_CURRENT" = (_s._lf_to IS NULL), "_LAST_REPEAT" = _s._lf_last_repeat
WHEN NOT MATCHED THEN
  INSERT ("ID", "GROUP", "AMOUNT", "DOC", "DAY", "AT", "SEQ", "GONE", "_VALID_FROM", "_VALID_TO", "_IS_CURRENT", "_LAST_REPEAT")
  VALUES (_s."ID", _s."GROUP", _s."AMOUNT", _s."DOC", _s."DAY", _s."AT", _s."SEQ", _s."GONE", _s."AT", _s._lf_to, _s._lf_to IS NULL, _s._lf_last_repeat);

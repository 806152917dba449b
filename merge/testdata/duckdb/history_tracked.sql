-- create
CREATE SCHEMA IF NOT EXISTS "core";
-- create
CREATE TABLE IF NOT EXISTS "core"."order" (
  "id" BIGINT NOT NULL,
  "Group" VARCHAR,
  "amount" DECIMAL(12, 2),
  "doc" JSON,
  "day" DATE,
  "at" TIMESTAMPTZ,
  "seq" BIGINT,
  "gone" BOOLEAN,
  "_valid_from" TIMESTAMPTZ,
  "_valid_to" TIMESTAMPTZ,
  "_is_current" BOOLEAN,
  "_last_repeat" TIMESTAMPTZ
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
    SELECT *, MAX(CASE WHEN _lf_repeats THEN "at" ELSE _lf_unsent END) OVER (PARTITION BY "id", _lf_run) AS _lf_last_repeat
    FROM (
      SELECT *, SUM(CASE WHEN _lf_repeats THEN 0 ELSE 1 END) OVER (
        PARTITION BY "id" ORDER BY "at", _lf_delete ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _lf_run
      FROM (
        SELECT *, LEAD("at") OVER (PARTITION BY "id", _lf_repeats ORDER BY "at", _lf_delete) AS _lf_to
        FROM (
          SELECT *, (_lf_position IS NOT NULL AND NOT _lf_delete AND NOT COALESCE(LAG(_lf_delete) OVER (PARTITION BY "id" ORDER BY "at", _lf_delete), TRUE)
            AND _lf_tracked_0 IS NOT DISTINCT FROM LAG(_lf_tracked_0) OVER (PARTITION BY "id" ORDER BY "at", _lf_delete)) AS _lf_repeats
          FROM (
            SELECT *, COUNT(_lf_position) OVER (PARTITION BY "id", "at", _lf_delete) AS _lf_rows
            FROM (
              SELECT _t."id", _t."at", FALSE AS _lf_delete, NULL AS _lf_position, _t."_valid_to" AS _lf_was, _t."_last_repeat" AS _lf_was_repeat, CASE WHEN _lf_resent."at" IS NULL THEN _t."_last_repeat" END AS _lf_unsent, _t."seq" AS _lf_tracked_0
              FROM "core"."order" AS _t
              JOIN (
                SELECT DISTINCT _s."id" FROM "core"."order__stage_a1" AS _s
              ) AS _s ON _t."id" = _s."id"
              LEFT JOIN (
                SELECT DISTINCT _s."id", _s."at"
                FROM "core"."order__stage_a1" AS _s
              ) AS _lf_resent ON _lf_resent."id" = _s."id" AND _lf_resent."at" = _t."_last_repeat"
              WHERE _t."id" BETWEEN 1 AND 3
              UNION ALL
              SELECT _s."id", _s."at", FALSE AS _lf_delete, _s."_lf_row" AS _lf_position, NULL AS _lf_was, NULL AS _lf_was_repeat, NULL AS _lf_unsent, _s."seq" AS _lf_tracked_0
              FROM "core"."order__stage_a1" AS _s
            ) AS _lf_events
            QUALIFY ROW_NUMBER() OVER (PARTITION BY "id", "at", _lf_delete ORDER BY _lf_position IS NULL DESC, _lf_position DESC) = 1
          ) AS _lf_distinct
        ) AS _lf_marked
      ) AS _lf_ended
    ) AS _lf_runs
  ) AS _s
) AS _lf_verdicts
GROUP BY _lf_action, _lf_buries;
-- apply
MERGE INTO "core"."order" AS _t
USING (
  SELECT _s."id", _s."at", _s._lf_to, _lf_batch."Group" AS "Group", _lf_batch."amount" AS "amount", CAST(_lf_batch."doc" AS JSON) AS "doc", _lf_batch."day" AS "day", _lf_batch."seq" AS "seq", _lf_batch."gone" AS "gone", _s._lf_last_repeat
  FROM (
    SELECT *, MAX(CASE WHEN _lf_repeats THEN "at" ELSE _lf_unsent END) OVER (PARTITION BY "id", _lf_run) AS _lf_last_repeat
    FROM (
      SELECT *, SUM(CASE WHEN _lf_repeats THEN 0 ELSE 1 END) OVER (
        PARTITION BY "id" ORDER BY "at", _lf_delete ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _lf_run
      FROM (
        SELECT *, LEAD("at") OVER (PARTITION BY "id", _lf_repeats ORDER BY "at", _lf_delete) AS _lf_to
        FROM (
          SELECT *, (_lf_position IS NOT NULL AND NOT _lf_delete AND NOT COALESCE(LAG(_lf_delete) OVER (PARTITION BY "id" ORDER BY "at", _lf_delete), TRUE)
            AND _lf_tracked_0 IS NOT DISTINCT FROM LAG(_lf_tracked_0) OVER (PARTITION BY "id" ORDER BY "at", _lf_delete)) AS _lf_repeats
          FROM (
            SELECT *, COUNT(_lf_position) OVER (PARTITION BY "id", "at", _lf_delete) AS _lf_rows
            FROM (
              SELECT _t."id", _t."at", FALSE AS _lf_delete, NULL AS _lf_position, _t."_valid_to" AS _lf_was, _t."_last_repeat" AS _lf_was_repeat, CASE WHEN _lf_resent."at" IS NULL THEN _t."_last_repeat" END AS _lf_unsent, _t."seq" AS _lf_tracked_0
              FROM "core"."order" AS _t
              JOIN (
                SELECT DISTINCT _s."id" FROM "core"."order__stage_a1" AS _s
              ) AS _s ON _t."id" = _s."id"
              LEFT JOIN (
                SELECT DISTINCT _s."id", _s."at"
                FROM "core"."order__stage_a1" AS _s
              ) AS _lf_resent ON _lf_resent."id" = _s."id" AND _lf_resent."at" = _t."_last_repeat"
              WHERE _t."id" BETWEEN 1 AND 3
              UNION ALL
              SELECT _s."id", _s."at", FALSE AS _lf_delete, _s."_lf_row" AS _lf_position, NULL AS _lf_was, NULL AS _lf_was_repeat, NULL AS _lf_unsent, _s."seq" AS _lf_tracked_0
              FROM "core"."order__stage_a1" AS _s
            ) AS _lf_events
            QUALIFY ROW_NUMBER() OVER (PARTITION BY "id", "at", _lf_delete ORDER BY _lf_position IS NULL DESC, _lf_position DESC) = 1
          ) AS _lf_distinct
        ) AS _lf_marked
      ) AS _lf_ended
    ) AS _lf_runs
  ) AS _s
  LEFT JOIN "core"."order__stage_a1" AS _lf_batch ON _lf_batch."_lf_row" = _s._lf_position
  WHERE (_s._lf_position IS NOT NULL AND NOT _s._lf_delete AND NOT _s._lf_repeats) OR (_s._lf_position IS NULL AND NOT _s._lf_delete AND _s._lf_to IS DISTINCT FROM _s._lf_was) OR (_s._lf_position IS NULL AND NOT _s._lf_delete AND _s._lf_last_repeat IS DISTINCT FROM _s._lf_was_repeat)
) AS _s
ON _t."id" = _s."id" AND _t."at" = _s."at"
  AND _t."id" BETWEEN 1 AND 3
WHEN MATCHED THEN
  UPDATE SET "_valid_to" = _s._lf_to, "_is_current" = (_s._lf_to IS NULL), "_last_repeat" = _s._lf_last_repeat
WHEN NOT MATCHED THEN
  INSERT ("id", "Group", "amount", "doc", "day", "at", "seq", "gone", "_valid_from", "_valid_to", "_is_current", "_last_repeat")
  VALUES (_s."id", _s."Group", _s."amount", _s."doc", _s."day", _s."at", _s."seq", _s."gone", _s."at", _s._lf_to, _s._lf_to IS NULL, _s._lf_last_repeat);

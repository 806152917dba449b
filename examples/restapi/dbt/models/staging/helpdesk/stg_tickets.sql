SELECT `id`, `status`, `subject`, `updated_at`, NULLIF(SUBSTR(CONCAT(_s.`unreadable`, CASE WHEN _s.`updated_at` IS NOT NULL AND FIRST_VALUE(_s.`updated_at`) OVER (PARTITION BY _s.`id` ORDER BY _s.`_ingested_at` DESC NULLS LAST, _s.`_load_id` DESC NULLS LAST, _s.`_position` DESC NULLS LAST) IS NULL THEN ', updated_at' ELSE '' END), 3), '') AS `unreadable`
FROM (
  SELECT
    CAST(CAST(CASE WHEN (CASE WHEN LOWER(JSON_VALUE(`payload`, '$."id"')) LIKE '%e%' THEN SAFE_CAST(JSON_VALUE(`payload`, '$."id"') AS FLOAT64) <> SAFE_CAST(CAST(SAFE_CAST(SAFE_CAST(JSON_VALUE(`payload`, '$."id"') AS NUMERIC) AS INT64) AS STRING) AS FLOAT64) OR LOWER(JSON_VALUE(`payload`, '$."id"')) LIKE '%._________________%e%' ELSE RTRIM(JSON_VALUE(`payload`, '$."id"'), '0 ') LIKE '%._%' END) THEN CONCAT('not exact: ', JSON_VALUE(`payload`, '$."id"')) ELSE JSON_VALUE(`payload`, '$."id"') END AS NUMERIC) AS INT64) AS `id`,
    JSON_VALUE(`payload`, '$."status"') AS `status`,
    JSON_VALUE(`payload`, '$."subject"') AS `subject`,
    CAST(CASE WHEN (SUBSTR(JSON_VALUE(`payload`, '$."updated_at"'), 2, 2) LIKE '%/%' OR SUBSTR(JSON_VALUE(`payload`, '$."updated_at"'), 2, 2) LIKE '%-%') THEN CONCAT('not exact: ', JSON_VALUE(`payload`, '$."updated_at"')) ELSE JSON_VALUE(`payload`, '$."updated_at"') END AS TIMESTAMP) AS `updated_at`,
    CONCAT(
      CASE WHEN SAFE_CAST(SAFE_CAST(JSON_VALUE(`payload`, '$."id"') AS NUMERIC) AS INT64) IS NULL THEN ', id' ELSE '' END,
      CASE WHEN (TO_JSON_STRING(JSON_QUERY(`payload`, '$."status"')) <> 'null') AND JSON_VALUE(`payload`, '$."status"') IS NULL THEN ', status' ELSE '' END,
      CASE WHEN (TO_JSON_STRING(JSON_QUERY(`payload`, '$."subject"')) <> 'null') AND JSON_VALUE(`payload`, '$."subject"') IS NULL THEN ', subject' ELSE '' END,
      CASE WHEN (TO_JSON_STRING(JSON_QUERY(`payload`, '$."updated_at"')) <> 'null') AND SAFE_CAST(JSON_VALUE(`payload`, '$."updated_at"') AS TIMESTAMP) IS NULL OR (SUBSTR(JSON_VALUE(`payload`, '$."updated_at"'), 2, 2) LIKE '%/%' OR SUBSTR(JSON_VALUE(`payload`, '$."updated_at"'), 2, 2) LIKE '%-%') THEN ', updated_at' ELSE '' END
    ) AS `unreadable`,
    `_ingested_at`, `_load_id`, `_position`
  FROM {{ source('helpdesk', 'raw_tickets') }} AS _lf_raw
) AS _s
QUALIFY ROW_NUMBER() OVER (PARTITION BY _s.`id` ORDER BY _s.`updated_at` DESC NULLS LAST, _s.`_ingested_at` DESC NULLS LAST, _s.`_load_id` DESC NULLS LAST, _s.`_position` DESC NULLS LAST) = 1 OR _s.`id` IS NULL

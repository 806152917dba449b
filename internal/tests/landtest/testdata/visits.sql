-- ledger
SELECT `slot`, `format`, `seq`, `kind`, `load_id`, `attempt`, `committed_at`, `since`, `watermark`, `rows_read`, `rows_inserted`, `rows_updated`, `rows_deleted`, `rows_duplicate`, `rows_stale`, `rows_rejected`, `rows_removed`, `state`
FROM `test`.`landing`.`visits__ledger`
WHERE `slot` = 0 OR `load_id` = 'golden';

-- create
CREATE TABLE IF NOT EXISTS `test`.`landing`.`visits` (
  `page` STRING COLLATE '',
  `count` INT64,
  `_load_id` STRING COLLATE ''
);

-- create
CREATE TABLE IF NOT EXISTS `test`.`landing`.`visits__ledger` (
  `slot` INT64,
  `format` INT64,
  `seq` INT64,
  `kind` STRING COLLATE '',
  `load_id` STRING COLLATE '',
  `attempt` STRING COLLATE '',
  `committed_at` TIMESTAMP,
  `since` STRING COLLATE '',
  `watermark` STRING COLLATE '',
  `rows_read` INT64,
  `rows_inserted` INT64,
  `rows_updated` INT64,
  `rows_deleted` INT64,
  `rows_duplicate` INT64,
  `rows_stale` INT64,
  `rows_rejected` INT64,
  `rows_removed` INT64,
  `state` STRING COLLATE ''
)
PARTITION BY RANGE_BUCKET(`slot`, GENERATE_ARRAY(0, 2, 1))
CLUSTER BY `load_id`
OPTIONS (expiration_timestamp = TIMESTAMP '2200-01-01 00:00:00+00:00')
AS SELECT
  CAST(0 AS INT64) AS `slot`,
  CAST(3 AS INT64) AS `format`,
  CAST(0 AS INT64) AS `seq`,
  CAST('head' AS STRING) AS `kind`,
  CAST('' AS STRING) AS `load_id`,
  CAST('' AS STRING) AS `attempt`,
  CAST(TIMESTAMP '2026-01-01 12:00:00+00:00' AS TIMESTAMP) AS `committed_at`,
  CAST('' AS STRING) AS `since`,
  CAST('' AS STRING) AS `watermark`,
  CAST(0 AS INT64) AS `rows_read`,
  CAST(0 AS INT64) AS `rows_inserted`,
  CAST(0 AS INT64) AS `rows_updated`,
  CAST(0 AS INT64) AS `rows_deleted`,
  CAST(0 AS INT64) AS `rows_duplicate`,
  CAST(0 AS INT64) AS `rows_stale`,
  CAST(0 AS INT64) AS `rows_rejected`,
  CAST(0 AS INT64) AS `rows_removed`,
  CAST('{"loads":0}' AS STRING) AS `state`;

-- head
UPDATE `test`.`landing`.`visits__ledger`
SET `seq` = 1, `watermark` = '', `state` = '{"loads":1}'
WHERE `slot` = 0 AND `seq` = 0;

-- apply
INSERT INTO `test`.`landing`.`visits` (`page`, `count`, `_load_id`)
SELECT _s.`page`, _s.`count`, 'golden'
FROM `test`.`landing`.`visits__stage_attempt` AS _s;

-- entry
INSERT INTO `test`.`landing`.`visits__ledger` (`slot`, `format`, `seq`, `kind`, `load_id`, `attempt`, `committed_at`, `since`, `watermark`, `rows_read`, `rows_inserted`, `rows_updated`, `rows_deleted`, `rows_duplicate`, `rows_stale`, `rows_rejected`, `rows_removed`, `state`)
VALUES (1, 3, 1, 'load', 'golden', 'attempt', TIMESTAMP '2026-01-01 12:00:00+00:00', '', '', 1, 0, 0, 0, 0, 0, 0, 0, '');

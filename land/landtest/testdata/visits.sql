-- ledger
SELECT `slot`, `format`, `seq`, `kind`, `load_id`, `attempt`, `committed_at`, `since`, `watermark`, `rows_read`, `rows_inserted`, `rows_updated`, `rows_deleted`, `rows_duplicate`, `rows_stale`, `rows_rejected`, `rows_removed`, `state`
FROM `test`.`landing`.`visits__ledger`
WHERE `slot` = 0 OR `load_id` = 'golden';

-- create
CREATE TABLE IF NOT EXISTS `test`.`landing`.`visits` (
  `page` STRING,
  `count` INT64,
  `_load_id` STRING
);

-- create
CREATE TABLE IF NOT EXISTS `test`.`landing`.`visits__ledger`
PARTITION BY RANGE_BUCKET(`slot`, GENERATE_ARRAY(0, 2, 1))
CLUSTER BY `load_id`
AS SELECT
  CAST(0 AS INT64) AS `slot`,
  CAST(1 AS INT64) AS `format`,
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

-- create
ALTER TABLE `test`.`landing`.`visits__ledger` SET OPTIONS (expiration_timestamp = NULL);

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
VALUES (1, 1, 1, 'load', 'golden', 'attempt', TIMESTAMP '2026-01-01 12:00:00+00:00', '', '', 1, 0, 0, 0, 0, 0, 0, 0, '');

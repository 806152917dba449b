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
  "gone" BOOLEAN
);
-- census
SELECT COUNT(*) FROM "core"."order" AS _t
WHERE (_t."day" >= DATE '2026-03-01' AND _t."day" < DATE '2026-03-03'
    OR _t."day" >= DATE '2026-03-09' AND _t."day" < DATE '2026-03-10'
    OR _t."day" IS NULL);
-- remove
DELETE FROM "core"."order" AS _t
WHERE (_t."day" >= DATE '2026-03-01' AND _t."day" < DATE '2026-03-03'
    OR _t."day" >= DATE '2026-03-09' AND _t."day" < DATE '2026-03-10'
    OR _t."day" IS NULL);
-- apply
INSERT INTO "core"."order" ("id", "Group", "amount", "doc", "day", "at", "seq", "gone")
SELECT _s."id", _s."Group", _s."amount", CAST(_s."doc" AS JSON), _s."day", _s."at", _s."seq", _s."gone"
FROM "core"."order__stage_a1" AS _s;

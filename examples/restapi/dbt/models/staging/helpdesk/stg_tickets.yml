version: 2

sources:
  - name: "helpdesk"
    database: "test"
    schema: "landing"
    quoting: {database: true, schema: true, identifier: true}
    tables:
      - name: "raw_tickets"
        identifier: "raw_tickets"
        config:
          loaded_at_query: "SELECT COALESCE(MAX(CASE WHEN `state` NOT LIKE '%\"backfill\":true%' THEN `committed_at` END), MAX(`committed_at`)) FROM `test`.`landing`.`raw_tickets__ledger` WHERE `kind` IN ('load', 'checkpoint')"
          freshness:
            error_after: {count: 180, period: minute}

models:
  - name: "stg_tickets"
    columns:
      - name: "id"
        quote: true
        data_tests: [unique, not_null]
      - name: "status"
        quote: true
      - name: "subject"
        quote: true
      - name: "updated_at"
        quote: true
      - name: "unreadable"
        description: "The columns whose value in the payload could not be cast exactly."
        quote: true

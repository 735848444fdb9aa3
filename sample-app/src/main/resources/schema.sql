CREATE TABLE IF NOT EXISTS staged_order (
    id       INT PRIMARY KEY,                      -- the order's own id, so a redelivery adds no row
    cents    INT NOT NULL,
    state    VARCHAR(7) DEFAULT 'WAITING' NOT NULL CHECK (state IN ('WAITING', 'SETTLED', 'PARKED')),
    attempts INT DEFAULT 0 NOT NULL,               -- only the claim with this number may change the row
    due_at   TIMESTAMP(9) WITH TIME ZONE NOT NULL  -- the end of the lease or back-off; or when it was settled or parked
);

CREATE INDEX IF NOT EXISTS staged_order_due ON staged_order (state, due_at);

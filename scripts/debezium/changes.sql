DROP TABLE IF EXISTS accounts;
CREATE EXTENSION IF NOT EXISTS hstore;
CREATE TABLE accounts (
  id bigint PRIMARY KEY, owner text NOT NULL, balance numeric(24, 4), rate numeric, limits numeric(6, 2)[],
  opened date, created timestamp(6), created_ms timestamp(3), updated timestamptz, cutoff time(6), cutoff_ms time(3),
  notes text, photo bytea, document jsonb, tags text[], scores integer[], big_scores bigint[], devices uuid[], labels hstore
);
INSERT INTO accounts VALUES (
  1, 'Zoë', 12345678901234567890.1234, -0.000000000000000000012, '{1.50,NULL,-2}',
  '2024-02-29', '2024-02-29 12:34:56.123456', '2024-02-29 12:34:56.123', '2024-02-29 12:34:56.123456+02', '23:59:59.999999', '01:02:03.004',
  'short', '\x00ff', '{"a": 1}', '{a,b}', '{1,2}', '{3}', '{00000000-0000-4000-8000-000000000001}', 'a=>b'
);
INSERT INTO accounts (id, owner) VALUES (2, 'Bo');
-- After the snapshot
INSERT INTO accounts (id, owner, balance, rate, opened, created, created_ms, updated, cutoff) VALUES (
  9007199254740993, 'Cy', -0.05, 1e20, '1969-12-31', '1969-12-31 23:59:59.999999', '0001-01-01', '9999-12-31 23:59:59.999999Z', '24:00');
INSERT INTO accounts (id, owner, opened, created, created_ms, updated) VALUES (3, 'Di', 'infinity', 'infinity', 'infinity', 'infinity');
INSERT INTO accounts (id, owner, opened, created, created_ms, updated) VALUES (4, 'Ed', '-infinity', '-infinity', '-infinity', '-infinity');
-- Uncompressed values of this size are stored out of line.
ALTER TABLE accounts ALTER notes SET STORAGE EXTERNAL, ALTER photo SET STORAGE EXTERNAL, ALTER document SET STORAGE EXTERNAL,
  ALTER tags SET STORAGE EXTERNAL, ALTER scores SET STORAGE EXTERNAL, ALTER big_scores SET STORAGE EXTERNAL,
  ALTER devices SET STORAGE EXTERNAL, ALTER labels SET STORAGE EXTERNAL;
UPDATE accounts SET notes = repeat('n', 2100), photo = repeat('p', 2100)::bytea, document = to_jsonb(repeat('d', 2100)),
  tags = ARRAY[repeat('t', 2100)], scores = array_fill(7, '{530}'), big_scores = array_fill(8, '{270}'),
  devices = array_fill('00000000-0000-4000-8000-000000000001'::uuid, '{135}'), labels = hstore('k', repeat('v', 2100)) WHERE id = 2;
UPDATE accounts SET balance = 5 WHERE id = 2;
UPDATE accounts SET owner = 'Bob' WHERE id = 2;
DELETE FROM accounts WHERE id = 3;
UPDATE accounts SET id = 5 WHERE id = 2;
ALTER TABLE accounts REPLICA IDENTITY FULL;
UPDATE accounts SET balance = 6 WHERE id = 5;
DELETE FROM accounts WHERE id = 1;
TRUNCATE accounts;

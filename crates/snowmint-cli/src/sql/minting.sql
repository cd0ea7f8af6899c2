-- snowmint_next_id() mints as node {node}, which nothing else may use. It needs PostgreSQL 15 or later.
-- Another role that mints needs: GRANT USAGE, UPDATE ON SEQUENCE snowmint_counter, snowmint_tick TO ...
-- This is one statement, so it installs whole or not at all. It is safe to run again.
DO $install$
DECLARE
  installed text;
BEGIN
-- Installations take turns.
PERFORM pg_advisory_xact_lock({lock_space}, 0);

SELECT relnamespace::regnamespace INTO installed FROM pg_class
  WHERE relname = 'snowmint_counter' AND obj_description(oid, 'pg_class') = 'node {node}'
    AND relnamespace::regnamespace::text <> quote_ident(current_schema);
IF FOUND THEN
  RAISE 'node {node} already mints in the schema %, and two counters would repeat IDs', installed
    USING HINT = format('Call %s.snowmint_next_id(), or assign another node.', installed);
END IF;

IF to_regclass(format('%I.snowmint_tick', current_schema)) IS NULL THEN
  -- The latest tick that was opened. It is in the write-ahead log before any row with an ID of that tick.
  CREATE SEQUENCE snowmint_tick MINVALUE 0 MAXVALUE {last_tick};
  -- The open tick, shifted left by {count_bits}, plus the calls made in it. Being unlogged, it returns to its
  -- negative start after a crash or a failover, which is how we learn of one.
  CREATE UNLOGGED SEQUENCE snowmint_counter MINVALUE -4611686018427387904;
  PERFORM setval('snowmint_counter', {per_tick});
END IF;

installed := obj_description('snowmint_tick'::regclass, 'pg_class');
IF installed <> '{layout}' THEN
  RAISE 'this database mints in the layout %, not {layout}', installed
    USING HINT = 'Another layout can repeat the IDs of this one. See "Change a layout or epoch" in docs/deploy.md.';
END IF;
COMMENT ON SEQUENCE snowmint_tick IS '{layout}';
COMMENT ON SEQUENCE snowmint_counter IS 'node {node}';

{reading}
-- Returns a value of the counter that is the caller's own, in a tick that is not behind the clock.
--
-- setval never moves the counter back, though others call nextval meanwhile: only the holder of the lock changes
-- the tick. A session that finds the tick used up waits for the lock, so the count cannot grow into the tick's bits.
CREATE OR REPLACE FUNCTION snowmint_open_tick(counter regclass, last_tick regclass) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  state bigint;
  due bigint;
BEGIN
  -- Trying first spares the usual call a PERFORM, which runs a whole query.
  IF NOT pg_try_advisory_xact_lock({lock_space}, counter::int) THEN
    PERFORM pg_advisory_xact_lock({lock_space}, counter::int);
  END IF;
  due := floor({clock});
  IF due NOT BETWEEN 0 AND {last_tick} THEN
    RAISE 'the time is %, and snowmint_next_id() mints from {first_time} to {last_time}',
      clock_timestamp() USING ERRCODE = 'datetime_field_overflow';
  END IF;
  state := nextval(counter);
  IF state < 0 THEN
    -- The crash or failover may have lost the latest ticks that were opened.
    due := greatest(due, nextval(last_tick)) + {skipped_ticks};
  ELSIF state >> {count_bits} >= due THEN
    IF state & {count_mask} < {per_tick} THEN
      -- Another session opened the tick while we waited for the lock.
      RAISE SQLSTATE 'SM000';
    END IF;
    -- The tick is used up. pg_sleep would stall us for as long as the clock steps back meanwhile.
    WHILE due = floor({clock}) LOOP END LOOP;
    due := greatest(floor({clock})::bigint, (nextval(counter) >> {count_bits}) + 1);
  END IF;
  state := setval(counter, setval(last_tick, due) << {count_bits});
  -- Any error frees the lock at once, be it this one or a cancellation. Sequences are not rolled back.
  RAISE SQLSTATE 'SM000';
EXCEPTION WHEN SQLSTATE 'SM000' THEN
  RETURN state;
END $$;

-- No two calls get the same value of the counter, so within a tick they need no lock.
-- The body names the schema, so that it works whatever the caller's search_path is.
EXECUTE 'CREATE OR REPLACE FUNCTION snowmint_next_id() RETURNS bigint LANGUAGE plpgsql AS ' || quote_literal(format($$
DECLARE
  state bigint := nextval(%2$L);
BEGIN
  IF state >> {count_bits} <= {clock_a_tick_ago}
    OR state & {count_mask} >= {per_tick}
  THEN
    state := %1$I.snowmint_open_tick(%2$L, %3$L);
  END IF;
  RETURN {id};
END $$,
  current_schema, format('%I.snowmint_counter', current_schema), format('%I.snowmint_tick', current_schema)));
{tagged}END $install$;

//! `snowmint layout --sql`: a layout's arithmetic in a database's own language.

mod minting;

use snowmint::{Field, Layout};

use crate::failure::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Database {
    #[value(alias = "postgresql")]
    Postgres,
    #[value(alias = "mariadb")]
    Mysql,
    Sqlite,
}

/// With a node, the script also lets the database mint as that node.
pub fn script(layout: &Layout, database: Database, node: Option<u64>) -> Result<String, Failure> {
    let terms = Terms { layout, epoch: layout.epoch().unix_ms(), tick: layout.tick().as_millis() };
    let body = match (database, node) {
        (Database::Postgres, Some(node)) => minting::script(layout, node, &postgres(&terms))?,
        (_, Some(_)) => {
            return Err(Failure::usage("--node needs --sql postgres: no other database can mint"));
        }
        (Database::Postgres, None) => postgres(&terms),
        (Database::Mysql, None) => mysql(&terms),
        (Database::Sqlite, None) => sqlite(&terms),
    };
    Ok(format!("-- For IDs in the layout {layout}\n{body}"))
}

/// Expressions that read the same in all three databases.
struct Terms<'a> {
    layout: &'a Layout,
    epoch: u64,
    tick: u128,
}

impl Terms<'_> {
    fn time_field(&self) -> &Field {
        &self.layout.fields()[0]
    }

    fn ids_per_tick(&self) -> u64 {
        1 << self.time_field().shift()
    }

    fn unix_ms(&self, id: &str) -> String {
        format!("({} * {} + {})", read(id, self.time_field()), self.tick, self.epoch)
    }

    /// The node fields, joined in order.
    fn node(&self, id: &str) -> String {
        let fields = self.layout.fields().iter().filter(|field| field.is_node());
        let joined = fields.fold(None, |higher, field| match higher {
            None => Some(read(id, field)),
            Some(higher) => Some(format!("(({higher} << {}) | {})", field.bits(), read(id, field))),
        });
        // Without node fields the node is 0, but NULL still gives NULL.
        self.if_it_fits(id, &joined.unwrap_or(format!("({id} & 0)")))
    }

    /// What `define` makes of `snowmint_node` and, if the layout has a tag, of `snowmint_tag`. It is given the
    /// name and the expression.
    fn numbers(&self, id: &str, define: impl Fn(&str, &str) -> String) -> String {
        let tag = self.layout.tag().map(|tag| define("snowmint_tag", &self.if_it_fits(id, &read(id, tag))));
        define("snowmint_node", &self.node(id)) + &tag.unwrap_or_default()
    }

    /// NULL for an ID with a bit above the layout's, which `Layout::decode` refuses.
    fn if_it_fits(&self, id: &str, value: &str) -> String {
        match self.layout.bits() {
            64 => value.into(),
            bits => format!("CASE WHEN ({id} >> {bits}) = 0 THEN {value} END"),
        }
    }
}

/// The mask also drops the sign that a signed shift carries down, so an ID above 2^63 reads rightly.
fn read(id: &str, field: &Field) -> String {
    format!("(({id} >> {}) & {})", field.shift(), (1_u64 << field.bits()) - 1)
}

/// Sums on a `timestamp` are immutable, unlike those on a `timestamptz`, and the planner inlines only then.
/// Days and milliseconds are added apart, because a multiple of an interval is worked out in floating point.
fn postgres(terms: &Terms<'_>) -> String {
    let (epoch, tick, per_tick) = (terms.epoch, terms.tick, terms.ids_per_tick());
    let ms = terms.unix_ms("id");
    let numbers = terms.numbers("id", |name, value| {
        format!(
            "CREATE OR REPLACE FUNCTION {name}(id bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
  SELECT {value}
$$;

"
        )
    });
    let time = terms.if_it_fits(
        "id",
        &format!(
            "(timestamp '1970-01-01'
    + {ms} / 86400000 * interval '1 day'
    + {ms} % 86400000 * interval '1 millisecond'
  ) AT TIME ZONE 'UTC'"
        ),
    );
    let since_epoch = format!("floor(extract(epoch FROM t AT TIME ZONE 'UTC')::numeric * 1000) - {epoch}");
    format!(
        "-- An index on one of these must be rebuilt if you replace it with another layout's.

CREATE OR REPLACE FUNCTION snowmint_time(id bigint) RETURNS timestamptz
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
  SELECT {time}
$$;

{numbers}-- The smallest ID of the tick that holds the time; 0 before the epoch, and at most the largest bigint.
CREATE OR REPLACE FUNCTION snowmint_first_id(t timestamptz) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
  SELECT CASE WHEN {since_epoch} < 0 THEN 0
    WHEN t IS NOT NULL THEN least(div({since_epoch}, {tick}) * {per_tick}, {largest})::bigint END
$$;
",
        largest = i64::MAX
    )
}

/// Each body is one statement, so a client needs no DELIMITER.
fn mysql(terms: &Terms<'_>) -> String {
    let (epoch, tick, per_tick) = (terms.epoch, terms.tick, terms.ids_per_tick());
    let sum = format!(
        "TIMESTAMP '1970-01-01 00:00:00.000' + INTERVAL ({} * 1000) MICROSECOND",
        terms.unix_ms("id")
    );
    let time = terms.if_it_fits("id", &sum);
    let numbers = terms.numbers("id", |name, value| {
        format!(
            "DROP FUNCTION IF EXISTS {name};
CREATE FUNCTION {name}(id BIGINT UNSIGNED) RETURNS BIGINT UNSIGNED DETERMINISTIC NO SQL
  RETURN {value};

"
        )
    });
    format!(
        "-- Times are in UTC, whatever the session's time zone.

-- With the binary log on, creating a function needs the SUPER privilege, or else the server's setting
-- log_bin_trust_function_creators = 1. Without either, error 1419 ends the script here, before it drops anything.
CREATE FUNCTION snowmint_probe() RETURNS INT DETERMINISTIC NO SQL
  COMMENT 'With the binary log on, this needs SUPER or log_bin_trust_function_creators = 1' RETURN 0;
DROP FUNCTION snowmint_probe;

DROP FUNCTION IF EXISTS snowmint_time;
CREATE FUNCTION snowmint_time(id BIGINT UNSIGNED) RETURNS DATETIME(3) DETERMINISTIC NO SQL
  RETURN {time};

{numbers}-- The smallest ID of the tick that holds the time; 0 before the epoch, and at most the largest BIGINT UNSIGNED.
DROP FUNCTION IF EXISTS snowmint_first_id;
CREATE FUNCTION snowmint_first_id(t DATETIME(6)) RETURNS BIGINT UNSIGNED DETERMINISTIC NO SQL
  RETURN LEAST({largest}, {per_tick} * CAST(
    GREATEST(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', t) DIV 1000 - {epoch}, 0) DIV {tick} AS DECIMAL(20)));
",
        largest = u64::MAX
    )
}

/// `snowmint_first_id` multiplies instead of shifting. Past 2^63 SQLite then gives a REAL that is larger than every
/// ID, where a shift would give a negative number.
fn sqlite(terms: &Terms<'_>) -> String {
    let (epoch, tick, per_tick) = (terms.epoch, terms.tick, terms.ids_per_tick());
    let ms = terms.unix_ms(":id");
    let numbers = terms.numbers(":id", |name, value| format!("SELECT {value} AS {name};\n\n"));
    let text = format!(
        "strftime('%Y-%m-%dT%H:%M:%S', {ms} / 1000, 'unixepoch')\n  || printf('.%03dZ', {ms} % 1000)"
    );
    let time = terms.if_it_fits(":id", &text);
    format!(
        "-- SQLite cannot define a function in SQL. Put a column or a value in place of :id and :time, and use
-- these expressions in a query, a view, an index or a generated column.

SELECT {time} AS snowmint_time;

{numbers}-- The smallest ID of the tick that holds the time; 0 before the epoch.
SELECT max(CAST(round((julianday(:time) - 2440587.5) * 86400000) AS INTEGER) - {epoch}, 0)
  / {tick} * {per_tick} AS snowmint_first_id;
"
    )
}

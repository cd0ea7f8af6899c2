//! What a PostgreSQL server can tell a role about lost writes.
//!
//! Any function may have been revoked, and hosted servers lack some. A statement that so much as mentions such a
//! function fails. So each connection first finds out which sources it can read, and its writes read just those.

use snowmint::lease::{History, StoreError};

/// One fact about the server.
#[derive(Debug, PartialEq, Eq)]
struct Source {
    key: &'static str,
    /// A function that not every server has, or that not every role may call.
    function: &'static str,
    /// Null means that the fact is not known just now.
    expression: &'static str,
}

const SYSTEM: Source = Source {
    key: "system",
    function: "pg_control_system",
    expression: "(SELECT system_identifier FROM pg_control_system())",
};

/// The name of every WAL file starts with the present timeline, whichever position is asked about.
const TIMELINE: Source =
    Source { key: "timeline", function: "pg_walfile_name", expression: "left(pg_walfile_name('0/1'), 8)" };

/// The last checkpoint shows the old timeline for a while after a promotion. It can be trusted if the server has
/// replayed no WAL since it started, as after a clean stop. So a database that scales to zero keeps its timeline.
const CHECKPOINT: Source = Source {
    key: "timeline",
    function: "pg_control_checkpoint",
    expression: "(SELECT lpad(upper(to_hex(timeline_id)), 8, '0') FROM pg_control_checkpoint()
        WHERE pg_last_wal_replay_lsn() IS NULL)",
};

/// Aurora's storage is its own, so its timeline says nothing. A failover or a restore leads to another instance.
const AURORA: Source = Source {
    key: "instance",
    function: "aurora_db_instance_identifier",
    expression: "aurora_db_instance_identifier()",
};

/// The last resort. A standby was started at another time than its primary, but a restart changes this too.
const START: Source = Source {
    key: "start",
    function: "pg_postmaster_start_time",
    expression: "(extract(epoch FROM pg_postmaster_start_time()) * 1000000)::int8",
};

const SOURCES: [&Source; 5] = [&SYSTEM, &TIMELINE, &CHECKPOINT, &AURORA, &START];

/// These need no privilege. A table that was restored from a dump has a new OID. On Neon the timeline is always 1,
/// and a restore leads to a new branch instead. Aurora is known by its function, even to a role that may not call it.
const ALWAYS: &str = "'table=' || to_regclass('snowmint_leases')::oid,
    'branch=' || nullif(current_setting('neon.timeline_id', true), ''),
    'aurora=' || to_regproc('aurora_db_instance_identifier')";

/// A connection of either driver.
pub trait Ask {
    /// Runs a statement that gives one row of one text.
    fn text(&mut self, statement: &str) -> impl Future<Output = Result<String, StoreError>> + Send;
}

/// The sources that one role can read on one server.
#[derive(Clone, Debug, Default)]
pub struct Evidence(Vec<&'static Source>);

impl Evidence {
    /// Ask a primary: a standby cannot read the timeline, which would look like a lack of privilege.
    pub async fn find(mut server: impl Ask) -> Result<Self, StoreError> {
        // Asking the catalog first keeps errors out of the server's log.
        let names = SOURCES.map(|source| format!("'{}'", source.function)).join(", ");
        let permitted = format!(
            "SELECT concat(string_agg(name, ' ')) FROM unnest(ARRAY[{names}]) AS name
            WHERE has_function_privilege(to_regproc(name), 'EXECUTE')"
        );
        let permitted = server.text(&permitted).await?;
        let is_permitted = |source: &&Source| permitted.split(' ').any(|name| name == source.function);
        let mut found = Self(SOURCES.into_iter().filter(is_permitted).collect());
        if !found.is_readable(&mut server).await? {
            // A hosted server may have a function, and refuse to run it.
            for source in std::mem::take(&mut found.0) {
                if Self(vec![source]).is_readable(&mut server).await? {
                    found.0.push(source);
                }
            }
        }
        // The checkpoint is not needed beside the timeline, and not enough without the start time.
        if found.has(&TIMELINE) || !found.has(&START) {
            found.0.retain(|source| **source != CHECKPOINT);
        }
        Ok(found)
    }

    /// An expression of type `text`, for [`history`].
    pub fn expression(&self) -> String {
        let parts = self.0.iter().map(|source| format!(", '{}=' || {}", source.key, source.expression));
        format!("concat_ws(';', {ALWAYS}{})", parts.collect::<String>())
    }

    /// For `Store::shown_losses`.
    pub async fn describe(&self, mut server: impl Ask) -> Result<String, StoreError> {
        let facts = self.read(&mut server).await?;
        let (deciding, can_read_start) = (deciding_fact(&facts), self.has(&START));
        let failover = match deciding {
            "branch" => "a move to another Neon branch",
            "instance" if self.has(&AURORA) => "a move to another Aurora instance",
            "timeline" if self.has(&TIMELINE) => "a promoted standby or a point-in-time recovery",
            "timeline" if self.has(&CHECKPOINT) => {
                "a promoted standby, though a crash looks the same since this role cannot call pg_walfile_name"
            }
            "timeline" if can_read_start => {
                "a promoted standby, though any restart looks the same since this role cannot call pg_walfile_name"
            }
            _ if can_read_start => {
                "a failover, though any restart looks the same since this role cannot call aurora_db_instance_identifier"
            }
            _ => return Ok("nothing, until this role may call pg_postmaster_start_time".into()),
        };
        Ok(format!("a restored dump, and {failover}"))
    }

    /// For `Dial::identify`. Two servers are never started in the same microsecond. A role that cannot read that
    /// time goes by the address at which the server was reached, by us or by a pooler.
    pub async fn identify(&self, mut server: impl Ask) -> Result<String, StoreError> {
        let identity =
            if self.has(&START) { START.expression } else { "inet_server_addr(), ' ', inet_server_port()" };
        server.text(&format!("SELECT concat({identity})")).await
    }

    /// The text for [`history`].
    pub async fn read(&self, server: &mut impl Ask) -> Result<String, StoreError> {
        server.text(&format!("SELECT {}", self.expression())).await
    }

    fn has(&self, source: &Source) -> bool {
        self.0.contains(&source)
    }

    async fn is_readable(&self, server: &mut impl Ask) -> Result<bool, StoreError> {
        match self.read(server).await {
            Err(error) if error.is_retryable() => Err(error),
            outcome => Ok(outcome.is_ok()),
        }
    }
}

/// Reads the value of [`Evidence::expression`].
///
/// Facts that stay the same through a failover give no history. It would match the recorded one, and hide from
/// the protocol that this client must wait.
pub fn history(facts: &str) -> Option<History> {
    let (fact, deciding) = (|key| fact(facts, key), deciding_fact(facts));
    fact(deciding).or(fact("start"))?;
    // Stored records hold this name and position, so their form is fixed. A restored table has a higher OID, so
    // the position falls as the OID rises.
    let mut history = match (fact("system"), fact("timeline")) {
        (Some(system), Some(timeline)) => {
            let table = fact("table").and_then(|oid| oid.parse::<u32>().ok());
            History::new(format!("postgres {system} timeline {timeline}"))
                .at(table.map_or(0, |oid| (u32::MAX - oid).into()))
        }
        _ => History::default(),
    };
    for key in ["system", "timeline", "table", "branch", "instance"] {
        if let Some(value) = fact(key) {
            history = history.part(key, value);
        }
    }
    // Every role gives the start time, so that it is on record for those that cannot read the deciding fact.
    Some(match fact("start") {
        Some(start) => history.fallback(deciding, start),
        None => history,
    })
}

/// The key of the fact that shows a failover on this kind of server.
fn deciding_fact(facts: &str) -> &'static str {
    match (fact(facts, "branch"), fact(facts, "aurora")) {
        (Some(_), _) => "branch",
        (_, Some(_)) => "instance",
        _ => "timeline",
    }
}

fn fact<'a>(facts: &'a str, key: &str) -> Option<&'a str> {
    facts.split(';').find_map(|fact| fact.strip_prefix(key)?.strip_prefix('='))
}

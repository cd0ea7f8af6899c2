//! Tests that any [`Store`] can be put through.

use std::{
    error::Error,
    fmt, thread,
    time::{Duration, Instant, SystemTime},
};

use crate::{
    Generator, Layout,
    lease::{
        History, Lease, Namespace, Store, Swap,
        calls::{CALL_TIMEOUT, off_thread, persist},
    },
};

const RACERS: usize = 4;
const INCREMENTS: usize = 10;

type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;
type Connect<'a> = &'a (dyn Fn() -> Box<dyn Store> + Sync);

/// Runs the suite. Each call of `connect` must open the same namespace, which starts empty and is left
/// with test keys in it.
///
/// It covers comparison, races between connections, deadlines, the clock, the history, calls for many keys
/// and a whole lease. It cannot cover durability across a crash, the history after a failover, or a server
/// that hangs: test those against your server.
///
/// ```
/// use snowmint::lease::{MemoryStore, conformance};
///
/// let store = MemoryStore::new();
/// conformance::check(|| store.clone())?;
/// # Ok::<(), conformance::Failure>(())
/// ```
///
/// # Errors
///
/// At the first rule that the store breaks.
pub fn check<S: Store>(connect: impl Fn() -> S + Sync) -> Result<(), Failure> {
    type Rule = fn(Connect<'_>) -> Outcome;
    let rules: [(&str, Rule); 9] = [
        ("an absent key is created once", absent_keys),
        ("whole values are compared, byte for byte", whole_values),
        ("one of many racing creations wins", racing_creations),
        ("racing swaps lose no update", racing_swaps),
        ("a call returns soon after its deadline", deadlines),
        ("the store's clock tells the time", clock),
        ("the history holds steady, and comes with every swap or with none", history),
        ("many keys at once are answered as they would be one by one", many_keys),
        ("leases get distinct nodes", leases),
    ];
    let connect = || -> Box<dyn Store> { Box::new(connect()) };
    rules.into_iter().try_for_each(|(rule, test)| {
        let outcome = off_thread(|| Ok(test(&connect))).unwrap_or_else(|error| Err(error.into()));
        outcome.map_err(|cause| Failure { rule, cause: cause.to_string() })
    })
}

/// A store broke a rule of the [`Store`] trait.
///
/// ```
/// use snowmint::lease::{MemoryStore, conformance};
///
/// // These connections do not share their keys.
/// let failure = conformance::check(MemoryStore::new).unwrap_err();
/// assert!(failure.to_string().contains("an absent key is created once"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    rule: &'static str,
    cause: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the store breaks the rule that {}: {}", self.rule, self.cause)
    }
}

impl Error for Failure {}

fn require(holds: bool, otherwise: impl fmt::Display) -> Outcome {
    if holds { Ok(()) } else { Err(otherwise.to_string().into()) }
}

/// Not retried: a repeat could turn a true into a false.
fn swap(store: &dyn Store, key: &str, expected: Option<&[u8]>, new: &[u8]) -> Outcome<bool> {
    Ok(store.compare_and_swap(key, expected, new, Instant::now() + CALL_TIMEOUT)?)
}

/// A swap among racers, which may slow a sound store until a call times out. `None` if the outcome is unknown.
fn contested_swap(
    store: &dyn Store,
    key: &str,
    expected: Option<&[u8]>,
    new: &[u8],
) -> Outcome<Option<bool>> {
    match store.compare_and_swap(key, expected, new, Instant::now() + CALL_TIMEOUT) {
        Err(error) if error.is_retryable() => Ok(None),
        answer => Ok(Some(answer?)),
    }
}

fn await_value(store: &dyn Store, key: &str, expected: Option<&[u8]>) -> Outcome {
    await_fit(store, key, format_args!("{expected:?}"), |found| found == expected)
}

/// Reads may be stale, but not for long.
fn await_fit(
    store: &dyn Store,
    key: &str,
    wanted: fmt::Arguments<'_>,
    fits: impl Fn(Option<&[u8]>) -> bool,
) -> Outcome {
    let limit = Instant::now() + Duration::from_secs(2);
    loop {
        let found = persist(|deadline| store.get(key, deadline))?;
        if fits(found.as_deref()) || Instant::now() > limit {
            return require(fits(found.as_deref()), format_args!("{key:?} holds {found:?}, not {wanted}"));
        }
        thread::sleep(Duration::from_millis(10));
    }
}

fn race<T: Send>(
    connect: Connect<'_>,
    racer: impl Fn(usize, Box<dyn Store>) -> Outcome<T> + Sync,
) -> Outcome<Vec<T>> {
    let stores: Vec<Box<dyn Store>> = (0..RACERS).map(|_| connect()).collect();
    thread::scope(|scope| {
        let racer = &racer;
        let racers: Vec<_> =
            stores.into_iter().enumerate().map(|(at, store)| scope.spawn(move || racer(at, store))).collect();
        racers
            .into_iter()
            .map(|racer| racer.join().unwrap_or_else(|_| Err("a call panicked".into())))
            .collect()
    })
}

fn absent_keys(connect: Connect<'_>) -> Outcome {
    let store = &*connect();
    await_value(store, "test-1", None)?;
    require(!swap(store, "test-1", Some(b""), b"a")?, "an absent key matched the empty value")?;
    require(swap(store, "test-1", None, b"a")?, "an absent key was not created")?;
    require(!swap(store, "test-1", None, b"b")?, "a key was created twice")?;
    await_value(&*connect(), "test-1", Some(b"a"))?;
    await_value(store, "test", None)?;
    await_value(store, "test-10", None)
}

fn whole_values(connect: Connect<'_>) -> Outcome {
    let store = &*connect();
    let every_byte: Vec<u8> = (0..=255).cycle().take(4096).collect();
    let values: [&[u8]; 7] = [b"ab", b"a", b"AB", b"ab ", b"", &every_byte, &every_byte[..4095]];
    let mut current = None;
    for value in values {
        require(swap(store, "test-values", current, value)?, "a matching swap was refused")?;
        current = Some(value);
        for other in values.into_iter().map(Some).chain([None]).filter(|other| *other != current) {
            require(!swap(store, "test-values", other, b"wrong")?, "a swap matched a different value")?;
        }
        await_value(store, "test-values", current)?;
    }
    Ok(())
}

fn racing_creations(connect: Connect<'_>) -> Outcome {
    let keys: Vec<String> = (0..INCREMENTS).map(|at| format!("test-race-{at}")).collect();
    let answers = race(connect, |at, store| {
        keys.iter().map(|key| contested_swap(&*store, key, None, &[at as u8])).collect::<Outcome<Vec<_>>>()
    })?;
    let store = connect();
    keys.iter().enumerate().try_for_each(|(round, key)| {
        let told = |answer: Option<bool>| -> Vec<u8> {
            (0..RACERS).filter(|at| answers[*at][round] == answer).map(|at| at as u8).collect()
        };
        match (told(Some(true)), told(None)) {
            (winners, _) if winners.len() == 1 => await_value(&*store, key, Some(&winners)),
            (winners, unsure) if winners.is_empty() && !unsure.is_empty() => {
                // Whoever was told "false" met a value. If nobody was, there need be none.
                await_fit(&*store, key, format_args!("one of {unsure:?}"), |found| match found {
                    Some(value) => matches!(value, [racer] if unsure.contains(racer)),
                    None => unsure.len() == RACERS,
                })
            }
            (winners, _) => Err(format!("{} racers won {key:?}", winners.len()).into()),
        }
    })
}

fn racing_swaps(connect: Connect<'_>) -> Outcome {
    let limit = Instant::now() + Duration::from_secs(60);
    let unsure = race(connect, |_, store| {
        let (mut done, mut unsure) = (0, 0);
        while done < INCREMENTS {
            require(Instant::now() < limit, "swaps kept failing")?;
            let old = persist(|deadline| store.get("test-count", deadline))?;
            let new = [old.as_deref().unwrap_or_default(), b"+"].concat();
            match contested_swap(&*store, "test-count", old.as_deref(), &new)? {
                Some(matched) => done += usize::from(matched),
                None => unsure += 1,
            }
        }
        Ok(unsure)
    })?;
    let lengths = RACERS * INCREMENTS..=RACERS * INCREMENTS + unsure.iter().sum::<usize>();
    await_fit(&*connect(), "test-count", format_args!("{lengths:?} plus signs"), |found| {
        found.is_some_and(|value| lengths.contains(&value.len()) && value.iter().all(|byte| *byte == b'+'))
    })
}

fn deadlines(connect: Connect<'_>) -> Outcome {
    let (store, now) = (connect(), Instant::now());
    // A late call may succeed or fail, but it must not answer wrongly, or for good.
    let answers = [
        store.get("test-1", now).map(|found| found.is_some()),
        store.compare_and_swap("test-late", None, b"a", now),
    ];
    require(now.elapsed() < Duration::from_secs(2), "calls with no time left took over 2 s")?;
    for answer in answers {
        require(
            answer.as_ref().map_or_else(|error| error.is_retryable(), |right| *right),
            format_args!("a late call gave {answer:?}"),
        )?;
    }
    await_value(&*store, "test-1", Some(b"a"))
}

fn clock(connect: Connect<'_>) -> Outcome {
    let store = connect();
    let Some(theirs) = persist(|deadline| store.now(deadline))? else {
        return Ok(());
    };
    let gap = theirs.duration_since(SystemTime::now()).unwrap_or_else(|behind| behind.duration());
    require(gap < Duration::from_secs(60), format_args!("it is {gap:?} from this machine's"))
}

fn history(connect: Connect<'_>) -> Outcome {
    let stores = [connect(), connect()];
    let (one, two): (&[u8], &[u8]) = (b"1", b"2");
    let cases = [
        (Some(one), one, false),
        (None, one, true),
        (None, two, false),
        (Some(one), two, true),
        (Some(one), two, false),
        (Some(two), two, true),
    ];
    let mut seen: Vec<Option<History>> = Vec::new();
    for ((expected, new, should_match), store) in cases.into_iter().zip(stores.iter().cycle()) {
        let deadline = Instant::now() + CALL_TIMEOUT;
        let (matched, history) = store.swap_with_history("test-history", expected, new, deadline)?;
        require(matched == should_match, format_args!("a swap from {expected:?} to {new:?} gave {matched}"))?;
        seen.push(history);
    }
    let is_steady = seen.windows(2).all(|pair| match pair {
        [Some(earlier), Some(later)] => later.continues(earlier),
        _ => pair[0] == pair[1],
    });
    require(is_steady, format_args!("the histories were {seen:?}"))
}

/// Calls `some` until it has answered for every item.
fn answer_all<I, T>(items: &[I], some: impl Fn(&[I], Instant) -> Outcome<Vec<T>>) -> Outcome<Vec<T>> {
    let mut answers = Vec::new();
    while answers.len() < items.len() {
        let rest = &items[answers.len()..];
        let more = some(rest, Instant::now() + CALL_TIMEOUT)?;
        let (asked, got) = (rest.len(), more.len());
        require((1..=asked).contains(&got), format_args!("{asked} keys got {got} answers"))?;
        answers.extend(more);
    }
    Ok(answers)
}

fn many_keys(connect: Connect<'_>) -> Outcome {
    let store = &*connect();
    // Not in sorted order. There are more than the 128 that etcd takes in one request, but only the
    // first few are written, which keeps the check quick on a store that has no batches.
    let names: Vec<String> = (0..150).rev().map(|at| format!("test-many-{at}")).collect();
    let keys: Vec<&str> = names.iter().map(String::as_str).collect();
    let swap_all =
        |swaps: &[Swap<'_>]| answer_all(swaps, |rest, deadline| Ok(store.swap_many(rest, deadline)?));
    let first: Vec<_> = keys[..4].iter().map(|key| Swap::new(key, None, key.as_bytes())).collect();
    require(swap_all(&first)? == [true; 4], "absent keys were not created")?;
    let matched = swap_all(&[
        Swap::new(keys[0], None, b"wrong"),
        Swap::new(keys[1], Some(keys[1].as_bytes()), b""),
        Swap::new(keys[2], Some(keys[1].as_bytes()), b"wrong"),
        Swap::new(keys[4], Some(b""), b"wrong"),
        Swap::new(keys[5], None, b"\0\xff"),
    ])?;
    require(matched == [false, true, false, false, true], format_args!("mixed swaps gave {matched:?}"))?;
    await_value(store, keys[5], Some(b"\0\xff"))?;
    let own_name = |at: usize| Some(keys[at].as_bytes());
    let written = [own_name(0), Some(b""), own_name(2), own_name(3), None, Some(b"\0\xff")];
    let found = answer_all(&keys, |rest, deadline| Ok(store.get_many(rest, deadline)?))?;
    found.iter().enumerate().try_for_each(|(at, found)| {
        let expected = written.get(at).copied().flatten();
        require(found.as_deref() == expected, format_args!("{:?} gave {found:?}, not {expected:?}", keys[at]))
    })
}

fn leases(connect: Connect<'_>) -> Outcome {
    // An ID space of its own, since a lease leaves alone the nodes that other tests in the process have fixed.
    let layout: Layout = "time:41,node:9,seq:13,epoch=2023-04-05".parse()?;
    let mut namespace = Namespace::new(layout).nodes(0..=RACERS as u64 - 1);
    if connect().may_restart_empty() {
        // There, the first holders wait for this long.
        namespace = namespace.max_window(Duration::from_secs(3));
    }
    let patient = || Generator::builder().max_wait(2 * CALL_TIMEOUT);
    let generators = race(connect, |_, store| {
        Ok(patient().lease(Lease::new(store).skew(Duration::ZERO).create_if_missing(namespace.clone()))?)
    })?;
    let mut nodes: Vec<u64> = generators.iter().map(|ids| ids.stats().node()).collect();
    nodes.sort_unstable();
    require(nodes.iter().copied().eq(0..RACERS as u64), format_args!("the nodes were {nodes:?}"))?;
    let last = generators[0].next_id()?;
    generators[0].release()?;
    let successor =
        patient().lease(Lease::new(connect()).skew(Duration::ZERO).wait_for_slot(Duration::from_secs(2)))?;
    require(successor.next_id()? > last, "a successor went back in time")
}

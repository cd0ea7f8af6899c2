//! `cargo bench -p benchmarks --bench public` times public IDs beside sqids, and prints a table for
//! `docs/benchmarks.md`.

mod support;

use std::{fmt::Write, hint::black_box, time::Instant};

use snowmint::{
    TypedId,
    public::{Keys, Kind},
};

use self::support::harness::median;

struct Order;
snowmint::public_id!(OrderId for Order, "ord");

const ROUNDS: usize = 301;
const BATCH: usize = 512;

/// Nanoseconds for one input.
fn time<I, R>(inputs: &[I], mut work: impl FnMut(&I) -> R) -> f64 {
    let start = Instant::now();
    for input in inputs {
        black_box(work(black_box(input)));
    }
    start.elapsed().as_nanos() as f64 / inputs.len() as f64
}

/// Each round measures both, so that the machine's moods hit them alike.
fn report(name: &str, mut ours: impl FnMut() -> f64, mut peer: impl FnMut() -> f64) {
    let rounds: Vec<(f64, f64)> = (0..ROUNDS).map(|_| (ours(), peer())).collect();
    let [ours, peer, ratio] = [|(ours, _)| ours, |(_, peer)| peer, |(ours, peer)| ours / peer]
        .map(|figure: fn((f64, f64)) -> f64| median(rounds.iter().copied().map(figure)));
    println!("| {name} | {ours:.0} | {peer:.0} | {ratio:.3} |");
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [first, second, third] = ["0f", "a7", "5c"].map(|byte| byte.repeat(32));
    first.parse::<Keys>()?.install()?;
    let first_is_last: Keys = format!("{third},{second},{first}").parse()?;
    // Without its list of words to avoid, since public IDs do no such work.
    let sqids = sqids::Sqids::builder().blocklist(Default::default()).build()?;

    let mut rng = fastrand::Rng::with_seed(1);
    let numbers: Vec<u64> = (0..BATCH).map(|_| rng.u64(1 << 58..1 << 61)).collect();
    let ids: Vec<OrderId> = numbers.iter().map(|number| TypedId::from_u64(*number).into()).collect();
    let texts: Vec<String> = ids.iter().map(OrderId::to_string).collect();
    let peer_texts = numbers.iter().map(|number| sqids.encode(&[*number])).collect::<Result<Vec<_>, _>>()?;
    for at in 0..BATCH {
        assert_eq!(texts[at].parse::<OrderId>()?.plain().to_u64(), numbers[at]);
        assert_eq!(first_is_last.decode(Order::PREFIX, &texts[at])?.to_u64(), numbers[at]);
        assert_eq!(sqids.decode(&peer_texts[at]), [numbers[at]]);
    }

    println!("| operation | snowmint, ns | sqids, ns | times the peer's cost |\n|---|---:|---:|---:|");
    let mut scratch = String::with_capacity(32);
    let mut display = |id: &OrderId| {
        scratch.clear();
        write!(black_box(&mut scratch), "{id}")
    };
    let peer_read = || time(&peer_texts, |text| sqids.decode(text));
    report(
        "write, by `Display`",
        || time(&ids, &mut display),
        || time(&numbers, |number| sqids.encode(&[*number])),
    );
    report("read, by `FromStr`", || time(&texts, |text| text.parse::<OrderId>()), peer_read);
    report(
        "read, with the third key",
        || time(&texts, |text| first_is_last.decode(Order::PREFIX, text)),
        peer_read,
    );
    Ok(())
}

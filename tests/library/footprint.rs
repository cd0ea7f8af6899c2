//! Memory, allocation and the auto traits that users rely on.
#![cfg(feature = "std")]

use std::{
    error::Error,
    fmt::Write,
    panic::{RefUnwindSafe, UnwindSafe},
};

use crate::support::{manual, ms};
use allocation_counter::measure;
use snowmint::*;

#[test]
fn a_generator_takes_about_1_kib() {
    // The process's clock and registry are made once, for all generators.
    Generator::new(0).unwrap();
    let mut kept = Vec::with_capacity(100);
    let heap = measure(|| kept.extend((601..=700).map(|node| Generator::new(node).unwrap()))).bytes_current;
    let each = heap as usize / 100 + size_of::<Generator>();
    println!("{each} bytes a generator, {} a handle", size_of::<Local>());
    assert!((128..1280).contains(&each), "{each} bytes");
}

#[test]
fn minting_errors_and_text_forms_do_not_allocate() {
    let real = [Generator::new(200).unwrap(), Generator::builder().ticker(true).build(201).unwrap()];
    let frozen = manual(1).1.max_wait(ms(3)).build(0).unwrap();
    let (mut slots, mut text) = (vec![Id::default(); 5000], String::with_capacity(200));
    let counted = measure(|| {
        for ids in &real {
            let mut local = ids.local();
            for _ in 0..10_000 {
                assert!(ids.next_id().is_ok() && local.next_id().is_ok() && ids.reserve(3).is_ok());
            }
            ids.fill(&mut slots).unwrap();
        }
        assert!(
            frozen.fill(&mut slots).is_err() && frozen.next_id().is_err() && frozen.try_next_id().is_err()
        );
        let id = slots[0];
        write!(text, "{id}{}{}{}{}", id.hex(), id.base32(), id.base58(), id.base62()).unwrap();
        assert!(text.parse::<Id>().is_err() && "twitter,epoch=2024-01-01".parse::<Layout>().is_ok());
    });
    assert_eq!(counted.count_total, 0);
}

#[test]
fn types_cross_threads_and_stay_small() {
    fn portable<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + std::fmt::Debug + 'static>() {}
    fn error<T: Error + Send + Sync + Clone + 'static>() {}
    portable::<(Generator, Local, Block, Stats, Id, Layout, ManualClock, lease::FileStore, lease::MemoryStore)>(
    );
    error::<MintError>();
    error::<FillError>();
    error::<BuildError>();
    error::<LayoutError>();
    error::<lease::LeaseError>();
    assert!(size_of::<Id>() == 8 && size_of::<Generator>() <= 104);
    assert!(size_of::<Result<Id, MintError>>() <= 24);
}

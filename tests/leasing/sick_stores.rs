//! Stores that hang, dawdle, lose replies or contradict themselves.

use std::{
    collections::HashSet,
    error::Error,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use snowmint::{
    Generator, MintErrorKind,
    lease::{self, Lease, LeaseErrorKind, StoreError},
};

use crate::{
    rig::{Call, Rig, await_renewals, await_trouble},
    support::{assert_says, eventually, manual, ms, next},
};

fn fails(kind: Call) -> impl Fn(Call, Instant) -> Result<(), StoreError> {
    move |call, _| if call == kind { Err(StoreError::retryable("timed out")) } else { Ok(()) }
}

fn hang() -> ! {
    loop {
        thread::park();
    }
}

#[test]
#[ignore = "waits for 12 s; CI runs it"]
fn a_start_ends_with_paced_retries_whatever_the_store_does() {
    let rigs = [(); 3].map(|()| Rig::with_nodes(0..=7));
    rigs[0].after_calls(fails(Call::Now));
    rigs[1].after_calls(|call, _| if call == Call::Swap { hang() } else { Ok(()) });
    rigs[2].set().matches_nothing = true;
    let start = |rig: Rig| thread::spawn(|| Generator::builder().lease(rig).unwrap_err());
    let starts = rigs.clone().map(start);
    for ((rig, start), cause) in rigs.iter().zip(starts).zip(["timed out", "hangs", "do not agree"]) {
        eventually(|| start.is_finished().then_some(()));
        let error = start.join().unwrap();
        assert_says(&error, &[cause]);
        assert_eq!(error.kind(), LeaseErrorKind::Store);
        assert!(error.retry_after().is_some() && error.source().is_none());
        // 5 s of attempts, at least 250 ms apart.
        assert!(rig.set().calls < 150, "{cause}: too many calls");
    }
}

#[test]
fn a_full_store_fails_a_start_at_once_though_most_slots_are_held() {
    let rig = Rig::with_nodes(0..=3);
    let builder = manual(1000).1;
    let _holders = [(); 3].map(|()| builder.clone().lease(rig.clone()).unwrap());
    rig.set().matches_nothing = true;
    rig.after_calls(|call, _| if call == Call::Swap { Err(StoreError::fatal("no space")) } else { Ok(()) });
    let error = builder.lease(Lease::new(rig).on_wait(|why, _| panic!("it waits: {why}"))).unwrap_err();
    assert_eq!(error.retry_after(), None);
    assert_says(error, &["no space"]);
}

#[test]
fn a_start_whose_replies_are_lost_holds_one_slot() {
    for nodes in [0..=7, 0..=0] {
        let (rig, left) = (Rig::with_nodes(nodes), AtomicU32::new(12));
        rig.after_calls(move |call, deadline| {
            let is_lost =
                call == Call::Swap && left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok();
            if is_lost { fails(call)(call, deadline) } else { Ok(()) }
        });
        // The clock stands still, so a starter that waited for its own record to expire would never start.
        let lease = Lease::new(rig.clone()).window(ms(1500)).wait_for_slot(Duration::ZERO);
        let ids = manual(1000).1.lease(lease).unwrap();
        assert_eq!((next(&ids).0, rig.occupied()), (1000, 1));
    }
}

#[test]
fn a_renewal_is_given_more_than_400_ms_of_a_3_s_window() {
    let rig = Rig::with_nodes(0..=0);
    let (clock, builder) = manual(1000);
    let ids = builder.lease(Lease::new(rig.clone()).window(ms(3000))).unwrap();
    rig.after_calls(|call, deadline| {
        let time = if call == Call::Swap { ms(400) } else { Duration::ZERO };
        let is_in_time = Instant::now() + time <= deadline;
        thread::sleep(time);
        if is_in_time { Ok(()) } else { Err(StoreError::retryable("timed out")) }
    });
    for renewal in 1..=3 {
        clock.advance(ms(1000));
        await_renewals(&ids, renewal);
        assert!(ids.try_next_id().is_ok());
    }
}

#[test]
fn a_call_that_hangs_in_the_keeper_is_named_and_outlived() {
    let rig = Rig::with_nodes(0..=0);
    let (clock, builder) = manual(1000);
    let ids = builder.lease(Lease::new(rig.clone()).window(ms(300))).unwrap();
    let gate = Arc::new(Mutex::new(()));
    let (_closed, in_store) = (gate.lock().unwrap(), gate.clone());
    rig.after_calls(move |_, _| in_store.lock().map(drop).map_err(StoreError::fatal));
    clock.advance(ms(200));
    await_trouble(&ids, "hangs");
    rig.heal();
    await_renewals(&ids, 1);

    // Even before the call is overdue, a refusal has a cause.
    rig.after_calls(|_, _| hang());
    clock.advance(ms(300));
    assert_eq!(ids.try_next_id().unwrap_err().kind(), MintErrorKind::LeaseExpired);
    assert!(ids.stats().lease_error().is_some() && !ids.stats().is_ready());
}

#[test]
fn a_healthy_store_is_called_from_one_thread() {
    let (rig, threads) = (Rig::with_nodes(0..=0), Arc::new(Mutex::new(HashSet::new())));
    let seen = threads.clone();
    rig.after_calls(move |_, _| {
        seen.lock().unwrap().insert(thread::current().id());
        Ok(())
    });
    let (clock, builder) = manual(1000);
    let ids = builder.lease(rig).unwrap();
    clock.advance(ms(15_000));
    await_renewals(&ids, 1);
    // So a process that can start no more threads goes on renewing.
    assert_eq!(threads.lock().unwrap().len(), 1);
}

#[test]
fn with_the_store_known_to_be_down_a_call_does_not_wait_and_says_when_the_next_attempt_is() {
    let rig = Rig::with_nodes(0..=0);
    let (clock, builder) = manual(1000);
    let ids = builder.max_wait(ms(20_000)).lease(rig.clone()).unwrap();
    rig.after_calls(fails(Call::Now));
    clock.advance(ms(30_000));
    let mut refusals = 0;
    // Attempts are 250 to 500 ms apart.
    let error = eventually(|| {
        refusals += 1;
        ids.try_next_id().err().filter(|error| error.retry_after() > Some(ms(150)))
    });
    assert!(error.retry_after() <= Some(ms(500)));
    assert_says(ids.next_id().unwrap_err(), &["node 0 has run out", "store does not answer"]);
    let stats = ids.stats();
    assert_eq!((stats.waits(), stats.failed_calls(), stats.is_ready()), (0, refusals + 1, false));
    assert!(stats.failed_renewals() >= 2 && stats.renewals() == 0);

    rig.heal();
    await_renewals(&ids, 1);
    assert!(ids.stats().is_ready() && ids.next_id().is_ok());
}

#[test]
fn a_fence_is_named_for_as_long_as_it_stops_minting() {
    let rig = Rig::with_nodes(0..=0);
    let clock = snowmint::ManualClock::new(std::time::SystemTime::now());
    let ids =
        Generator::builder().clock(clock.clone()).lease(Lease::new(rig.clone()).window(ms(15_000))).unwrap();
    let resumes = lease::fence(&rig, ms(5000)).unwrap();
    let reach = |left: u64| clock.set(std::time::UNIX_EPOCH + ms(resumes.unix_ms() - left));
    reach(20_000);
    await_trouble(&ids, "fenced");
    assert_says(
        eventually(|| ids.try_next_id().err().filter(|error| error.retry_after() > Some(ms(5)))),
        &["fenced"],
    );
    reach(10_000);
    await_trouble(&ids, "fenced, so no node can be taken until");
    assert!(ids.try_next_id().is_err() && !ids.stats().is_ready());
    reach(0);
    eventually(|| ids.try_next_id().ok());
}

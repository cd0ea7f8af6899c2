//! The real counter is quanta's, and keeps real time.

use std::{
    thread,
    time::{Duration, Instant},
};

use crate::{
    SystemClock,
    clock::{
        host::{self, BaseClock, Host},
        machine::Machine,
        source::DEFAULT_TRUST,
    },
    sys::{raw, time},
};

#[test]
fn the_register_is_read_exactly_where_quanta_reads_it() {
    let (quanta, counter) = (quanta::Clock::new(), host::counter(DEFAULT_TRUST).unwrap());
    // Without a counter in the processor, quanta counts nanoseconds and has nothing to scale.
    let quanta_scales = quanta.scaled(0) != quanta.scaled(1000) - Duration::from_nanos(1000);
    assert!(counter.is_register || !quanta_scales);
    let machine = Host::new(BaseClock::new(SystemClock));
    for is_register in [counter.is_register, false] {
        assert!((0..1000).all(|_| [quanta.raw(), machine.count(is_register), quanta.raw()].is_sorted()));
    }
}

#[test]
fn the_counter_is_scaled_to_real_time() {
    let (counter, machine) = (host::counter(DEFAULT_TRUST).unwrap(), Host::new(BaseClock::new(SystemClock)));
    let micros = || counter.micros(machine.count(counter.is_register));
    let (outer, start, inner) = (Instant::now(), micros(), Instant::now());
    thread::sleep(Duration::from_millis(50));
    let (least, counted, most) = (inner.elapsed(), micros() - start, outer.elapsed());
    assert!(
        (least.mul_f64(0.98)..most.mul_f64(1.02)).contains(&Duration::from_micros(counted)),
        "{counted} µs"
    );
}

#[test]
fn the_c_library_gives_the_time_that_std_gives() {
    let std = || time::wall().as_micros() as u64;
    assert!([std(), raw::wall_micros(), std()].is_sorted());
}

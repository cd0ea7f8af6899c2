//! One value from a thread to a future. `std` has no such channel, and a crate's would join every default build.

use std::{
    pin::Pin,
    sync::{Arc, Mutex, PoisonError, mpsc},
    task::{Context, Poll, Waker},
};

pub(crate) struct Sender<T>(mpsc::Sender<T>, Arc<Mutex<Waker>>);

/// It stays pending for good if nothing is sent.
pub(crate) struct Receiver<T>(mpsc::Receiver<T>, Arc<Mutex<Waker>>);

pub(crate) fn oneshot<T>() -> (Sender<T>, Receiver<T>) {
    let ((sender, receiver), waker) = (mpsc::channel(), Arc::new(Mutex::new(Waker::noop().clone())));
    (Sender(sender, waker.clone()), Receiver(receiver, waker))
}

impl<T> Sender<T> {
    /// The value is dropped if the receiver is gone.
    pub(crate) fn send(self, value: T) {
        drop(self.0.send(value));
        let waker = self.1.lock().unwrap_or_else(PoisonError::into_inner).clone();
        waker.wake();
    }
}

impl<T> Future for Receiver<T> {
    type Output = T;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        // The waker is stored before the look, so a value that comes too late for the look wakes this task.
        self.1.lock().unwrap_or_else(PoisonError::into_inner).clone_from(context.waker());
        self.0.try_recv().map_or(Poll::Pending, Poll::Ready)
    }
}

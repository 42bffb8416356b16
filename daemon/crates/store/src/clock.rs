//! The wall clock, which tests replace.

use jiff::Timestamp;

/// The source of the times in history, and so of retention and client lifetimes. Timeouts use the monotonic clock.
pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;
}

pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }
}

/// Milliseconds since the Unix epoch, as history stores times.
pub(crate) type UnixMillis = i64;

pub(crate) const DAY_MILLIS: UnixMillis = 24 * 3600 * 1000;

//! A process-wide cache for results that sizing, lint and rendering would otherwise compute repeatedly.

use foldhash::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

/// A cache that is cleared when the total cost of its entries exceeds `max_cost`.
pub(super) struct BoundedCache<K, V> {
    /// The entries and their total cost. `None` until the first use.
    state: Mutex<Option<(HashMap<K, V>, usize)>>,
    max_cost: usize,
}

impl<K: Eq + Hash + Clone, V: Clone> BoundedCache<K, V> {
    pub const fn new(max_cost: usize) -> Self {
        Self { state: Mutex::new(None), max_cost }
    }

    /// `compute` returns a value and its cost. It runs without the lock, so it may use the cache itself.
    pub fn get_or_compute(&self, key: &K, compute: impl FnOnce() -> (V, usize)) -> V {
        let lock_state = || self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = lock_state().as_ref().and_then(|(entries, _)| entries.get(key)) {
            return value.clone();
        }
        let (value, cost) = compute();
        let mut state = lock_state();
        state.take_if(|(_, total_cost)| *total_cost + cost > self.max_cost);
        let (entries, total_cost) = state.get_or_insert_default();
        entries.insert(key.clone(), value.clone());
        *total_cost += cost;
        value
    }
}

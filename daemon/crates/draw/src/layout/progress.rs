//! Reports a layout's progress and polls for its cancellation.

use super::{Control, LayoutError};
use std::cell::Cell;

/// Progress is reported in this many steps, whatever the size of the canvas.
const STEP_COUNT: u64 = 100;

pub(super) struct ProgressTracker<'a> {
    control: Control<'a>,
    total: f64,
    completed: Cell<f64>,
    reported_step: Cell<u64>,
}

impl<'a> ProgressTracker<'a> {
    pub fn new(control: Control<'a>, node_count: usize) -> Self {
        Self { control, total: node_count.max(1) as f64, completed: Cell::new(0.0), reported_step: Cell::new(0) }
    }

    pub fn check_cancelled(&self) -> Result<(), LayoutError> {
        if self.control.cancelled.is_some_and(|cancelled| cancelled()) { Err(LayoutError::Cancelled) } else { Ok(()) }
    }

    /// Records that the work for `node_count` more nodes is complete.
    pub fn advance(&self, node_count: f64) -> Result<(), LayoutError> {
        self.completed.set(self.completed.get() + node_count);
        self.report_step(((self.completed.get() / self.total * STEP_COUNT as f64) as u64).min(STEP_COUNT - 1));
        self.check_cancelled()
    }

    pub fn finish(&self) {
        self.report_step(STEP_COUNT);
    }

    fn report_step(&self, step: u64) {
        if let Some(progress) = self.control.progress
            && self.reported_step.replace(step) < step
        {
            progress(step, STEP_COUNT);
        }
    }
}

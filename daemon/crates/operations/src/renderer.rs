//! Renders a canvas for a request: decides which files an image may show, and limits concurrent renders.

use crate::card_content::CardReader;
use crate::{RequestContext, Result};
use draw::render::Options;
use parking_lot::{Condvar, Mutex};
use store::CanvasSnapshot;

/// Each render's memory is capped, so this caps the total.
const MAX_CONCURRENT_RENDERS: usize = 3;

pub struct CanvasRenderer<'a> {
    pub context: &'a RequestContext,
    pub snapshot: &'a CanvasSnapshot,
    /// [`CanvasRenderer::render`] adds the file access and the cancellation.
    pub options: Options<'a>,
}

impl CanvasRenderer<'_> {
    pub fn render<T>(&self, render: impl FnOnce(&Options) -> Result<T>) -> Result<T> {
        let workspace = self.context.open_workspace()?;
        let reader = CardReader::new(self.context, &workspace, &self.snapshot.filename);
        let _permit = RenderPermit::acquire();
        self.context.with_control(|control| {
            render(&Options {
                vault: Some(&reader.vault),
                canvas_path: &reader.get_canvas_path(),
                control,
                ..self.options
            })
        })
    }
}

static RENDER_COUNT: Mutex<usize> = Mutex::new(0);
static RENDER_FINISHED: Condvar = Condvar::new();

/// Counts toward [`MAX_CONCURRENT_RENDERS`] until it is dropped.
struct RenderPermit;

impl RenderPermit {
    fn acquire() -> Self {
        let mut count = RENDER_COUNT.lock();
        RENDER_FINISHED.wait_while(&mut count, |count| *count >= MAX_CONCURRENT_RENDERS);
        *count += 1;
        Self
    }
}

impl Drop for RenderPermit {
    fn drop(&mut self) {
        *RENDER_COUNT.lock() -= 1;
        RENDER_FINISHED.notify_one();
    }
}

//! Loads and caches the files that cards reference, within byte and pixel budgets.

use super::image::Image;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use canvas::{Canvas, Document};
use foldhash::HashMap;
use notes::{FileKind, Unavailable, Vault};
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

/// After this many bytes have been read for one render, further files are drawn as placeholders.
const MAX_TOTAL_BYTES: usize = 128 << 20;
/// The corresponding limit on decoded pixels, which bounds the render time.
const MAX_TOTAL_PIXELS: f64 = 600e6;

pub(super) struct Attachments<'a> {
    vault: Option<&'a dyn Vault>,
    /// The vault paths of the canvas that is being drawn, last, and of the canvases that contain it.
    pub canvas_paths: Vec<String>,
    images: HashMap<String, Option<Rc<Image>>>,
    canvases: HashMap<String, Result<Arc<Canvas>, Unavailable>>,
    total_bytes: Cell<usize>,
    total_pixels: f64,
}

impl<'a> Attachments<'a> {
    pub fn new(vault: Option<&'a dyn Vault>, canvas_path: &str) -> Self {
        Self {
            vault,
            canvas_paths: vec![canvas_path.to_owned()],
            images: HashMap::default(),
            canvases: HashMap::default(),
            total_bytes: Cell::new(0),
            total_pixels: 0.0,
        }
    }

    /// `source` is a vault path or a `data:` URL. Any other URL is never fetched.
    pub fn load_image(&mut self, source: &str) -> Option<Rc<Image>> {
        if !self.images.contains_key(source) {
            let bytes = match source.strip_prefix("data:image/").and_then(|rest| rest.split_once(";base64,")) {
                Some((_, encoded)) => STANDARD.decode(encoded).ok(),
                None if FileKind::from_path(source) == FileKind::Image && !source.contains("://") => {
                    self.read_file(source).ok()
                }
                None => None,
            };
            self.images.insert(source.to_owned(), bytes.and_then(Image::decode).map(Rc::new));
        }
        self.images[source].clone().filter(|_| self.total_pixels <= MAX_TOTAL_PIXELS)
    }

    /// Counts an image that is about to be drawn against the budget.
    pub fn consume_budget(&mut self, image: &Image) {
        self.total_pixels += image.estimate_pixel_cost();
    }

    pub fn load_canvas(&mut self, path: &str) -> Result<Arc<Canvas>, Unavailable> {
        if !self.canvases.contains_key(path) {
            let canvas = self
                .read_file(path)
                .and_then(|bytes| Ok(Document::from_bytes(bytes).map_err(|_| Unavailable::Unreadable)?.canvas()));
            self.canvases.insert(path.to_owned(), canvas);
        }
        self.canvases[path].clone()
    }
}

impl Vault for Attachments<'_> {
    fn resolve_link(&self, link_path: &str, source_path: &str) -> Result<String, Unavailable> {
        self.vault.ok_or(Unavailable::NotShared)?.resolve_link(link_path, source_path)
    }

    fn read_file(&self, path: &str) -> Result<Vec<u8>, Unavailable> {
        let vault = self.vault.ok_or(Unavailable::NotShared)?;
        if self.total_bytes.get() >= MAX_TOTAL_BYTES {
            return Err(Unavailable::TooLarge);
        }
        vault.read_file(path).inspect(|bytes| self.total_bytes.set(self.total_bytes.get() + bytes.len()))
    }
}

//! The crate's tests, in one binary.

mod embeds;
mod hidden_text;
mod links;
mod markdown;
mod subpaths;

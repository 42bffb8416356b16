//! Authentication of HTTP clients, map pages and editor tabs. The local socket relies on the user id instead.

mod pairings;
mod tokens;

pub use pairings::{CODE_LIFETIME, Grant, PairingStore, compute_digest};
pub use tokens::{ActiveTokens, TokenStore, is_same_token};

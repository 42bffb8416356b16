//! The active tokens. `credentials.json` is read on every use, so a token is invalid as soon as it is replaced.

use canvasd_config::{Credentials, Paths};
use parking_lot::Mutex;
use subtle::ConstantTimeEq;
use tokio_util::sync::CancellationToken;

pub struct TokenStore {
    paths: Paths,
    active: Mutex<Option<ActiveTokens>>,
}

#[derive(Clone)]
pub struct ActiveTokens {
    pub credentials: Credentials,
    /// Cancelled when `credentials` are replaced. Connections that authenticated with them must then close.
    pub revoked: CancellationToken,
}

impl TokenStore {
    pub fn new(paths: Paths) -> Self {
        Self { paths, active: Mutex::default() }
    }

    pub fn load(&self) -> canvasd_config::Result<ActiveTokens> {
        // The file is read under the lock, so that a slow reader cannot restore replaced tokens.
        let mut active = self.active.lock();
        let credentials = Credentials::load_or_create(&self.paths)?;
        if let Some(replaced) = active.take_if(|tokens| tokens.credentials != credentials) {
            replaced.revoked.cancel();
        }
        Ok(active.get_or_insert_with(|| ActiveTokens { credentials, revoked: CancellationToken::new() }).clone())
    }
}

/// Compares in constant time.
pub fn is_same_token(actual: &str, expected: &str) -> bool {
    actual.as_bytes().ct_eq(expected.as_bytes()).into()
}

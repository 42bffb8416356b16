//! Editor pairings: single-use codes, and the long-lived tokens that they are exchanged for. Each grants one root.
//!
//! Only digests are stored, salted with `http_token`. Rotating the credentials therefore revokes every code and
//! pairing, whether or not a daemon is running.

use super::tokens::TokenStore;
use canvasd_config::{Error, Paths, Result, generate_token, write_private_file};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use std::{fs, io};

const FORMAT_VERSION: u32 = 1;
pub const CODE_LIFETIME: Duration = Duration::from_secs(5 * 60);
/// Beyond either limit, the oldest entry is evicted.
const MAX_CODES: usize = 64;
const MAX_PAIRINGS: usize = 256;

pub struct PairingStore {
    path: PathBuf,
    tokens: Arc<TokenStore>,
    /// Issue times are `SystemTime` because `Instant` stops during suspend. The lock also serializes writes of `path`.
    codes: Mutex<Vec<(Grant, SystemTime)>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    digest: String,
    pub root: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct PairingsFile {
    version: u32,
    #[serde(default)]
    pairings: Vec<Grant>,
}

impl PairingStore {
    pub fn new(paths: &Paths, tokens: Arc<TokenStore>) -> Self {
        Self { path: paths.config_directory.join("editor-pairings.json"), tokens, codes: Mutex::default() }
    }

    /// Returns a code that pairs one browser with `root`.
    pub fn issue_code(&self, root: &Path) -> Result<String> {
        let code = generate_token()[..32].to_owned();
        let grant = Grant { digest: self.hash_secret(&code)?, root: root.to_owned() };
        push_bounded(&mut self.codes.lock(), (grant, SystemTime::now()), MAX_CODES);
        Ok(code)
    }

    /// Consumes `code`, and returns its root and a token for it. `existing_token` is reused if it grants that root.
    pub fn redeem_code(&self, code: &str, existing_token: Option<String>) -> Result<Option<(PathBuf, String)>> {
        let digest = self.hash_secret(code)?;
        let mut codes = self.codes.lock();
        let Some(root) = take_code(&mut codes, &digest, SystemTime::now()) else { return Ok(None) };
        if let Some(token) = existing_token
            && self.find_grant(&token)?.is_some_and(|grant| grant.root == root)
        {
            return Ok(Some((root, token)));
        }
        let (token, mut grants) = (generate_token(), self.load_grants()?);
        push_bounded(&mut grants, Grant { digest: self.hash_secret(&token)?, root: root.clone() }, MAX_PAIRINGS);
        self.save_grants(grants)?;
        Ok(Some((root, token)))
    }

    pub fn find_grant(&self, token: &str) -> Result<Option<Grant>> {
        let digest = self.hash_secret(token)?;
        Ok(self.load_grants()?.into_iter().find(|grant| grant.digest == digest))
    }

    pub fn revoke_grant(&self, revoked: &Grant) -> Result<()> {
        let _lock = self.codes.lock();
        self.save_grants(self.load_grants()?.into_iter().filter(|grant| grant != revoked).collect())
    }

    /// The salt is secret, so these digests need no constant-time comparison.
    fn hash_secret(&self, secret: &str) -> Result<String> {
        Ok(compute_digest(&[self.tokens.load()?.credentials.http_token.as_bytes(), secret.as_bytes()]))
    }

    /// A corrupt file grants nothing, and the next pairing replaces it.
    fn load_grants(&self) -> Result<Vec<Grant>> {
        let bytes = match fs::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            result => result.map_err(Error::io("read", &self.path))?,
        };
        match serde_json::from_slice(&bytes) {
            Ok(PairingsFile { version: FORMAT_VERSION, pairings }) => Ok(pairings),
            Ok(_) => Err(Error(format!("{} is from a newer canvasd. Upgrade, or delete it.", self.path.display()))),
            Err(error) => {
                tracing::warn!("{} is corrupt ({error}), so browsers must pair again", self.path.display());
                Ok(Vec::new())
            }
        }
    }

    fn save_grants(&self, pairings: Vec<Grant>) -> Result<()> {
        let json = serde_json::to_vec_pretty(&PairingsFile { version: FORMAT_VERSION, pairings });
        let result = json.map_err(io::Error::from).and_then(|json| write_private_file(&self.path, &json));
        result.map_err(Error::io("write", &self.path))
    }
}

fn take_code(codes: &mut Vec<(Grant, SystemTime)>, digest: &str, now: SystemTime) -> Option<PathBuf> {
    codes.retain(|(_, issued_at)| now < *issued_at + CODE_LIFETIME);
    let index = codes.iter().position(|(grant, _)| grant.digest == digest)?;
    Some(codes.remove(index).0.root)
}

fn push_bounded<T>(list: &mut Vec<T>, item: T, max_length: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(max_length));
}

/// Returns the hexadecimal SHA-256 of `parts`, separated by NUL bytes.
pub fn compute_digest(parts: &[&[u8]]) -> String {
    Sha256::digest(parts.join(&0)).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn a_code_expires() {
    let issued_at = SystemTime::now();
    let take_after = |delay| {
        let mut codes = vec![(Grant { digest: "code".into(), root: "/vault".into() }, issued_at)];
        take_code(&mut codes, "code", issued_at + delay)
    };
    assert_eq!(take_after(CODE_LIFETIME - Duration::from_secs(1)), Some("/vault".into()));
    assert_eq!(take_after(CODE_LIFETIME), None);
}

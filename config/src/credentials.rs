//! The two tokens in `credentials.json`.

use crate::{Error, Paths, Result, generate_token, private_file_options, write_private_file};
use serde::{Deserialize, Serialize};
use std::{fs, io};

/// Does not implement `Debug`, so that it cannot be logged by accident.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Credentials {
    /// Authenticates a map page on the bridge. It grants no other access.
    pub pairing_token: String,
    /// Authenticates an MCP client over HTTP.
    pub http_token: String,
}

impl Credentials {
    /// Reads the tokens, generating them on first use. Concurrent processes get the same tokens.
    pub fn load_or_create(paths: &Paths) -> Result<Self> {
        if let Some(credentials) = Self::load(paths)? {
            return Ok(credentials);
        }
        let _lock = lock_credentials(paths)?;
        Self::load(paths)?.map_or_else(|| Self::create(paths), Ok)
    }

    /// Replaces both tokens, even if the file is corrupt.
    pub fn rotate(paths: &Paths) -> Result<Self> {
        let _lock = lock_credentials(paths)?;
        Self::create(paths)
    }

    /// Returns `None` if the file does not exist.
    pub fn load(paths: &Paths) -> Result<Option<Self>> {
        let text = match fs::read_to_string(&paths.credentials_file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(Error::io("read", &paths.credentials_file))?,
        };
        // The parser's error is omitted because it may quote a token.
        match serde_json::from_str::<Self>(text.trim_start_matches('\u{feff}')) {
            Ok(credentials) if credentials.are_valid() => Ok(Some(credentials)),
            _ => Err(Error(format!(
                "{} must be JSON with a pairing_token and a different http_token; `canvasd reset-pairing` generates new ones",
                paths.credentials_file.display()
            ))),
        }
    }

    fn are_valid(&self) -> bool {
        !self.pairing_token.is_empty() && !self.http_token.is_empty() && self.pairing_token != self.http_token
    }

    fn create(paths: &Paths) -> Result<Self> {
        let credentials = Self { pairing_token: generate_token(), http_token: generate_token() };
        let json = serde_json::to_vec_pretty(&credentials).expect("strings serialize");
        write_private_file(&paths.credentials_file, &json).map_err(Error::io("write", &paths.credentials_file))?;
        Ok(credentials)
    }
}

fn lock_credentials(paths: &Paths) -> Result<fs::File> {
    paths.create_directories()?;
    let path = paths.run_directory.join("credentials.lock");
    private_file_options().open(&path).and_then(|file| file.lock().map(|()| file)).map_err(Error::io("lock", &path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn concurrent_first_runs_share_tokens_until_rotation() {
        let directory = tempfile::tempdir().unwrap();
        let paths = Paths::new(directory.path().join("new"));
        let results: Vec<_> = std::thread::scope(|scope| {
            let threads: Vec<_> =
                (0..8).map(|_| scope.spawn(|| Credentials::load_or_create(&paths).unwrap())).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        assert!(results.iter().all(|pair| *pair == results[0]));
        #[cfg(unix)]
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&fs::metadata(&paths.credentials_file).unwrap()) & 0o777,
            0o600
        );

        let rotated = Credentials::rotate(&paths).unwrap();
        assert!(rotated.http_token != results[0].http_token && rotated.pairing_token != results[0].pairing_token);
        assert!(Credentials::load_or_create(&paths).unwrap() == rotated);
    }

    #[test]
    fn a_corrupt_file_is_preserved_and_reported_without_its_contents() {
        let directory = tempfile::tempdir().unwrap();
        let paths = Paths::new(directory.path().to_owned());
        for text in [r#""secret""#, r#"{"pairing_token":"secret","http_token":""}"#] {
            fs::write(&paths.credentials_file, text).unwrap();
            let message = Credentials::load_or_create(&paths).err().unwrap().0;
            assert!(message.contains("reset-pairing") && !message.contains("secret"), "{message}");
            assert_eq!(fs::read_to_string(&paths.credentials_file).unwrap(), text);
        }
    }
}

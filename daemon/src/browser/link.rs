//! Editor URLs, and opening them in a browser. The parameters are in the fragment, which browsers never send.

use crate::auth::{CODE_LIFETIME, compute_digest};
use canvasd_config::{Paths, generate_token, home_dir, private_file_options};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode, utf8_percent_encode};
use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

const ESCAPED_CHARACTERS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'/');
const REDIRECT_FILE_PREFIX: &str = "canvasd-pairing-";

#[derive(Clone, Copy)]
pub struct EditorLink<'a> {
    pub address: SocketAddr,
    pub root: &'a Path,
    pub code: Option<&'a str>,
    pub canvas: Option<&'a str>,
    pub ids: &'a [String],
}

impl fmt::Display for EditorLink<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "http://{}/#folder={}", self.address, compute_workspace_id(self.root))?;
        let ids = self.ids.iter().map(|id| ("id", Some(id.as_str())));
        for (name, value) in [("code", self.code), ("canvas", self.canvas)].into_iter().chain(ids) {
            if let Some(value) = value {
                write!(formatter, "&{name}={}", utf8_percent_encode(value, ESCAPED_CHARACTERS))?;
            }
        }
        Ok(())
    }
}

/// The key under which a browser stores its pairing for `root`. It is not a credential.
pub fn compute_workspace_id(root: &Path) -> String {
    compute_digest(&[root.as_os_str().as_encoded_bytes()])[..16].to_owned()
}

/// Opens `link`, a formatted [`EditorLink`], in `$BROWSER` or the default browser.
///
/// Other users can read a process's arguments, so the browser gets a private file that redirects to `link`.
pub fn launch_browser(paths: &Paths, link: &str) -> io::Result<()> {
    remove_redirect_files(paths, None);
    let path = get_redirect_directory(paths).join(format!("{REDIRECT_FILE_PREFIX}{}.html", &generate_token()[..8]));
    let href = link.replace('&', "&amp;");
    let html = format!(r#"<!doctype html><meta http-equiv="refresh" content="0;url={href}"><title>canvasd</title>"#);
    private_file_options().create_new(true).open(&path)?.write_all(html.as_bytes())?;
    // The Windows shell takes a path, and `$BROWSER` commands on other systems expect a URL.
    let target = match cfg!(windows) {
        true => path.clone().into_os_string(),
        false => format!("file://{}", percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED_CHARACTERS)).into(),
    };
    let result = match std::env::var("BROWSER") {
        Ok(browser) if !browser.is_empty() => open::with_detached(target, browser),
        _ => open::that_detached(target),
    };
    result.inspect_err(|_| _ = fs::remove_file(&path))
}

/// Removes the redirect files that have expired or that contain `redeemed_code`.
pub fn remove_redirect_files(paths: &Paths, redeemed_code: Option<&str>) {
    let entries = fs::read_dir(get_redirect_directory(paths)).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(REDIRECT_FILE_PREFIX)) {
        let age = entry.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
        let contains_code = |code| fs::read_to_string(entry.path()).is_ok_and(|html| html.contains(code));
        if age > Some(CODE_LIFETIME) || redeemed_code.is_some_and(contains_code) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// A browser from a snap, as on Ubuntu, can read the home directory but not its hidden subdirectories.
fn get_redirect_directory(paths: &Paths) -> PathBuf {
    home_dir().ok().filter(|home| home.join("snap").is_dir()).unwrap_or_else(|| paths.run_directory.clone())
}

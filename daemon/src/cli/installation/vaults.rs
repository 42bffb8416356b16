//! The vaults that Obsidian has opened on this machine.

use super::clients::get_application_directory;
use canvasd_config::{home_dir, ipc::strip_bom};
use serde::Deserialize;
use std::{cmp::Reverse, collections::HashMap, fs, path::PathBuf};

/// Obsidian's `obsidian.json`.
#[derive(Deserialize)]
struct ObsidianSettings {
    vaults: HashMap<String, Vault>,
}

#[derive(Deserialize)]
struct Vault {
    path: PathBuf,
    #[serde(default, rename = "ts")]
    opened_at_ms: u64,
}

/// Returns the vaults that still exist, most recently opened first.
pub fn list_vaults() -> Vec<PathBuf> {
    let Ok(home) = home_dir() else { return Vec::new() };
    let (flatpak, snap) = (".var/app/md.obsidian.Obsidian/config", "snap/obsidian/current/.config");
    let read_settings = |directory: PathBuf| -> Option<ObsidianSettings> {
        serde_json::from_slice(strip_bom(&fs::read(directory.join("obsidian").join("obsidian.json")).ok()?)).ok()
    };
    let directories = [get_application_directory(&home), home.join(flatpak), home.join(snap)];
    let mut vaults: Vec<_> =
        directories.into_iter().filter_map(read_settings).flat_map(|it| it.vaults.into_values()).collect();
    vaults.sort_by_key(|vault| Reverse(vault.opened_at_ms));
    let mut paths = Vec::new();
    for vault in vaults {
        if vault.path.is_dir() && !paths.contains(&vault.path) {
            paths.push(vault.path);
        }
    }
    paths
}

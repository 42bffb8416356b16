//! The MCP clients that `setup` supports, and the location of their user-level configuration.

use super::entry::Format;
use crate::error::Result;
use canvasd_config::home_dir;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{env, fs};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum McpClient {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    Vscode,
    Codex,
    Gemini,
}

impl McpClient {
    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "Claude Desktop",
            Self::ClaudeCode => "Claude Code",
            Self::Cursor => "Cursor",
            Self::Vscode => "VS Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        }
    }

    pub fn format(self) -> Format {
        match self {
            Self::ClaudeDesktop | Self::Gemini => Format::Json { servers_key: "mcpServers", has_type_field: false },
            Self::ClaudeCode | Self::Cursor => Format::Json { servers_key: "mcpServers", has_type_field: true },
            Self::Vscode => Format::Json { servers_key: "servers", has_type_field: true },
            Self::Codex => Format::Toml,
        }
    }

    /// Honours the environment variables with which each client lets its user move the file.
    pub fn find_config_file(self) -> Result<PathBuf> {
        let home = home_dir()?;
        Ok(match self {
            Self::ClaudeDesktop => find_msix_claude_directory()
                .unwrap_or(get_application_directory(&home).join("Claude"))
                .join("claude_desktop_config.json"),
            Self::ClaudeCode => read_path_variable("CLAUDE_CONFIG_DIR").unwrap_or(home).join(".claude.json"),
            Self::Cursor => home.join(".cursor").join("mcp.json"),
            Self::Vscode => get_application_directory(&home).join("Code").join("User").join("mcp.json"),
            Self::Codex => read_path_variable("CODEX_HOME").unwrap_or(home.join(".codex")).join("config.toml"),
            Self::Gemini => read_path_variable("GEMINI_CLI_HOME").unwrap_or(home).join(".gemini").join("settings.json"),
        })
    }
}

/// Returns `None` if `file` does not exist.
pub fn read_config_file(file: &Path) -> std::result::Result<Option<String>, String> {
    match fs::read_to_string(file) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == ErrorKind::NotFound && file.is_symlink() => {
            Err("it is a dangling symlink".into())
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == ErrorKind::InvalidData => Err("it is not UTF-8 text".into()),
        Err(error) => Err(error.to_string()),
    }
}

/// Returns the directory in which desktop applications store their settings.
pub fn get_application_directory(home: &Path) -> PathBuf {
    if cfg!(target_os = "macos") {
        home.join("Library/Application Support")
    } else if cfg!(windows) {
        read_path_variable("APPDATA").unwrap_or(home.join(r"AppData\Roaming"))
    } else {
        read_path_variable("XDG_CONFIG_HOME").unwrap_or(home.join(".config"))
    }
}

/// The MSIX package of Claude Desktop has its own copy of the roaming directory.
fn find_msix_claude_directory() -> Option<PathBuf> {
    let packages =
        fs::read_dir(read_path_variable("LOCALAPPDATA").filter(|_| cfg!(windows))?.join("Packages")).ok()?.flatten();
    let claude_packages = packages.filter(|package| package.file_name().as_encoded_bytes().starts_with(b"Claude_"));
    claude_packages
        .map(|package| package.path().join(r"LocalCache\Roaming\Claude"))
        .find(|directory| directory.is_dir())
}

fn read_path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

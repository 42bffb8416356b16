//! Adds canvasd to an MCP client's configuration file.

use crate::cli::installation::clients::{McpClient, read_config_file};
use crate::cli::installation::{entry::Entry, executables::Executables, vaults::list_vaults};
use crate::cli::{Context, ExitStatus, print_bytes, sanitize_line};
use crate::error::{Error, Result, code};
use canvasd_config::{Settings, path_to_string, write_private_file};
use serde_json::json;
use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

/// Add canvasd to an MCP client's user-level configuration
///
/// The entry gets absolute paths and every setting given here. Without --root, this offers the vaults that Obsidian
/// knows. The rest of the file is preserved, including comments, and a backup is written beside it.
///
/// By default the client sees only canvases. --share-files adds the notes and images that cards show, and
/// --tools canvas,notes also lets it search and map all notes.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  canvasd setup claude-desktop --root ~/Vault
  canvasd setup codex --root ~/Vault --tools canvas --read-only
  canvasd setup cursor --remove")]
pub struct Args {
    client: McpClient,
    /// Print the entry instead of editing the client's file
    #[arg(long, conflicts_with = "remove")]
    print: bool,
    /// Remove the entry
    #[arg(long)]
    remove: bool,
}

pub fn run(context: &Context, args: Args) -> Result<ExitStatus> {
    let (title, file, format) = (args.client.title(), args.client.find_config_file()?, args.client.format());
    let mut settings = context.settings.clone();
    if !args.remove && !settings.is_set("root") {
        settings.set_root(choose_vault(context)?);
    }
    let entry = if args.remove { None } else { Some(create_entry(&settings)?) };
    if args.print {
        let text = format.write_entry("", entry.as_ref()).map_err(|cause| Error::new(code::INTERNAL, cause))?;
        crate::cli::print_warning(format_args!("this belongs in {}", file.display()));
        return print_bytes(text.as_bytes()).map(|()| ExitStatus::Success);
    }

    let to_error = |cause| {
        let remedy = "Repair it, or add the output of --print manually.";
        Error::new(code::UNREADABLE, format!("{} was not modified: {cause}. {remedy}", file.display()))
    };
    let old_text = read_config_file(&file).map_err(to_error)?;
    let new_text = format.write_entry(old_text.as_deref().unwrap_or_default(), entry.as_ref()).map_err(to_error)?;
    let changed = old_text.as_deref().unwrap_or_default() != new_text;
    let backup = if changed { replace_config_file(&file, old_text.as_deref(), &new_text)? } else { None };

    let backup = backup.as_deref().map(Path::to_string_lossy);
    context.print(&json!({ "file": file.to_string_lossy(), "changed": changed, "backup": backup }), || {
        let (file, root) = (file.display(), &settings.client.root);
        let mut text = match (args.remove, changed) {
            (false, true) => format!("Added canvasd to {file}, for {}.\nRestart {title} to use it.", root.display()),
            (false, false) => format!("{file} already has this entry."),
            (true, true) => format!("Removed canvasd from {file}."),
            (true, false) => format!("{file} has no canvasd entry."),
        };
        if !args.remove && !settings.client.share_files {
            text.push_str(
                "\nThe client sees only canvases. Run setup with --share-files to add the notes and images that cards \
                 show, or with --tools canvas,notes to let it also search and map all notes.",
            );
        }
        text.extend(backup.as_ref().map(|backup| format!("\nThe previous version of the file is {backup}.")));
        if !args.remove && !root.exists() {
            text += &format!("\n{} does not exist yet; the first canvas will create it.", root.display());
        }
        text
    })?;
    Ok(ExitStatus::Success)
}

/// Prompts for one of Obsidian's vaults on a terminal. Elsewhere it fails, and lists them in the error.
fn choose_vault(context: &Context) -> Result<PathBuf> {
    let vaults = list_vaults();
    let format_vault =
        |(vault, number): (&PathBuf, usize)| format!("\n  {number}. {}", sanitize_line(&vault.to_string_lossy()));
    let list: String = vaults.iter().zip(1..).map(format_vault).collect();
    let message = "pass the directory of your canvases, as in --root ~/Vault";
    if vaults.is_empty() {
        return Err(Error::invalid(message));
    }
    if context.json || !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return Err(Error::invalid(format!("{message}. Obsidian has these vaults:{list}")).with("vaults", vaults));
    }
    eprint!("Obsidian has these vaults:{list}\nEnter the number of the vault that the client may use: ");
    let answer = io::stdin().lines().next().and_then(io::Result::ok).unwrap_or_default();
    let vault = answer.trim().parse().ok().and_then(|number: usize| vaults.get(number.checked_sub(1)?));
    vault.cloned().ok_or_else(|| Error::invalid(format!("enter a number from 1 to {}, or {message}", vaults.len())))
}

fn create_entry(settings: &Settings) -> Result<Entry> {
    if settings.client.root.is_file() {
        return Err(Error::invalid(format!("{} is a file; --root takes a directory", settings.client.root.display())));
    }
    if settings.transport.is_some_and(|transport| !transport.has_stdio()) {
        return Err(Error::invalid("the entry is for stdio; --transport all also enables the HTTP endpoints"));
    }
    // Without a subcommand, canvasd also acts as a shim, but uses more memory.
    let Executables { daemon, shim } = Executables::install()?;
    Ok(Entry { command: path_to_string(&shim.unwrap_or(daemon))?, args: settings.to_arguments()?, ..Entry::default() })
}

/// Replaces `file` atomically, preserving its mode and any symlink to it. Returns the path of the backup.
fn replace_config_file(file: &Path, old_text: Option<&str>, new_text: &str) -> Result<Option<PathBuf>> {
    let to_error = |path| canvasd_config::Error::io("write", path);
    let Some(old_text) = old_text else {
        fs::create_dir_all(file.parent().unwrap_or(file)).map_err(to_error(file))?;
        write_private_file(file, new_text.as_bytes()).map_err(to_error(file))?;
        return Ok(None);
    };
    let target = fs::canonicalize(file).map_err(to_error(file))?;
    let permissions = fs::metadata(&target).map_err(to_error(file))?.permissions();
    if permissions.readonly() {
        return Err(Error::new(code::READ_ONLY, format!("{} is read-only; --print shows the entry", file.display())));
    }
    // These files contain other servers' keys, so the backup is private even if the original is not.
    let backup = file.with_added_extension("canvasd-backup");
    write_private_file(&backup, old_text.as_bytes()).map_err(to_error(&backup))?;
    write_private_file(&target, new_text.as_bytes())
        .and_then(|()| fs::set_permissions(&target, permissions))
        .map_err(to_error(file))?;
    Ok(Some(backup))
}

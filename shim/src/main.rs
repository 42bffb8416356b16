use canvasd_config::{Error, Result, Settings, VERSION_LINE, flags};
use std::{env, io::Write, path::PathBuf, process::ExitCode};

fn main() -> ExitCode {
    run().map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        canvasd_shim::print_warning(error);
        ExitCode::from(2)
    })
}

fn run() -> Result<()> {
    let arguments = env::args_os().skip(1).map(|argument| argument.into_string());
    let arguments: Vec<_> = (arguments.collect::<std::result::Result<_, _>>())
        .map_err(|argument| Error(format!("the argument '{}' is not Unicode", argument.display())))?;
    let has_flag = |names: [&str; 2]| arguments.iter().any(|argument| names.contains(&&**argument));
    let text = if has_flag(["-h", "--help"]) {
        format_help()
    } else if has_flag(["-V", "--version"]) {
        format!("{VERSION_LINE}\n")
    } else {
        return canvasd_shim::serve_stdio(
            Settings::load(flags::parse_arguments(arguments)?)?,
            find_daemon_executable(),
        );
    };
    let _ = std::io::stdout().write_all(text.as_bytes());
    Ok(())
}

/// Returns the `canvasd` in the directory of this executable, or else the one on PATH.
fn find_daemon_executable() -> PathBuf {
    let name = format!("canvasd{}", env::consts::EXE_SUFFIX);
    let sibling = env::current_exe().and_then(std::fs::canonicalize).map(|shim| shim.with_file_name(&name));
    sibling.ok().filter(|program| program.exists()).unwrap_or_else(|| name.into())
}

fn format_help() -> String {
    let mut text = String::from(
        "Relays MCP between stdio and the canvasd daemon, and starts the daemon if necessary.\n\n\
         Usage: canvasd-shim [SETTINGS]\n\nSettings:\n",
    );
    for flag in flags::FLAGS {
        text += &format!(
            "  --{:<26}{}\n",
            format!("{} {}", flag.name, flag.value_name.unwrap_or_default()),
            flag.format_help()
        );
    }
    text + "\nExample, as an MCP client's entry:\n  {\"command\": \"canvasd-shim\", \"args\": [\"--root\", \"~/Vault\"]}\n"
}

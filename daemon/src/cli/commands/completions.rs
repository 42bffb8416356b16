use crate::cli::{ExitStatus, print_bytes};
use crate::error::Result;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  canvasd completions bash > ~/.local/share/bash-completion/completions/canvasd")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<ExitStatus> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::cli::build_command(), "canvasd", &mut script);
    print_bytes(&script)?;
    Ok(ExitStatus::Success)
}

use crate::cli::{ExitStatus, print_bytes};
use crate::error::{Error, Result, code};
use clap_mangen::Man;
use std::io::{self, Write};

/// Print the manual page, in roff
#[derive(clap::Args)]
#[command(after_help = "Example:\n  canvasd manual > ~/.local/share/man/man1/canvasd.1")]
pub struct Args {}

pub fn run() -> Result<ExitStatus> {
    print_bytes(&render_manual_page().map_err(|error| Error::new(code::INTERNAL, error.to_string()))?)?;
    Ok(ExitStatus::Success)
}

/// One page for every command, since that is what `man canvasd` should show.
fn render_manual_page() -> io::Result<Vec<u8>> {
    let (root, mut page) = (crate::cli::build_command(), Vec::new());
    let man = Man::new(root.clone().mut_args(|setting| setting.hide_short_help(false)));
    for section in [Man::render_title, Man::render_name_section, Man::render_options_section] {
        section(&man, &mut page)?;
    }
    writeln!(page, ".SH COMMANDS")?;
    for command in root.get_subcommands() {
        let name = format!("canvasd {}", command.get_name());
        let help = command.clone().bin_name(&name).disable_help_flag(true).render_long_help().to_string();
        writeln!(page, ".SS {name}")?;
        // Prose is filled to the reader's width. Indented lines are clap's tables and examples, and keep their shape.
        for line in help.lines() {
            let text = line.trim_start().replace('\\', "\\e").replace('-', "\\-");
            writeln!(page, ".in {}n\n\\&{text}", 7 + line.len() - line.trim_start().len())?;
        }
    }
    writeln!(
        page,
        ".SH EXIT STATUS\n0 for success; 1 for a negative result (invalid, nothing found, different, not running); 2 for an error."
    )?;
    Ok(page)
}

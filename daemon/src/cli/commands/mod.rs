//! The commands. The help of each is the doc comment of its `Args`, with an example in `after_help`.

mod call;
mod completions;
mod create;
mod delete;
mod diff;
mod doctor;
mod edit;
mod export;
mod history;
mod import;
mod layout;
mod list;
mod manual;
mod merge;
mod move_canvas;
mod open;
mod pair;
mod read;
mod relink;
mod reset_pairing;
mod search;
pub mod serve;
mod service;
mod setup;
mod status;
mod stop;
mod undo;
mod validate;

use super::{Context, ExitStatus};
use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    Setup(setup::Args),
    Open(open::Args),
    Create(create::Args),
    Read(read::Args),
    Edit(edit::Args),
    List(list::Args),
    Move(move_canvas::Args),
    Relink(relink::Args),
    Delete(delete::Args),
    Call(call::Args),
    Validate(validate::Args),
    Layout(layout::Args),
    Import(import::Args),
    Export(export::Args),
    Search(search::Args),
    History(history::Args),
    Undo(undo::Args),
    Diff(diff::Args),
    Merge(merge::Args),
    Serve(serve::Args),
    Status(status::Args),
    Stop(stop::Args),
    Pair(pair::Args),
    ResetPairing(reset_pairing::Args),
    Service(service::Args),
    Doctor(doctor::Args),
    Completions(completions::Args),
    Manual(manual::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<ExitStatus> {
        match self {
            Self::Setup(args) => setup::run(context, args),
            Self::Open(args) => open::run(context, args),
            Self::Create(args) => create::run(context, args),
            Self::Read(args) => read::run(context, args),
            Self::Edit(args) => edit::run(context, args),
            Self::List(args) => list::run(context, args),
            Self::Move(args) => move_canvas::run(context, args),
            Self::Relink(args) => relink::run(context, args),
            Self::Delete(args) => delete::run(context, args),
            Self::Call(args) => call::run(context, args),
            Self::Validate(args) => validate::run(context, args),
            Self::Layout(args) => layout::run(context, args),
            Self::Import(args) => import::run(context, args),
            Self::Export(args) => export::run(context, args),
            Self::Search(args) => search::run(context, args),
            Self::History(args) => history::run(context, args),
            Self::Undo(args) => undo::run(context, args),
            Self::Diff(args) => diff::run(context, args),
            Self::Merge(args) => merge::run(context, args),
            Self::Serve(_) => serve::run(context),
            Self::Status(_) => status::run(context),
            Self::Stop(_) => stop::run(context),
            Self::Pair(_) => pair::run(context),
            Self::ResetPairing(_) => reset_pairing::run(context),
            Self::Service(args) => service::run(context, args),
            Self::Doctor(_) => doctor::run(context),
            Self::Completions(args) => completions::run(args),
            Self::Manual(_) => manual::run(),
        }
    }
}

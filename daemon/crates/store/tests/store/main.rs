//! Library-level tests of the store, in one binary so that they link once.

mod commits;
mod exports;
mod external_writes;
mod fixture;
mod limits;
mod recovery;
mod renames;
mod retention;
mod stale_writes;
mod undo;

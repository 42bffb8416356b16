//! Injects a fault at one step of a write. Without the `failpoints` feature, [`check`] does nothing.
//!
//! A library test calls [`set_hook`]. For a whole process, `CANVASD_FAULTS` names a directory: a file there that is
//! named after a step contains `error`, `full`, `busy`, `panic`, `crash` or `pause`, and takes effect once. A pause
//! creates the file `paused` and lasts until that is removed.

#[cfg(feature = "failpoints")]
pub use enabled::{check, set_hook};

#[cfg(not(feature = "failpoints"))]
pub fn check(_step: &str) -> std::io::Result<()> {
    Ok(())
}

#[cfg(feature = "failpoints")]
mod enabled {
    use std::cell::RefCell;
    use std::path::{Path, PathBuf};
    use std::sync::LazyLock;
    use std::{fs, io, time::Duration};

    type Hook = Box<dyn FnOnce() -> io::Result<()>>;

    thread_local! {
        static HOOKS: RefCell<Vec<(&'static str, Hook)>> = RefCell::default();
    }

    /// Runs `hook` once, when this thread next reaches `step`.
    pub fn set_hook(step: &'static str, hook: impl FnOnce() -> io::Result<()> + 'static) {
        HOOKS.with_borrow_mut(|hooks| hooks.push((step, Box::new(hook))));
    }

    pub fn check(step: &str) -> io::Result<()> {
        static DIRECTORY: LazyLock<Option<PathBuf>> =
            LazyLock::new(|| std::env::var_os("CANVASD_FAULTS").map(Into::into));
        let hook = HOOKS.with_borrow_mut(|hooks| hooks.extract_if(.., |(hook_step, _)| *hook_step == step).next());
        hook.map_or(Ok(()), |(_, hook)| hook())?;
        DIRECTORY.as_deref().map_or(Ok(()), |directory| run_fault_file(directory, step))
    }

    fn run_fault_file(directory: &Path, step: &str) -> io::Result<()> {
        let Ok(fault) = fs::read_to_string(directory.join(step)) else { return Ok(()) };
        fs::remove_file(directory.join(step))?;
        match fault.as_str() {
            "crash" => std::process::exit(70),
            "panic" => panic!("injected panic at {step}"),
            "full" => Err(io::ErrorKind::StorageFull.into()),
            "busy" => Err(io::ErrorKind::ResourceBusy.into()),
            "pause" => {
                fs::write(directory.join("paused"), "")?;
                while directory.join("paused").exists() {
                    std::thread::sleep(Duration::from_millis(2));
                }
                Ok(())
            }
            _ => Err(io::Error::other("injected failure")),
        }
    }
}

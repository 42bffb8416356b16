//! Platform-specific code: the socket name, spawning a detached process, and allocator settings.

use canvasd_config::Paths;
use interprocess::local_socket::{Name, prelude::*};
use std::{io, process::Command};

/// Calls `operation`, which binds or connects, with the name of the socket.
///
/// A socket address holds about 100 bytes, so a longer path is resolved relative to its directory. That changes the
/// working directory during the call, so no other thread may be using relative paths.
#[cfg(unix)]
pub fn with_socket_name<T>(paths: &Paths, operation: impl FnOnce(Name) -> io::Result<T>) -> io::Result<T> {
    use interprocess::local_socket::GenericFilePath;
    const MAX_ADDRESS_BYTES: usize = 103;

    if paths.socket.as_os_str().len() <= MAX_ADDRESS_BYTES {
        return operation(paths.socket.as_path().to_fs_name::<GenericFilePath>()?);
    }
    let name = paths.socket.file_name().unwrap_or_default().to_fs_name::<GenericFilePath>()?;
    let previous_directory = std::env::current_dir().unwrap_or_else(|_| "/".into());
    std::env::set_current_dir(&paths.run_directory)?;
    let result = operation(name);
    let _ = std::env::set_current_dir(previous_directory);
    result
}

/// All users share the pipe namespace, so the daemon generates a random name and stores it in a private file.
#[cfg(windows)]
pub fn with_socket_name<T>(paths: &Paths, operation: impl FnOnce(Name) -> io::Result<T>) -> io::Result<T> {
    operation(std::fs::read_to_string(&paths.socket)?.to_ns_name::<interprocess::local_socket::GenericNamespaced>()?)
}

/// Spawns `command` in a new session, outside this process tree and without inherited descriptors. MCP clients kill a
/// server's process group or children, and wait for its pipes to close.
#[cfg(unix)]
pub(crate) fn spawn_detached(mut command: Command) -> io::Result<()> {
    use std::os::unix::process::CommandExt;

    let descriptors = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    for descriptor in
        descriptors.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(|&number| number > 2)
    {
        // SAFETY: this only sets a flag, and fails harmlessly on a descriptor that has been closed.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
    // SAFETY: between fork and exec the closure calls only async-signal-safe functions.
    unsafe {
        command.pre_exec(|| {
            let _ = rustix::process::setsid();
            match libc::fork() {
                -1 => Err(io::Error::last_os_error()),
                0 => Ok(()),
                _ => libc::_exit(0),
            }
        });
    }
    // The wait fails only if SIGCHLD is ignored, in which case there is no zombie to reap.
    let _ = command.current_dir("/").spawn()?.wait();
    Ok(())
}

#[cfg(windows)]
pub(crate) fn spawn_detached(mut command: Command) -> io::Result<()> {
    use std::os::windows::{
        io::{AsRawHandle, RawHandle},
        process::CommandExt,
    };
    const HANDLE_FLAG_INHERIT: u32 = 0x1;
    const DETACHED_IN_NEW_GROUP: u32 = 0x8 | 0x200;
    const BREAKAWAY_FROM_JOB: u32 = 0x0100_0000;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    }

    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: this only clears a flag, and fails harmlessly on a missing handle.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    command.current_dir(std::env::temp_dir());
    // Some clients forbid breakaway from their job object. The daemon then exits with them, and another shim restarts it.
    let spawn_result = command.creation_flags(DETACHED_IN_NEW_GROUP | BREAKAWAY_FROM_JOB).spawn();
    spawn_result.or_else(|_| command.creation_flags(DETACHED_IN_NEW_GROUP).spawn()).map(drop)
}

/// Limits the free memory that glibc retains, which by default reaches 64 MB in each thread's arena. Allocations of
/// `mmap_threshold` bytes or more bypass the arenas, and free space above `trim_threshold` bytes is released.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn configure_allocator(trim_threshold: i32, mmap_threshold: i32) {
    for (option, value) in
        [(libc::M_ARENA_MAX, 3), (libc::M_MMAP_THRESHOLD, mmap_threshold), (libc::M_TRIM_THRESHOLD, trim_threshold)]
    {
        // SAFETY: `mallopt` has no preconditions.
        unsafe { libc::mallopt(option, value) };
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn configure_allocator(_trim_threshold: i32, _mmap_threshold: i32) {}

/// Releases glibc's free pages to the operating system. Other allocators do this automatically.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` has no preconditions.
    unsafe {
        libc::malloc_trim(0);
    }
}

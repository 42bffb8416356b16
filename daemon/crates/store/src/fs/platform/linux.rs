//! The calls that only Linux has.

use crate::content::hash_bytes;
use crate::fs::Directory;
use rustix::buffer::spare_capacity;
use rustix::fs::{XattrFlags, fgetxattr, flistxattr, flistxattr_query, fremovexattr, fsetxattr};
use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

/// Locks one byte of the directory, chosen by the name, so that the lock also works across containers.
///
/// A directory cannot be opened for writing, so it takes only read locks. Each process takes one and then checks for
/// another holder; of two that overlap, at least one sees the other and backs off.
pub fn try_lock_name(directory: &Directory, file_name: &str) -> io::Result<Option<File>> {
    let file = directory.handle.open(".")?.into_std();
    let call_fcntl = |command, lock_type: libc::c_int| {
        let mut lock = libc::flock {
            l_type: lock_type as libc::c_short,
            l_whence: libc::SEEK_SET as libc::c_short,
            l_start: (hash_bytes(file_name.as_bytes()) as libc::off_t) & (libc::off_t::MAX >> 1),
            l_len: 1,
            l_pid: 0,
        };
        // SAFETY: `file` is open and `lock` is a valid `flock` for the duration of the call.
        match unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) } {
            0 => Ok(libc::c_int::from(lock.l_type)),
            _ => Err(io::Error::last_os_error()),
        }
    };
    call_fcntl(libc::F_OFD_SETLK, libc::F_RDLCK)?;
    let is_only_holder = call_fcntl(libc::F_OFD_GETLK, libc::F_WRLCK)? == libc::F_UNLCK;
    Ok(is_only_holder.then_some(file))
}

/// The kernel grants a read lease only if no process has the file open for writing.
pub fn has_writer(file: &File) -> Option<bool> {
    const F_SETSIG: libc::c_int = 10;
    // SAFETY: `file` is open, and these commands take an integer argument.
    let call_fcntl = |command, argument: libc::c_int| unsafe { libc::fcntl(file.as_raw_fd(), command, argument) } == 0;
    // A broken lease raises SIGIO, which would terminate the process; SIGURG is ignored by default.
    if call_fcntl(F_SETSIG, libc::SIGURG) && call_fcntl(libc::F_SETLEASE, libc::F_RDLCK) {
        call_fcntl(libc::F_SETLEASE, libc::F_UNLCK);
        return Some(false);
    }
    // Network file systems also answer EAGAIN when they hold no delegation.
    let is_busy = io::Error::last_os_error().raw_os_error() == Some(libc::EAGAIN);
    (is_busy && rustix::fs::fstatfs(file).is_ok_and(|statistics| !is_remote(&statistics))).then_some(true)
}

/// Copies the extended attributes, of which the ACL is one, and returns the names of those that it could not.
pub(super) fn copy_extended_attributes(original: &File, copy: &File) -> Vec<String> {
    const ACL: &CStr = c"system.posix_acl_access";
    // The kernel's limit on a list of names, and on a value.
    const MAX_BYTES: usize = 64 << 10;
    let mut names = Vec::new();
    if flistxattr_query(original).is_ok_and(|size| size > 0) {
        names.reserve(MAX_BYTES);
        let _ = flistxattr(original, spare_capacity(&mut names));
    }
    let names = names.split_inclusive(|&byte| byte == 0).filter_map(|name| CStr::from_bytes_with_nul(name).ok());
    // The new file may have inherited an ACL from its directory that the original does not have.
    let _ = fremovexattr(copy, ACL);
    let uncopied = names.filter(|&name| {
        let mut value = Vec::with_capacity(MAX_BYTES);
        let read = fgetxattr(original, name, spare_capacity(&mut value));
        // Security labels are assigned by policy, so a refusal loses nothing of the user's.
        read.and_then(|_| fsetxattr(copy, name, &value, XattrFlags::empty())).is_err()
            && !name.to_bytes().starts_with(b"security.")
    });
    uncopied.map(|name| name.to_string_lossy().into_owned()).collect()
}

/// Linux has no such files, so tests simulate one with the sticky bit.
pub fn is_dataless(path: &Path) -> bool {
    let has_sticky_bit = |metadata: std::fs::Metadata| std::os::unix::fs::MetadataExt::mode(&metadata) & 0o1000 != 0;
    cfg!(feature = "failpoints") && path.symlink_metadata().is_ok_and(has_sticky_bit)
}

/// Whether the process has exited and its parent has not collected it yet.
pub fn is_zombie(pid: u32) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    status.rsplit_once(") ").is_some_and(|(_, fields)| fields.starts_with('Z'))
}

/// Whether other machines can write there, which inotify does not report.
pub fn is_remote_file_system(path: &Path) -> bool {
    rustix::fs::statfs(path).is_ok_and(|statistics| is_remote(&statistics))
}

fn is_remote(statistics: &rustix::fs::StatFs) -> bool {
    // NFS, SMB, CIFS, SMB2, FUSE, 9P, Ceph, AFS and VirtualBox.
    const REMOTE_MAGIC_NUMBERS: [u32; 9] =
        [0x6969, 0x517b, 0xff53_4d42, 0xfe53_4d42, 0x6573_5546, 0x0102_1997, 0x00c3_6400, 0x5346_414f, 0x786f_4256];
    REMOTE_MAGIC_NUMBERS.contains(&(statistics.f_type as u32))
}

/// Detects mounts and unmounts. inotify reports neither, and its watch stays on the covered directory.
pub struct MountMonitor(File);

impl MountMonitor {
    pub fn open() -> Option<Self> {
        File::open("/proc/self/mountinfo").ok().map(Self)
    }

    /// Whether the mount table has changed since the last call.
    pub fn has_changed(&self) -> bool {
        let mut request = libc::pollfd { fd: self.0.as_raw_fd(), events: libc::POLLPRI, revents: 0 };
        // SAFETY: `request` is one valid `pollfd`, and a timeout of 0 does not block.
        unsafe { libc::poll(&raw mut request, 1, 0) > 0 }
    }
}

//! What Linux and macOS share.

use crate::fs::{Directory, OpenFile};
use cap_std::fs::{Metadata, MetadataExt};
use rustix::fs::RenameFlags;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, fchown};
use std::time::{Duration, SystemTime};

pub fn exchange_files(directory: &Directory, temporary_name: &str, file_name: &str) -> io::Result<String> {
    crate::fs::failpoints::check("exchange")?;
    rustix::fs::renameat_with(
        &*directory.handle,
        temporary_name,
        &*directory.handle,
        file_name,
        RenameFlags::EXCHANGE,
    )?;
    Ok(temporary_name.to_owned())
}

pub fn rename_no_replace(from_directory: &Directory, from: &str, to_directory: &Directory, to: &str) -> io::Result<()> {
    Ok(rustix::fs::renameat_with(&*from_directory.handle, from, &*to_directory.handle, to, RenameFlags::NOREPLACE)?)
}

pub fn is_unsupported(error: &io::Error) -> bool {
    let codes = [libc::EINVAL, libc::ENOSYS, libc::ENOTSUP, libc::EOPNOTSUPP, libc::ENOTTY];
    error.raw_os_error().is_some_and(|code| codes.contains(&code))
}

pub fn get_inode(metadata: &Metadata) -> Option<(u64, u64)> {
    Some((metadata.dev(), metadata.ino()))
}

pub fn get_change_time(metadata: &Metadata) -> Option<SystemTime> {
    Some(SystemTime::UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32))
}

pub fn count_hard_links(metadata: &Metadata) -> u64 {
    metadata.nlink()
}

#[cfg(target_os = "macos")]
pub fn is_dataless(path: &std::path::Path) -> bool {
    const SF_DATALESS: u32 = 0x4000_0000;
    path.symlink_metadata()
        .is_ok_and(|metadata| std::os::macos::fs::MetadataExt::st_flags(&metadata) & SF_DATALESS != 0)
}

pub fn copy_metadata(original: &OpenFile, copy: &File) -> Vec<String> {
    let (metadata, mut uncopied) = (&original.metadata, Vec::new());
    if fchown(copy, Some(metadata.uid()), Some(metadata.gid())).is_err() {
        let _ = fchown(copy, None, Some(metadata.gid()));
        // A file system without owners refuses both calls, and reports the same owner for every file.
        if Metadata::from_file(copy).is_ok_and(|new| (new.uid(), new.gid()) != (metadata.uid(), metadata.gid())) {
            uncopied.push("owner".to_owned());
        }
    }
    uncopied.extend(copy_extended_metadata(&original.file, copy));
    // The mode is set last: before the ACL is there, its mask bits would apply to the owning group.
    let _ = copy.set_permissions(Permissions::from_mode(metadata.mode()));
    uncopied
}

#[cfg(target_os = "linux")]
use super::linux::copy_extended_attributes as copy_extended_metadata;

/// Copies the ACL, the extended attributes and the creation time.
#[cfg(target_os = "macos")]
fn copy_extended_metadata(original: &File, copy: &File) -> Vec<String> {
    use std::os::{fd::AsRawFd, macos::fs::FileTimesExt};
    if let Ok(created) = original.metadata().and_then(|metadata| metadata.created()) {
        let _ = copy.set_times(std::fs::FileTimes::new().set_created(created));
    }
    let flags = libc::COPYFILE_ACL | libc::COPYFILE_XATTR;
    // SAFETY: both descriptors are open for the duration of the call, and a null state is allowed.
    let status = unsafe { libc::fcopyfile(original.as_raw_fd(), copy.as_raw_fd(), std::ptr::null_mut(), flags) };
    let has_failed = status != 0 && !is_unsupported(&io::Error::last_os_error());
    has_failed.then(|| "ACL and extended attributes".to_owned()).into_iter().collect()
}

pub fn is_process_running(pid: u32) -> bool {
    let Ok(process @ 1..) = libc::pid_t::try_from(pid) else { return false };
    // SAFETY: signal 0 is not delivered; the call only checks that the process exists and belongs to this user.
    (unsafe { libc::kill(process, 0) }) == 0 && !super::is_zombie(pid)
}

//! The Windows implementations.

use crate::fs::{Directory, OpenFile, TemporaryName};
use cap_std::fs::Metadata;
use std::fs::File;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::MetadataExt;
use std::path::Path;
use std::ptr::null;
use std::time::SystemTime;
use windows_sys::Win32::Foundation::{
    CloseHandle, ERROR_CALL_NOT_IMPLEMENTED, ERROR_INVALID_FUNCTION, ERROR_INVALID_PARAMETER, ERROR_NOT_SUPPORTED,
    ERROR_UNABLE_TO_MOVE_REPLACEMENT_2, STILL_ACTIVE,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_OFFLINE, FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS, MoveFileExW, REPLACEFILE_IGNORE_MERGE_ERRORS,
    ReplaceFileW,
};
use windows_sys::Win32::System::Threading::{GetExitCodeProcess, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION};

fn encode_path(directory: &Directory, name: &str) -> Vec<u16> {
    directory.path.join(name).as_os_str().encode_wide().chain([0]).collect()
}

pub fn exchange_files(directory: &Directory, temporary_name: &str, file_name: &str) -> io::Result<String> {
    let displaced_name = TemporaryName::to_displaced(temporary_name);
    let [replaced, replacement, backup] =
        [file_name, temporary_name, &displaced_name].map(|name| encode_path(directory, name));
    let flags = REPLACEFILE_IGNORE_MERGE_ERRORS;
    // SAFETY: the three paths are null-terminated and outlive the call, and the last two arguments must be null.
    if unsafe { ReplaceFileW(replaced.as_ptr(), replacement.as_ptr(), backup.as_ptr(), flags, null(), null()) } != 0 {
        return Ok(displaced_name);
    }
    let error = io::Error::last_os_error();
    if error.raw_os_error() == Some(ERROR_UNABLE_TO_MOVE_REPLACEMENT_2 as i32) {
        // Only the first of its two renames happened.
        directory.rename_no_replace(&displaced_name, directory, file_name)?;
        return Err(io::ErrorKind::ResourceBusy.into());
    }
    Err(error)
}

pub fn rename_no_replace(from_directory: &Directory, from: &str, to_directory: &Directory, to: &str) -> io::Result<()> {
    let (from, to) = (encode_path(from_directory, from), encode_path(to_directory, to));
    // SAFETY: both paths are null-terminated and outlive the call.
    if unsafe { MoveFileExW(from.as_ptr(), to.as_ptr(), 0) } != 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

pub fn is_unsupported(error: &io::Error) -> bool {
    let codes = [ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED, ERROR_INVALID_PARAMETER, ERROR_CALL_NOT_IMPLEMENTED];
    error.raw_os_error().is_some_and(|code| codes.contains(&(code as u32)))
}

pub fn get_inode(_metadata: &Metadata) -> Option<(u64, u64)> {
    None
}

pub fn get_change_time(_metadata: &Metadata) -> Option<SystemTime> {
    None
}

/// Stable Rust cannot read the link count on Windows.
pub fn count_hard_links(_metadata: &Metadata) -> u64 {
    1
}

pub fn is_dataless(path: &Path) -> bool {
    let attributes = FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS | FILE_ATTRIBUTE_OFFLINE;
    path.symlink_metadata().is_ok_and(|metadata| metadata.file_attributes() & attributes != 0)
}

/// `ReplaceFileW` itself keeps the ACL, the named streams and the creation time.
pub fn copy_metadata(_original: &OpenFile, _copy: &File) -> Vec<String> {
    Vec::new()
}

pub fn is_process_running(pid: u32) -> bool {
    let mut exit_code = 0;
    // SAFETY: the handle is checked for null, used once and closed, and `exit_code` outlives the call.
    unsafe {
        let process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, pid);
        if !process.is_null() {
            GetExitCodeProcess(process, &raw mut exit_code);
            CloseHandle(process);
        }
    }
    exit_code == STILL_ACTIVE as u32
}

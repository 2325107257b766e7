//! Learning from Linux whether another program has a file open for writing.
//!
//! Such a program would go on writing to the old file after we replaced it.

#![allow(unsafe_code)]

use std::fs::File;

/// While it lasts, whoever opens the file for writing waits. It ends when the file is closed.
pub struct Lease<'a>(Option<&'a File>);

#[cfg(target_os = "linux")]
mod system {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;

    /// ext4, XFS, Btrfs, tmpfs, overlayfs and ZFS. NFS refuses a lease for reasons of its own.
    const LOCAL: [u32; 6] =
        [0xef53, 0x5846_5342, 0x9123_683e, 0x0102_1994, 0x794c_7630, 0x2fc1_2fc1];
    const F_SETSIG: libc::c_int = 10;

    fn fcntl(file: &File, command: libc::c_int, argument: libc::c_int) -> io::Result<libc::c_int> {
        // SAFETY: the descriptor is open, and the commands of this file take a number or nothing.
        let result = unsafe { libc::fcntl(file.as_raw_fd(), command, argument) };
        if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
    }

    pub fn take(file: &File) -> io::Result<()> {
        if !LOCAL.contains(&(rustix::fs::fstatfs(file)?.f_type as u32)) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        // A writer is announced by a signal. The usual one would end us, and this one is ignored.
        fcntl(file, F_SETSIG, libc::SIGURG)?;
        fcntl(file, libc::F_SETLEASE, libc::F_RDLCK).map(drop)
    }

    pub fn is_held(file: &File) -> bool {
        fcntl(file, libc::F_GETLEASE, 0).is_ok_and(|lease| lease == libc::F_RDLCK)
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn take(_: &std::fs::File) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }

    pub fn is_held(_: &std::fs::File) -> bool {
        false
    }
}

impl<'a> Lease<'a> {
    /// `None` if the file has a writer. Where the system cannot tell, the lease is an empty one.
    pub fn on(file: &'a File) -> Option<Self> {
        match system::take(file) {
            Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => None,
            taken => Some(Self(taken.is_ok().then_some(file))),
        }
    }

    pub fn has_waiting_writer(&self) -> bool {
        self.0.is_some_and(|file| !system::is_held(file))
    }
}

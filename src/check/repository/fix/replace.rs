//! Replacing a file's content with no loss, or not at all.
//!
//! A copy takes the file's place in one step, so a shell that is running the script reads on in the
//! old one. The two are swapped, so that a save which came in between can be seen and put back.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{Access, CWD, RenameFlags, XattrFlags};
use rustix::io::Errno;
use tempfile::TempPath;

use super::lease::Lease;

/// Linux's limit on one extended attribute, and on the list of their names.
const XATTR_BYTES: usize = 64 << 10;
/// Extended attributes that describe where the content lies or what it is, and so fit no copy.
#[rustfmt::skip]
const OF_CONTENT: [&str; 7] = [
    "lustre.", "trusted.link", "trusted.lma", "trusted.lov", "trusted.som", "security.evm",
    "security.ima",
];
const CHANGED: &str = "another program changed it meanwhile";
const HAS_WRITER: &str = "another program has it open for writing";

/// All that a file has beside its content. Its access list is an extended attribute.
#[derive(PartialEq)]
struct Attributes {
    owner: u32,
    group: u32,
    mode: u32,
    extended: BTreeMap<Vec<u8>, Vec<u8>>,
}

impl Attributes {
    fn of(file: &File) -> io::Result<Self> {
        let (mut names, mut value) = (vec![0; XATTR_BYTES], vec![0; XATTR_BYTES]);
        let length = match rustix::fs::flistxattr(file, &mut names[..]) {
            Err(Errno::NOTSUP | Errno::NOSYS) => 0,
            length => length?,
        };
        let mut extended = BTreeMap::new();
        for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
            if !OF_CONTENT.iter().any(|start| name.starts_with(start.as_bytes())) {
                let length = rustix::fs::fgetxattr(file, name, &mut value[..])?;
                extended.insert(name.to_vec(), value[..length].to_vec());
            }
        }
        let metadata = file.metadata()?;
        Ok(Self { owner: metadata.uid(), group: metadata.gid(), mode: metadata.mode(), extended })
    }

    fn give_to(&self, copy: &File) -> io::Result<()> {
        let own = Self::of(copy)?;
        if (own.owner, own.group) != (self.owner, self.group) {
            fchown(copy, Some(self.owner), Some(self.group))?;
        }
        // A folder's default access list gives a new file one that the old may lack.
        for name in own.extended.keys().filter(|name| !self.extended.contains_key(*name)) {
            rustix::fs::fremovexattr(copy, &name[..])?;
        }
        for (name, value) in &self.extended {
            if own.extended.get(name) != Some(value) {
                rustix::fs::fsetxattr(copy, &name[..], value, XattrFlags::empty())?;
            }
        }
        copy.set_permissions(Permissions::from_mode(self.mode))?;
        if Self::of(copy)? == *self { Ok(()) } else { Err(io::Error::other("the copy's differ")) }
    }
}

/// Why the file must not be replaced, as far as that can be told without trying.
pub fn refusal(path: &Path) -> Option<String> {
    let (real, metadata) = path.canonicalize().ok().zip(path.metadata().ok())?;
    let is_writable = |path: &Path| rustix::fs::access(path, Access::WRITE_OK).is_ok();
    let user = rustix::process::geteuid();
    let why = if metadata.permissions().readonly() || !is_writable(&real) {
        "it is read-only"
    } else if metadata.nlink() > 1 {
        "it has another hard link, which would keep the old text"
    } else if !user.is_root() && user.as_raw() != metadata.uid() {
        "it belongs to another user"
    } else if !real.parent().is_some_and(is_writable) {
        "its folder is read-only"
    } else if File::open(&real).is_ok_and(|file| Lease::on(&file).is_none()) {
        HAS_WRITER
    } else {
        return None;
    };
    Some(why.into())
}

fn temporary() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".cvar-fix-");
    builder
}

/// A new file in `folder`. On Linux it gets its name only when it is whole, so that even a kill
/// hardly finds a moment to leave it behind.
fn new_file(folder: &Path, fill: impl Fn(&File) -> io::Result<()>) -> io::Result<TempPath> {
    #[cfg(target_os = "linux")]
    {
        use std::os::fd::AsRawFd;

        use rustix::fs::{AtFlags, Mode, OFlags};

        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        if let Ok(file) = rustix::fs::open(folder, flags, Mode::RUSR | Mode::WUSR).map(File::from) {
            fill(&file)?;
            let handle = format!("/proc/self/fd/{}", file.as_raw_fd());
            let link = |path: &Path| {
                Ok(rustix::fs::linkat(CWD, &handle, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
            };
            if let Ok(named) = temporary().make_in(folder, link) {
                return Ok(named.into_temp_path());
            }
        }
    }
    let named = temporary().tempfile_in(folder)?;
    fill(named.as_file())?;
    Ok(named.into_temp_path())
}

/// Gives each of the two files the other's name.
fn swap(copy: &Path, path: &Path) -> io::Result<()> {
    match rustix::fs::renameat_with(CWD, copy, CWD, path, RenameFlags::EXCHANGE) {
        // Network file systems cannot do it in one step.
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => swap_by_link(copy, path),
        swapped => Ok(swapped?),
    }
}

fn swap_by_link(copy: &Path, path: &Path) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let spare = temporary().make_in(folder, |spare| fs::hard_link(path, spare))?;
    fs::rename(copy, path)?;
    Ok(spare.into_temp_path().persist(copy)?)
}

/// Puts `new` in place of `old`, which must still be the file's content. A link stays a link.
pub fn replace(path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    let path = path.canonicalize()?;
    let original = File::open(&path)?;
    let lease = Lease::on(&original).ok_or_else(|| io::Error::other(HAS_WRITER))?;
    let (attributes, inode) = (Attributes::of(&original)?, original.metadata()?.ino());
    let is_original = |path: &Path| {
        path.symlink_metadata().is_ok_and(|file| (file.ino(), file.nlink()) == (inode, 1))
            && fs::read(path).is_ok_and(|bytes| bytes == old)
            && Attributes::of(&original).is_ok_and(|now| now == attributes)
            && !lease.has_waiting_writer()
    };
    let fill = |mut copy: &File| {
        copy.write_all(new)?;
        attributes.give_to(copy).map_err(|why| {
            io::Error::other(format!("its owner, mode and attributes cannot be kept: {why}"))
        })?;
        copy.sync_all()
    };
    let aside = new_file(path.parent().unwrap_or(&path), fill)?;
    if !is_original(&path) {
        return Err(io::Error::other(CHANGED));
    }
    swap_in(aside, &path, new, is_original)
}

/// `aside` holds `new`. It is taken out again if what it displaces is not the original.
fn swap_in(
    aside: TempPath,
    path: &Path,
    new: &[u8],
    is_original: impl Fn(&Path) -> bool,
) -> io::Result<()> {
    swap(&aside, path)?;
    if is_original(&aside) {
        return Ok(());
    }
    if swap(&aside, path).is_ok() && fs::read(&aside).is_ok_and(|bytes| bytes == new) {
        return Err(io::Error::other(CHANGED));
    }
    // Both versions now hold something that somebody else wrote.
    Err(io::Error::other(format!(
        "{CHANGED}; another version is kept as {}",
        aside.keep()?.display()
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The folder, its file that holds `saved`, and a copy that holds `new`.
    fn staged() -> (tempfile::TempDir, std::path::PathBuf, TempPath) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        fs::write(&path, "saved").unwrap();
        let copy = new_file(folder.path(), |mut file| file.write_all(b"new")).unwrap();
        (folder, path, copy)
    }

    /// In the order of the names, in which a copy comes first.
    fn contents(folder: &Path) -> Vec<String> {
        let mut paths =
            Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        paths.sort();
        paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
    }

    #[test]
    fn a_save_just_before_the_swap_is_put_back() {
        let (folder, path, copy) = staged();
        assert!(swap_in(copy, &path, b"new", |_| false).is_err());
        assert_eq!(contents(folder.path()), ["saved"]);
    }

    #[test]
    fn saves_on_both_sides_of_the_swap_are_both_kept() {
        let (folder, path, copy) = staged();
        let save_again = |_: &Path| fs::write(&path, "saved again").is_err();
        assert!(
            swap_in(copy, &path, b"new", save_again).unwrap_err().to_string().contains("kept as")
        );
        assert_eq!(contents(folder.path()), ["saved again", "saved"]);
    }

    #[test]
    fn a_swap_needs_no_help_from_the_file_system() {
        let (folder, path, copy) = staged();
        swap_by_link(&copy, &path).unwrap();
        assert_eq!(contents(folder.path()), ["saved", "new"]);
    }
}

//! The folder of images: private to the user, bounded in size, and never holding half an image under a real name.

use std::fs::{self, DirBuilder, File, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::{env, io};

use super::key::Key;
use crate::process::about;

const MAX_SIZE: u64 = 256 << 20;
/// More than any image needs.
const ROOM_TO_BUILD: u64 = 32 << 20;
const EXTENSION: &str = "image";
/// Only the holder of the lock writes, so one name will do, and a killed builder leaves at most one file behind.
const UNFINISHED: &str = "unfinished";

pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub fn open() -> io::Result<Cache> {
        let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let caches = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
        let caches = caches.ok_or_else(|| io::Error::other("neither XDG_CACHE_HOME nor HOME is set"))?;
        let folder = caches.join("minijvm");
        let create = |_| {
            // A home that is missing is not for the VM to make.
            [&caches, &folder].into_iter().for_each(|folder| _ = DirBuilder::new().mode(0o700).create(folder));
            fs::metadata(&folder)
        };
        fs::metadata(&folder).or_else(create).and_then(check_private).map_err(about(folder.display()))?;
        Ok(Cache { folder })
    }

    fn path(&self, key: &Key) -> PathBuf {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&key.text);
        self.folder.join(format!("{hash:016x}.{EXTENSION}"))
    }

    /// The file for `key`. An image is code, so it must be one that nobody else could have written.
    pub fn read(&self, key: &Key) -> io::Result<(File, Metadata)> {
        let file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(self.path(key))?;
        let metadata = file.metadata().and_then(check_private)?;
        Ok((file, metadata))
    }

    /// The right to [`write`](Self::write), until the result is dropped.
    pub fn lock(&self, waits: bool) -> io::Result<File> {
        let folder = File::open(&self.folder)?;
        if waits {
            folder.lock()?
        } else {
            folder.try_lock()?
        }
        Ok(folder)
    }

    pub fn write(&self, key: &Key, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
        let unfinished = self.folder.join(UNFINISHED);
        _ = fs::remove_file(&unfinished);
        self.make_room()?;
        let file = File::options().write(true).create_new(true).mode(0o600).open(&unfinished);
        let file = file.map_err(about(self.folder.display()))?;
        let written = check_room(&file)
            .and_then(|()| fill(&file))
            .and_then(|()| file.sync_all())
            .and_then(|()| fs::rename(&unfinished, self.path(key)));
        written.inspect_err(|_| _ = fs::remove_file(&unfinished))
    }

    /// Removes the images that were used longest ago. A run that has one mapped keeps it.
    fn make_room(&self) -> io::Result<()> {
        let paths = fs::read_dir(&self.folder)?.filter_map(|entry| Some(entry.ok()?.path()));
        let paths = paths.filter(|path| path.extension() == Some(EXTENSION.as_ref()));
        let mut images: Vec<_> = paths.filter_map(|path| Some((fs::symlink_metadata(&path).ok()?, path))).collect();
        images.sort_by_key(|(file, _)| (file.atime(), file.atime_nsec()).max((file.ctime(), file.ctime_nsec())));
        let mut total = ROOM_TO_BUILD;
        for (file, path) in images.iter().rev() {
            total += file.len();
            if total > MAX_SIZE {
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn check_private(metadata: Metadata) -> io::Result<Metadata> {
    // SAFETY: it has no preconditions.
    let is_own = metadata.uid() == unsafe { libc::geteuid() };
    let is_private = is_own && metadata.mode() & 0o022 == 0;
    is_private.then_some(metadata).ok_or_else(|| io::Error::other("someone else could have written to it"))
}

/// Without this, every run on a full disk would build an image only to throw it away.
fn check_room(file: &File) -> io::Result<()> {
    // SAFETY: the records are valid as zeroes, and the calls write only to them.
    let (disk, limit) = unsafe {
        let (mut disk, mut limit): (libc::statvfs, libc::rlimit) = std::mem::zeroed();
        libc::fstatvfs(file.as_raw_fd(), &mut disk);
        libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit);
        (disk, limit)
    };
    let room = disk.f_bavail.saturating_mul(disk.f_frsize).min(limit.rlim_cur);
    if room < ROOM_TO_BUILD { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
}

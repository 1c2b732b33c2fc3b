//! The start-up image: a booted and warmed VM, saved once and mapped by later runs.
//!
//! An image must never change a result. Whatever the library learns as it boots is therefore one of three things: part
//! of the [`key`], patched by [`resume`], or a reason to run without an image.

mod build;
mod cache;
mod file;
mod key;
mod resume;
mod uninitialized;

use std::io;

use class_path::Jdk;
pub use file::Image;
pub use resume::resume;
pub use uninitialized::keeps_value;

use self::cache::Cache;
use self::key::Key;
use crate::options::{Options, Share};

/// The image's Java half.
const STARTUP_IMAGE: &str = "jdk/internal/loader/StartupImage";

/// The image for this run. Not getting one is an error only with `-Xshare:on`.
pub fn find_or_build(jdk: &Jdk, options: &Options) -> io::Result<Option<Image>> {
    let find_or_build = || {
        let (key, cache) = (Key::new(jdk, options)?, Cache::open()?);
        let open = || Image::open(cache.read(&key)?, &key);
        let image = open().or_else(|_| {
            // Rather than wait for another process's image, boot without one.
            let _lock = cache.lock(options.share == Share::On)?;
            open().or_else(|_| cache.write(&key, |file| build::build(jdk, &key, file)).and_then(|()| open()))
        })?;
        image.check_unread(key::other_properties(options)).map(|()| image)
    };
    match options.share {
        Share::Off => Ok(None),
        Share::Auto => Ok(find_or_build().ok()),
        Share::On | Share::Dump => {
            find_or_build().map(Some).map_err(crate::process::about("cannot use a start-up image"))
        }
    }
}

/// Builds the image that a run with these options would use, in place of any that is there.
pub fn dump(jdk: &Jdk, options: &Options) -> io::Result<()> {
    let dump = || {
        let (key, cache) = (Key::new(jdk, options)?, Cache::open()?);
        let _lock = cache.lock(true)?;
        cache.write(&key, |file| build::build(jdk, &key, file))
    };
    dump().map_err(crate::process::about("cannot build a start-up image"))
}

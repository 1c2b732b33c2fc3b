//! Finds the installed JDK whose class library the VM runs on, without starting it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

/// An installed JDK of a supported release.
#[derive(Clone, Debug)]
pub struct Jdk {
    /// The canonical path of `java.home`.
    pub home: PathBuf,
    /// The feature release, such as 17.
    pub feature: u16,
    /// The full version, such as `17.0.12`.
    pub version: String,
}

/// Why there is no JDK to run on.
#[derive(Debug)]
pub enum JdkError {
    /// `JAVA_HOME` is not set, and this `PATH` has no `java`.
    NotFound {
        path: String,
    },
    /// The folder lacks a file that every JDK has. `origin` says why it was tried.
    NotAJdk {
        home: PathBuf,
        origin: &'static str,
        missing: &'static str,
    },
    Unsupported {
        home: PathBuf,
        origin: &'static str,
        version: String,
    },
}

impl Jdk {
    pub const SUPPORTED: [u16; 3] = [17, 21, 25];

    /// The JDK that `JAVA_HOME` names, or else the one that the `java` on `PATH` belongs to.
    pub fn locate() -> Result<Jdk, JdkError> {
        match env::var_os("JAVA_HOME").filter(|home| !home.is_empty()) {
            Some(home) => Jdk::inspect(home.as_ref(), "from JAVA_HOME"),
            None => Jdk::on_path(&env::var_os("PATH").unwrap_or_default()),
        }
    }

    /// The JDK in the folder `home`.
    pub fn at(home: &Path) -> Result<Jdk, JdkError> {
        Jdk::inspect(home, "the given Java home")
    }

    /// The file for [`JdkImage::open`](crate::JdkImage::open).
    pub fn image_path(&self) -> PathBuf {
        self.home.join("lib/modules")
    }

    fn on_path(path: &OsStr) -> Result<Jdk, JdkError> {
        let java = env::split_paths(path)
            .find_map(|folder| folder.join("java").canonicalize().ok().filter(|java| java.is_file()));
        match java.as_deref().and_then(|java| java.parent()?.parent()) {
            Some(home) => Jdk::inspect(home, "from the java on PATH"),
            None => Err(JdkError::NotFound { path: path.display().to_string() }),
        }
    }

    fn inspect(home: &Path, origin: &'static str) -> Result<Jdk, JdkError> {
        let lacks = |missing| JdkError::NotAJdk { home: home.to_owned(), origin, missing };
        let (feature, version) = read_release(home).ok_or_else(|| lacks("`release` file with a JAVA_VERSION"))?;
        if !Jdk::SUPPORTED.contains(&feature) {
            return Err(JdkError::Unsupported { home: home.to_owned(), origin, version });
        }
        let jdk = home.canonicalize().ok().map(|home| Jdk { home, feature, version });
        jdk.filter(|jdk| jdk.image_path().is_file()).ok_or_else(|| lacks("lib/modules"))
    }
}

fn read_release(home: &Path) -> Option<(u16, String)> {
    let release = fs::read_to_string(home.join("release")).ok()?;
    let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="))?.trim_matches('"');
    let feature = version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
    Some((feature, version.to_owned()))
}

impl fmt::Display for JdkError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            JdkError::NotFound { path } => {
                writeln!(f, "no JDK found: JAVA_HOME is not set, and there is no java on PATH ({path}).")?
            }
            JdkError::NotAJdk { home, origin, missing } => {
                writeln!(f, "{} ({origin}) is not a JDK: it has no {missing}.", home.display())?
            }
            JdkError::Unsupported { home, origin, version } => {
                writeln!(f, "{} ({origin}) is JDK {version}, which is not supported.", home.display())?
            }
        }
        f.write_str(
            "minijvm runs on the class library of JDK 17, 21 or 25. Install one (on Debian or Ubuntu, the package \
             default-jdk-headless) and set JAVA_HOME to its folder.",
        )
    }
}

impl std::error::Error for JdkError {}

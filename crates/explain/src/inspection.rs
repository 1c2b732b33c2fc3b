//! The options that look into a run, and writing what they ask for as the VM exits.

use std::fs::File;
use std::io::{self, Write, stderr};
use std::path::{Path, PathBuf};
use std::sync::Once;

use parking_lot::Mutex;
use thread::Thread;

use crate::text::safe;
use crate::{events, leaks, report, story, trace};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inspection {
    /// Globs for the classes whose stories to tell.
    pub classes: Vec<String>,
    pub trace: Option<PathBuf>,
    pub report: Option<PathBuf>,
    pub finds_leaks: bool,
}

pub struct Inspector {
    inspection: Inspection,
    /// What the report calls the run.
    command: String,
    /// Held while they are written, so that no other thread ends the process first.
    files: Mutex<[Option<File>; 2]>,
    leak_search: Once,
}

impl Inspector {
    /// Creates the files now, so that a bad path does not waste the run. Comes before the first class is loaded.
    pub fn start(inspection: &Inspection, command: &str) -> io::Result<Inspector> {
        let create =
            |path: &Option<PathBuf>| path.as_ref().map(|it| File::create(it).map_err(|e| failure(it, e))).transpose();
        let files = [create(&inspection.trace)?, create(&inspection.report)?];
        if files.iter().any(Option::is_some) || !inspection.classes.is_empty() {
            events::start();
        }
        let (inspection, command) = (inspection.clone(), command.to_owned());
        Ok(Inspector { inspection, command, files: Mutex::new(files), leak_search: Once::new() })
    }

    /// A shutdown hook is a common way to hold a loader, and the library forgets the hooks as it runs them.
    pub fn before_shutdown_hooks(&self, thread: &Thread) {
        let mut is_first = false;
        self.leak_search.call_once(|| is_first = true);
        if is_first && self.inspection.finds_leaks {
            let text = leaks::find(thread);
            _ = stderr().write_all(text.as_bytes());
        }
    }

    pub fn before_halt(&self, thread: &Thread) {
        let mut files = thread.blocking(|| self.files.lock());
        let Inspection { classes, trace: trace_path, report: report_path, .. } = &self.inspection;
        // After this there is no safepoint, so nothing is unloaded.
        let Some(log) = events::stop(thread, !classes.is_empty()) else { return };
        if !classes.is_empty() {
            _ = stderr().write_all(story::tell(&log, classes).as_bytes());
        }
        let [trace_file, report_file] = &mut *files;
        let outcomes = [
            trace_file.as_mut().map(|file| trace::write(&log, file)).zip(trace_path.as_ref()),
            report_file.as_mut().map(|file| report::write(thread, &log, &self.command, file)).zip(report_path.as_ref()),
        ];
        for error in outcomes.into_iter().flatten().filter_map(|(outcome, path)| Some(failure(path, outcome.err()?))) {
            _ = writeln!(stderr(), "minijvm: {error}");
        }
    }
}

fn failure(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", safe(&path.to_string_lossy())))
}

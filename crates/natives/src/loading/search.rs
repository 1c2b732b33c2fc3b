//! Keeps an [`Index`] in step with each loader's `URLClassPath`.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64};
use std::sync::{Arc, LazyLock};

use class_loader::protection::has_security_manager;
use class_loader::{Observer, call_static, call_virtual, construct};
use class_path::{Check, ClassBytes, Index, Place, Unusual};
use hashbrown::{HashMap, HashSet};
use heap::{Object, Ptr};
use method_area::{Class, ClassRef, Holder, Loader, LoaderRef, Package, known_fields};
use parking_lot::{Mutex, RwLock};
use thread::{Exception, Thread, Value, args, strings};

use crate::runtime::{locale, machine};

/// The Java half, which deals with URLs.
const ENTRIES: &str = "jdk/internal/loader/ClassPathEntries";
const FEW_CLASSES: u64 = 16;

known_fields! {
    "jdk/internal/loader/URLClassPath" {
        URLS: "path" Option<Object>,
        IS_CLOSED: "closed" bool,
        JAR_HANDLER: "jarHandler" Option<Object>,
    }
    "java/util/ArrayList" { SIZE: "size" i32 }
}

type Checked = parser::ClassFile<'static>;

/// Why there is no answer: an exception, or else something that is left to the library's own code.
pub struct Abandoned(pub Option<Exception>);
pub type Answer<T> = Result<T, Abandoned>;

impl From<Exception> for Abandoned {
    fn from(exception: Exception) -> Self {
        Self(Some(exception))
    }
}

impl From<Unusual> for Abandoned {
    fn from(_: Unusual) -> Self {
        Self(None)
    }
}

pub struct Search {
    pub loader: LoaderRef,
    /// For each entry and package, a class that the library has defined from there.
    pub first_classes: Mutex<HashMap<(u32, Ptr<Package>), ClassRef>>,
    /// Where the `URLClassPath` and the `ClassPathEntries` are among the loader's references.
    path: u32,
    entries: u32,
    /// Locked only while the thread is safe, since it is held while files are read.
    index: RwLock<Index<Checked>>,
    /// How many URLs there were when the index last had them all.
    indexed_urls: AtomicI32,
    /// Whether the next entry is one that the index cannot have.
    is_cut_short: AtomicBool,
    reads: AtomicU64,
}

struct Searches(Mutex<HashMap<LoaderRef, Arc<Search>>>);

static SEARCHES: LazyLock<&Searches> = LazyLock::new(|| {
    let searches = Box::leak(Box::new(Searches(Mutex::default())));
    class_loader::observe(searches);
    searches
});

impl Observer for Searches {
    fn unloading(&self, dead: &HashSet<Ptr<Holder>>) {
        self.0.lock().retain(|loader, _| !dead.contains(&Ptr::of(&loader.holder)));
    }
}

/// Closes a loader's jars.
pub fn forget(loader: LoaderRef) {
    SEARCHES.0.lock().remove(&loader);
}

impl Search {
    pub fn of(thread: &Thread, loader: Object, path: Option<Object>) -> Answer<Arc<Search>> {
        let path = path.filter(|&path| !IS_CLOSED.get(path)).ok_or(Unusual)?;
        let known = Loader::existing(loader).and_then(|loader| SEARCHES.0.lock().get(&loader).cloned());
        let search = known.map_or_else(|| Self::create(thread, loader, path), Ok)?;
        // Some programs reach in and give a loader another path.
        if search.kept(search.path) == path && !has_security_manager(thread, search.loader) {
            Ok(search)
        } else {
            Err(Unusual.into())
        }
    }

    fn create(thread: &Thread, loader: Object, path: Object) -> Answer<Arc<Search>> {
        if !Class::of(path).loader.is_boot() || Class::of(loader).name().ends_with(b"$BootClassLoader") {
            return Err(Unusual.into());
        }
        let descriptor = "(Ljdk/internal/loader/URLClassPath;Ljava/net/URLStreamHandler;)V";
        let entries = construct(thread, ENTRIES, descriptor, args![path, JAR_HANDLER.get(path)])?;
        let loader = Loader::of(Some(loader));
        let search = Search {
            loader,
            first_classes: Mutex::default(),
            path: loader.keep(path),
            entries: loader.keep(entries),
            index: RwLock::default(),
            indexed_urls: AtomicI32::new(-1),
            is_cut_short: AtomicBool::new(false),
            reads: AtomicU64::new(0),
        };
        Ok(SEARCHES.0.lock().entry(loader).or_insert(Arc::new(search)).clone())
    }

    fn kept(&self, index: u32) -> Object {
        self.loader.references.get(index).expect("kept with the loader")
    }

    fn call(&self, thread: &Thread, name: &str, descriptor: &str, arguments: &[Value]) -> Answer<Value> {
        Ok(call_virtual(thread, self.kept(self.entries), name, descriptor, arguments)?)
    }

    /// The first entry that has the file, and its bytes.
    pub fn read(&self, thread: &Thread, file: &[u8]) -> Answer<Option<(u32, ClassBytes<Checked>)>> {
        // Counting the processors takes a while, so a short program does not.
        let has_spare_core = self.reads.fetch_add(1, Relaxed) > FEW_CLASSES && machine::processors() > 1;
        let check = has_spare_core.then_some(class_loader::check_format as Check<Checked>);
        self.find(thread, file, 0, |index, place| Ok(index.read(place, file, check)?.map(|bytes| (place.entry, bytes))))
    }

    /// The first entry from `first` on that has the file.
    pub fn locate(&self, thread: &Thread, file: &[u8], first: u32) -> Answer<Option<u32>> {
        self.find(thread, file, first, |index, place| match place.version {
            0 => Ok(index.exists(place, file).then_some(place.entry)),
            _ => Err(Unusual),
        })
    }

    fn find<T>(
        &self,
        thread: &Thread,
        file: &[u8],
        mut first: u32,
        take: impl Fn(&Index<Checked>, Place) -> Result<Option<T>, Unusual>,
    ) -> Answer<Option<T>> {
        loop {
            let _scope = thread.scope();
            let path = self.kept(self.path);
            let urls = URLS.get(path).map_or(0, |urls| SIZE.get(urls));
            let is_whole = self.indexed_urls.load(Acquire) == urls;
            let (found, extent) = thread.blocking(|| {
                let index = self.index.read();
                (index.places(file, first).into_iter().find_map(|it| take(&index, it).transpose()), index.extent())
            });
            if found.is_some() || is_whole {
                return Ok(found.transpose()?);
            }
            first = first.max(extent);
            thread.synchronized(path, || Ok(self.extend(thread, extent, urls)))??;
        }
    }

    /// Adds an entry to an index of `extent` entries, unless another thread has, or notes that all `urls` are in it.
    fn extend(&self, thread: &Thread, extent: u32, urls: i32) -> Answer<()> {
        if thread.blocking(|| self.index.read().extent()) > extent {
            return Ok(());
        }
        // Whatever goes wrong from here on leaves the two halves out of step.
        if self.is_cut_short.swap(true, Acquire) {
            return Err(Unusual.into());
        }
        match self.call(thread, "next", "()Ljava/lang/String;", &[])?.object().map(strings::to_string) {
            None => self.indexed_urls.store(urls, Release),
            Some(file) if file.is_empty() || !file.is_ascii() && locale::encoding() != "UTF-8" => {
                return Err(Unusual.into());
            }
            Some(file) => {
                let release = call_static(thread, ENTRIES, "release", "()I", &[])?.int() as u16;
                let manifest = thread.blocking(|| self.index.write().push(&file, release))?;
                let bytes = manifest.bytes.map(|bytes| thread.new_array_from(&bytes)).transpose()?;
                let class_path = manifest.class_path.map(|text| thread.new_string(&text)).transpose()?;
                let arguments = args![bytes.map(|bytes| *bytes), class_path];
                if self.call(thread, "opened", "([BLjava/lang/String;)Z", arguments)?.int() == 0 {
                    return Err(Unusual.into());
                }
            }
        }
        self.is_cut_short.store(false, Release);
        Ok(())
    }

    /// The class file as the library's `defineClass` takes it.
    pub fn resource(&self, thread: &Thread, entry: u32, bytes: &[u8]) -> Answer<Object> {
        let arguments = args![entry as i32, thread.new_array_from(bytes)?];
        Ok(self.call(thread, "resource", "(I[B)Ljdk/internal/loader/Resource;", arguments)?.object().ok_or(Unusual)?)
    }

    pub fn url(&self, thread: &Thread, entry: u32, name: Object) -> Answer<Object> {
        let url = self.call(thread, "url", "(ILjava/lang/String;)Ljava/net/URL;", args![entry as i32, name])?;
        Ok(url.object().ok_or(Unusual)?)
    }

    /// The entry's URL as text.
    pub fn location(&self, thread: &Thread, entry: u32) -> Answer<String> {
        let text = self.call(thread, "location", "(I)Ljava/lang/String;", args![entry as i32])?;
        Ok(text.object().map(strings::to_string).unwrap_or_default())
    }
}

//! `java.lang.String` objects: making them, reading them and interning them.

use std::sync::atomic::Ordering::Relaxed;

use encoding_rs::mem::{convert_str_to_utf16, convert_utf16_to_str, decode_latin1};
use heap::{ARRAY_BASE, ARRAY_LENGTH, Array, NoCollection, Object, Ref};
use method_area::{globals, known_fields};
use parking_lot::Mutex;
use parser::mutf8;

use crate::{Thread, Throws};

pub const LATIN1: u8 = 0;
pub const UTF16: u8 = 1;

known_fields! {
    "java/lang/String" {
        VALUE: "value" Option<Object>,
        CODER: "coder" u8,
    }
}

#[inline]
pub fn coder(string: Object) -> u8 {
    CODER.get(string)
}

#[inline]
pub fn value(string: Object) -> Array<u8> {
    VALUE.get(string).and_then(Array::cast).expect("a String has a value")
}

/// The elements of a string's value, without making a handle to it.
#[inline(always)]
pub fn bytes(string: Object, _: &NoCollection) -> &[u8] {
    // SAFETY: the field holds null or a `byte[]`, which stays in place while the token lives.
    unsafe {
        match Ref(string.load(VALUE.offset(string))) {
            Ref::NULL => &[],
            value => {
                std::slice::from_raw_parts(value.address(ARRAY_BASE as usize), value.constant(ARRAY_LENGTH) as usize)
            }
        }
    }
}

/// Runs `read` on a string's bytes and whether they are Latin-1, rather than UTF-16 in the machine's order.
#[inline]
pub fn with_bytes<R>(string: Object, read: impl FnOnce(&[u8], bool) -> R) -> R {
    read(bytes(string, &NoCollection::begin()), CODER.get(string) == LATIN1)
}

#[inline]
pub fn length(string: Object) -> usize {
    bytes(string, &NoCollection::begin()).len() >> CODER.get(string)
}

pub fn to_utf16(string: Object) -> Vec<u16> {
    with_bytes(string, |bytes, is_latin1| match is_latin1 {
        true => bytes.iter().map(|&byte| byte.into()).collect(),
        false => bytes.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
    })
}

/// In modified UTF-8, as names are in the method area.
pub fn to_mutf8(string: Object) -> Vec<u8> {
    let is_same = |bytes: &[u8]| bytes.iter().fold(true, |all, byte| all & (1..128).contains(byte));
    let plain = with_bytes(string, |bytes, is_latin1| (is_latin1 && is_same(bytes)).then(|| bytes.to_vec()));
    plain.unwrap_or_else(|| mutf8::from_utf16(&to_utf16(string)))
}

/// With U+FFFD for any unpaired surrogate.
pub fn to_string(string: Object) -> String {
    let latin1 = with_bytes(string, |bytes, is_latin1| is_latin1.then(|| decode_latin1(bytes).into_owned()));
    latin1.unwrap_or_else(|| {
        let units = to_utf16(string);
        let mut text = "\0".repeat(3 * units.len());
        let length = convert_utf16_to_str(&units, &mut text);
        text.truncate(length);
        text
    })
}

impl Thread {
    pub fn new_string(&self, text: &str) -> Throws<Object> {
        if text.is_ascii() {
            return self.new_coded_string(text.as_bytes(), LATIN1);
        }
        let mut units = vec![0; text.len()];
        let length = convert_str_to_utf16(text, &mut units);
        self.new_string_from_utf16(&units[..length])
    }

    pub fn new_string_from_mutf8(&self, text: &[u8]) -> Throws<Object> {
        if text.is_ascii() {
            self.new_coded_string(text, LATIN1)
        } else {
            self.new_string_from_utf16(&mutf8::to_utf16(text))
        }
    }

    pub fn new_string_from_utf16(&self, units: &[u16]) -> Throws<Object> {
        match units.iter().map(|&unit| u8::try_from(unit)).collect::<Result<Vec<u8>, _>>() {
            Ok(bytes) => self.new_coded_string(&bytes, LATIN1),
            Err(_) => {
                self.new_coded_string(&units.iter().flat_map(|unit| unit.to_ne_bytes()).collect::<Vec<_>>(), UTF16)
            }
        }
    }

    fn new_coded_string(&self, bytes: &[u8], coder: u8) -> Throws<Object> {
        self.new_string_around(self.new_array_from(bytes)?, coder)
    }

    /// A string that takes over `value`, which is in Latin-1 if its text can be.
    #[inline]
    pub fn new_string_around(&self, value: Array<u8>, coder: u8) -> Throws<Object> {
        let string = self.allocate_instance(globals().string())?;
        VALUE.set(string, Some(*value));
        CODER.set(string, coder);
        Ok(string)
    }

    /// The interned string with this text, which is in modified UTF-8.
    pub fn intern_mutf8(&self, text: &[u8]) -> Throws<Object> {
        let known = Interned::current().filter(|_| text.is_ascii()).and_then(|table| table.find(text, true).ok());
        known.map_or_else(|| Ok(self.intern(self.new_string_from_mutf8(text)?)), Ok)
    }

    /// `String.intern`. Never collects.
    pub fn intern(&self, string: Object) -> Object {
        static WRITERS: Mutex<()> = Mutex::new(());
        let _writer = WRITERS.lock();
        let is_roomy = |table: &Interned| globals().interned_count.load(Relaxed) as usize * 2 < table.0.len();
        Interned::current().filter(is_roomy).unwrap_or_else(|| self.rebuild_interned_strings()).add(string)
    }

    fn rebuild_interned_strings(&self) -> Interned {
        let old = Interned::current();
        let for_each_live = |visit: &mut dyn FnMut(Object)| {
            for (table, index) in old.iter().flat_map(|table| (0..table.0.len()).map(move |index| (table.0, index))) {
                let _scope = self.scope();
                table.get(index).filter(|&entry| entry != *table).map(&mut *visit);
            }
        };
        let mut live = 0u32;
        for_each_live(&mut |_| live += 1);
        let layout = &globals().object().array_class().get().layout;
        let new = Interned(Array::cast(heap::allocate_old(layout, (live * 3).next_power_of_two().max(4096))).unwrap());
        globals().interned_count.store(0, Relaxed);
        for_each_live(&mut |string| _ = new.add(string));
        globals().interned_strings.set(new.0.raw());
        new
    }
}

/// An open-addressed table that is itself an array on the heap. The collector replaces dead entries with the array.
struct Interned(Array<Option<Object>>);

impl Interned {
    fn current() -> Option<Self> {
        Object::read(&globals().interned_strings).and_then(Array::cast).map(Self)
    }

    /// The equal string, or else the index of the free slot where it belongs.
    fn find(&self, bytes: &[u8], is_latin1: bool) -> Result<Object, usize> {
        let mut index = method_area::hash(bytes) as usize;
        loop {
            index &= self.0.len() - 1;
            let entry = self.0.get(index).ok_or(index)?;
            if entry != *self.0 && with_bytes(entry, |theirs, coder| (theirs, coder) == (bytes, is_latin1)) {
                return Ok(entry);
            }
            index += 1;
        }
    }

    fn add(&self, string: Object) -> Object {
        with_bytes(string, |bytes, is_latin1| self.find(bytes, is_latin1)).unwrap_or_else(|free| {
            self.0.set(free, Some(string));
            globals().interned_count.fetch_add(1, Relaxed);
            string
        })
    }
}

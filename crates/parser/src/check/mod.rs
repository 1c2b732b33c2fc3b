//! Format checking (JVMS 4.8): everything about a class file that can be judged without its code or other classes.
//!
//! The checks run in the order of the file, so a class with several faults gets the error that HotSpot gives it.

/// Fails with a `ClassFormatError` unless the condition holds. The message goes on to name the class file.
macro_rules! require {
    ($checker:expr, $condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($checker.error(format_args!($($message)+)));
        }
    };
}

mod attributes;
mod class_attributes;
mod code;
mod constants;
mod flags;
mod members;
mod names;

use crate::constant_pool::tag;
use crate::mutf8::to_string;
use crate::{ClassFile, ConstantPool, FormatError, FormatErrorKind, Reader, access};
use std::fmt;

type Checked<T = ()> = Result<T, FormatError>;

const OBJECT: &[u8] = b"java/lang/Object";

pub struct CheckOptions<'n> {
    /// The name that the class is expected to have. It is only used in messages.
    pub name: Option<&'n [u8]>,
    /// The newest version that the JDK supports. Where HotSpot's releases differ, it also says which to follow.
    pub max_major_version: u16,
    pub preview_enabled: bool,
}

/// Parses a class file from an untrusted source.
///
/// Access flags come back as the VM should see them: without unassigned bits, with `<clinit>` static, and with old
/// interfaces abstract.
pub fn parse_checked<'a>(bytes: &'a [u8], options: &CheckOptions) -> Result<ClassFile<'a>, FormatError> {
    let mut checker = Checker {
        name: options.name.unwrap_or(b"<Unknown>"),
        version: 0,
        newest_version: options.max_major_version,
        class_flags: 0,
        pool: ConstantPool::new(bytes, &[]),
        tags: Vec::new(),
        known: Vec::new(),
        bootstrap_methods_needed: 0,
        variables: Default::default(),
    };
    require!(checker, i32::try_from(bytes.len()).is_ok(), "Too many bytes");
    let input = &mut Reader::new(bytes);
    let (magic, [minor_version, major_version]) = (input.u32()?, input.row()?);
    require!(checker, magic == 0xCAFE_BABE, "Incompatible magic value {magic}");
    checker.version = major_version;
    checker.check_version(minor_version, options.preview_enabled)?;

    let constant_offsets = checker.read_constants(input)?;
    checker.pool = ConstantPool::new(bytes, &constant_offsets);
    // A module descriptor has constants of its own, but it is better refused for its flags.
    let module_tag = checker.tags.iter().copied().find(|&tag| tag >= tag::MODULE);
    if module_tag.is_none() {
        checker.check_constants()?;
    }
    let [access_flags, this_class, super_class] = input.row()?;
    let access_flags = checker.class_flags(access_flags)?;
    checker.class_flags = access_flags;
    require!(checker, module_tag.is_none(), "Unknown constant tag {}", module_tag.unwrap_or(0));

    checker.check_this_and_super(this_class, super_class)?;
    let interfaces = checker.interfaces(input)?;
    let fields = checker.fields(input)?;
    let methods = checker.methods(input)?;
    let attributes = checker.class_attributes(input)?;
    if !input.is_empty() {
        return Err(FormatError::new(format!("Extra bytes at the end of class file {}", checker.name())));
    }
    require!(checker, super_class != 0 || interfaces.is_empty(), "java.lang.Object cannot implement an interface");
    let extends_object = super_class == 0 || checker.pool.class_name(super_class) == OBJECT;
    require!(checker, extends_object || !checker.is_interface(), "Interfaces must have java.lang.Object as superclass");
    Ok(ClassFile {
        bytes,
        minor_version,
        major_version,
        constant_offsets,
        access_flags,
        this_class,
        super_class,
        interfaces,
        fields,
        methods,
        attributes,
    })
}

struct Checker<'a> {
    name: &'a [u8],
    version: u16,
    newest_version: u16,
    class_flags: u16,
    pool: ConstantPool<'a>,
    /// The tag of each constant, and 0 for unusable indices.
    tags: Vec<u8>,
    /// What each `Utf8` has already passed as, so that a long one is not scanned for each of many uses.
    known: Vec<names::Known>,
    bootstrap_methods_needed: u32,
    variables: code::Variables,
}

impl Checker<'_> {
    fn name(&self) -> String {
        to_string(self.name)
    }

    fn text(&self, index: u16) -> String {
        to_string(self.pool.utf8(index))
    }

    #[cold]
    fn error(&self, message: fmt::Arguments) -> FormatError {
        FormatError::new(format!("{message} in class file {}", self.name()))
    }

    #[inline]
    fn tag(&self, index: u16) -> u8 {
        self.tags.get(usize::from(index)).copied().unwrap_or(0)
    }

    #[inline]
    fn is(&self, index: u16, tag: u8) -> bool {
        self.tag(index) == tag
    }

    fn is_array(&self, class: u16) -> bool {
        self.pool.class_name(class).starts_with(b"[")
    }

    fn is_interface(&self) -> bool {
        self.class_flags & access::INTERFACE != 0
    }

    fn check_version(&self, minor: u16, preview_enabled: bool) -> Checked {
        const PREVIEW: u16 = u16::MAX;
        let (major, newest) = (self.version, self.newest_version);
        let is_preview = major == newest && minor == PREVIEW;
        if (45..=newest).contains(&major) && (major < 56 || minor == 0 || is_preview && preview_enabled) {
            return Ok(());
        }
        let (name, version) = (self.name(), format!("(class file version {major}.{minor})"));
        let message = if major < 45 {
            format!("{name} {version} was compiled with an invalid major version")
        } else if major > newest {
            format!(
                "{name} has been compiled by a more recent version of the Java Runtime {version}, \
                 this version of the Java Runtime only recognizes class file versions up to {newest}.0"
            )
        } else if is_preview {
            format!("Preview features are not enabled for {name} {version}. Try running with '--enable-preview'")
        } else if minor == PREVIEW {
            format!(
                "{name} {version} was compiled with preview features that are unsupported. This version of the \
                 Java Runtime only recognizes preview features for class file version {newest}.{PREVIEW}"
            )
        } else {
            format!("{name} {version} was compiled with an invalid non-zero minor version")
        };
        Err(FormatError { kind: FormatErrorKind::UnsupportedClassVersion, message })
    }

    fn check_this_and_super(&mut self, this_class: u16, super_class: u16) -> Checked {
        require!(self, self.is(this_class, tag::CLASS), "Invalid this class index {this_class} in constant pool");
        require!(self, !self.is_array(this_class), "Bad class name");
        self.name = self.pool.class_name(this_class);
        let has_superclass = self.is(super_class, tag::CLASS);
        let is_root = super_class == 0 && self.name == OBJECT;
        require!(self, has_superclass || is_root, "Invalid superclass index {super_class}");
        require!(self, !self.is_array(super_class), "Bad superclass name");
        Ok(())
    }

    fn interfaces(&self, input: &mut Reader) -> Checked<Vec<u16>> {
        let interfaces: Vec<u16> = input.table()?.map(|[index]| index).collect();
        for &index in &interfaces {
            require!(self, self.is(index, tag::CLASS), "Interface name has bad constant pool index {index}");
            require!(self, !self.is_array(index), "Bad interface name");
        }
        match first_duplicate(interfaces.iter().map(|&index| self.pool.class_name(index))) {
            Some(name) => Err(self.error(format_args!("Duplicate interface name \"{}\"", to_string(name)))),
            None => Ok(interfaces),
        }
    }
}

fn first_duplicate<T: Copy + Eq + std::hash::Hash>(mut items: impl ExactSizeIterator<Item = T>) -> Option<T> {
    const FEW: usize = 16;
    if items.len() <= FEW {
        let mut seen = [None; FEW];
        return items.enumerate().find_map(|(index, item)| {
            seen[index] = Some(item);
            seen[..index].contains(&Some(item)).then_some(item)
        });
    }
    let mut seen = hashbrown::HashSet::with_capacity(items.len());
    items.find(|&item| !seen.insert(item))
}

//! Class files as they are on disk, for asking what would have happened with another copy.

use class_loader::settings;
use method_area::{ClassRef, LoaderRef};
use parser::mutf8;

use super::survey::{Place, Survey, internal_name, package};
use crate::location::Location;

/// What linking sees of a class. Names are internal.
pub struct Outline {
    pub name: String,
    pub flags: u16,
    pub superclass: Option<String>,
    pub interfaces: Vec<String>,
    pub members: Vec<Member>,
    /// The permitted subclasses, if it is sealed.
    pub permitted: Option<Vec<String>>,
}

#[derive(Clone)]
pub struct Member {
    pub flags: u16,
    pub name: String,
    pub descriptor: String,
}

impl Outline {
    pub fn parse(bytes: &[u8]) -> Option<Outline> {
        let file = parser::parse(bytes).ok()?;
        let pool = file.pool();
        let class = |&index: &u16| mutf8::to_string(pool.class_name(index));
        let member = |member: &parser::Member| Member {
            flags: member.access_flags,
            name: mutf8::to_string(pool.utf8(member.name_index)),
            descriptor: mutf8::to_string(pool.utf8(member.descriptor_index)),
        };
        let permitted = pool.attributes(file.attributes).permitted_subclasses();
        Some(Outline {
            name: class(&file.this_class),
            flags: file.access_flags,
            superclass: (file.super_class != 0).then(|| class(&file.super_class)),
            interfaces: file.interfaces.iter().map(class).collect(),
            members: file.fields.iter().chain(&file.methods).map(member).collect(),
            permitted: permitted.map(|indices| indices.iter().map(class).collect()),
        })
    }

    pub fn is(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }

    pub fn supertypes(&self) -> impl DoubleEndedIterator<Item = &String> {
        self.superclass.iter().chain(&self.interfaces)
    }

    pub fn member(&self, name: &str, descriptor: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name && member.descriptor == descriptor)
    }
}

impl Member {
    pub fn is(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }
}

/// The JDK's module that has a class, resolved or not.
pub fn jdk_module_of(name: &str) -> Option<String> {
    let image = &settings().image;
    let module = image.module_of_package(package(name).as_bytes())?;
    image.find_class(module, name.as_bytes()).map(|_| mutf8::to_string(module))
}

/// The classes that a loader has or would get, if `preferred` came before all its other places.
pub struct World<'a> {
    pub survey: &'a Survey,
    pub loader: LoaderRef,
    pub preferred: Option<&'a Place>,
}

impl World<'_> {
    fn preferred_copy(&self, name: &str) -> Option<Vec<u8>> {
        self.preferred.filter(|_| jdk_module_of(name).is_none())?.contents.class(name)
    }

    pub fn bytes(&self, name: &str) -> Option<Vec<u8>> {
        let loaded = || self.loader.find(name.as_bytes()).map(|class| class.bytes.to_vec());
        let in_jdk = || Location::Jdk(jdk_module_of(name)?).open().class(name);
        let on_path = || self.survey.places_above(&[self.loader]).iter().find_map(|place| place.contents.class(name));
        self.preferred_copy(name).or_else(loaded).or_else(in_jdk).or_else(on_path)
    }

    /// `first`, then its superclasses, then its interfaces. `loaded` are the classes that it is known to extend.
    pub fn hierarchy(&self, first: Outline, loaded: &[ClassRef]) -> Vec<Outline> {
        let outline = |name: &String| {
            let known = || loaded.iter().find(|class| class.name() == name.as_bytes()).map(|it| it.bytes.to_vec());
            Outline::parse(&self.preferred_copy(name).or_else(known).or_else(|| self.bytes(name))?)
        };
        let mut seen = vec![first.name.clone()];
        let mut pending: Vec<String> = first.supertypes().rev().cloned().collect();
        let mut all = vec![first];
        while let Some(name) = pending.pop() {
            if !seen.contains(&name) {
                all.extend(outline(&name).inspect(|it| pending.extend(it.supertypes().rev().cloned())));
                seen.push(name);
            }
        }
        all
    }

    pub fn hierarchy_of(&self, class: ClassRef) -> Vec<Outline> {
        let bytes = self.preferred_copy(&internal_name(class)).unwrap_or_else(|| class.bytes.to_vec());
        Outline::parse(&bytes).map(|first| self.hierarchy(first, &with_supertypes(class))).unwrap_or_default()
    }
}

pub fn with_supertypes(class: ClassRef) -> Vec<ClassRef> {
    class.ancestry().chain(class.all_interfaces.iter().copied()).collect()
}

//! What one class requires of another, in a form that can be tried on any copy of it.

use parser::access::{ABSTRACT, FINAL, INTERFACE, PRIVATE, PROTECTED, PUBLIC, STATIC};
use parser::descriptor;

use super::outline::{Member, Outline};
use super::survey::{dotted, simple};

pub enum Need {
    /// A field or method with this name and descriptor.
    Member(Member),
    /// The same, and static exactly if this one is.
    Staticness(Member),
    PublicMember(Member),
    /// The method, and not abstract.
    Implementation(Member),
    /// The method is not final, if it is there.
    Overridable(Member),
    /// To be an interface, or not to be one.
    Interface(bool),
    /// To extend or implement this type.
    Supertype(String),
    /// To let this class extend it.
    Subclass(String),
    Public,
    Instantiable,
}

/// `wrap(String)` for a method, and the name for a field.
pub fn signature(member: &Member, class: &str) -> String {
    if !member.descriptor.starts_with('(') {
        return member.name.clone();
    }
    let parameters: Vec<String> = descriptor::parameters(member.descriptor.as_bytes()).map(short_type).collect();
    format!("{}({})", if member.name == "<init>" { simple(class) } else { &member.name }, parameters.join(", "))
}

/// The field's type, or the method's result.
pub fn type_of(member: &Member) -> String {
    descriptor::to_java(member.descriptor.rsplit(')').next().unwrap_or_default().as_bytes())
}

fn short_type(descriptor: &[u8]) -> String {
    simple(&descriptor::to_java(descriptor)).to_owned()
}

/// What resolution would find (JVMS 5.4.3.2, 5.4.3.3).
fn look_up<'h>(hierarchy: &'h [Outline], wanted: &Member) -> Option<&'h Member> {
    let is_inherited = |class: &Outline, member: &Member| {
        let is_own_only = class.is(INTERFACE) && member.descriptor.starts_with('(') && member.is(STATIC | PRIVATE);
        !is_own_only && member.name != "<init>"
    };
    hierarchy.iter().enumerate().find_map(|(depth, class)| {
        class.member(&wanted.name, &wanted.descriptor).filter(|member| depth == 0 || is_inherited(class, member))
    })
}

impl Need {
    pub fn member(&self) -> Option<&Member> {
        use Need::*;
        let (Member(it) | Staticness(it) | PublicMember(it) | Implementation(it) | Overridable(it)) = self else {
            return None;
        };
        Some(it)
    }

    /// How the first class of `hierarchy` falls short, as words to follow its name. `None` if it does not.
    pub fn shortfall(&self, hierarchy: &[Outline]) -> Option<String> {
        let Some(class) = hierarchy.first() else { return Some("is not a valid class file".to_owned()) };
        let shown = self.member().map(|member| signature(member, &class.name)).unwrap_or_default();
        let found = self.member().and_then(|member| look_up(hierarchy, member));
        let visibility = |flags: u16| match flags {
            _ if flags & PRIVATE != 0 => "private",
            _ if flags & PROTECTED != 0 => "protected",
            _ => "package-private",
        };
        match (self, found) {
            (Need::Member(_) | Need::Staticness(_) | Need::PublicMember(_), None) => Some(format!("has no {shown}")),
            (Need::Staticness(wanted), Some(found)) if wanted.is(STATIC) != found.is(STATIC) => {
                Some(format!("has a {}static {shown}", if found.is(STATIC) { "" } else { "non-" }))
            }
            (Need::PublicMember(_), Some(found)) if !found.is(PUBLIC) => {
                Some(format!("has a {} {shown}", visibility(found.flags)))
            }
            (Need::Overridable(_), Some(found)) if found.is(FINAL) && !found.is(PRIVATE | STATIC) => {
                Some(format!("has a final {shown}"))
            }
            (Need::Implementation(wanted), _) => {
                let declared =
                    hierarchy.iter().filter_map(|it| Some((it, it.member(&wanted.name, &wanted.descriptor)?)));
                let mut declared = declared.filter(|(_, method)| !method.is(STATIC | PRIVATE));
                // A class's method decides. Among interfaces, any default will do.
                let decisive = declared.find(|(class, method)| !class.is(INTERFACE) || !method.is(ABSTRACT));
                decisive.is_none_or(|(_, method)| method.is(ABSTRACT)).then(|| format!("does not implement {shown}"))
            }
            (&Need::Interface(wanted), _) if class.is(INTERFACE) != wanted => {
                Some(if wanted { "is a class, not an interface" } else { "is an interface, not a class" }.to_owned())
            }
            (Need::Supertype(name), _) if !hierarchy.iter().any(|it| it.name == *name) => {
                Some(format!("does not implement {}", dotted(name)))
            }
            (Need::Subclass(_), _) if class.is(FINAL) => Some("is final".to_owned()),
            (Need::Subclass(name), _) if class.permitted.as_ref().is_some_and(|it| !it.contains(name)) => {
                Some(format!("is sealed and does not permit {}", dotted(name)))
            }
            (Need::Public, _) if !class.is(PUBLIC) => Some("is not public".to_owned()),
            (Need::Instantiable, _) if class.is(ABSTRACT | INTERFACE) => {
                Some(if class.is(INTERFACE) { "is an interface" } else { "is abstract" }.to_owned())
            }
            _ => None,
        }
    }
}

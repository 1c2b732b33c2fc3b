//! Loader constraints (JVMS 5.3.4), and the only place where dictionaries gain entries.
//!
//! A constraint says that two loaders must mean the same class by a name. For each name they form a graph of loaders,
//! and the first class that any loader of a connected part records spreads through that part.

use hashbrown::HashMap;
use heap::Ptr;
use method_area::{ClassRef, Holder, LoaderRef};
use parking_lot::Mutex;
use parser::descriptor;
use thread::exception::LINKAGE;
use thread::{Throws, throw};

use crate::describe;

#[derive(Default)]
struct Node {
    /// The class that this loader is bound to mean.
    class: Option<ClassRef>,
    peers: Vec<LoaderRef>,
}

type Graph = HashMap<LoaderRef, Node>;

static CONSTRAINTS: Mutex<Option<HashMap<Box<[u8]>, Graph>>> = Mutex::new(None);

fn spread(graph: &mut Graph, from: LoaderRef, class: ClassRef) {
    let mut reached = vec![from];
    while let Some(loader) = reached.pop() {
        let node = graph.entry(loader).or_default();
        if node.class.replace(class).is_none() {
            reached.extend(&node.peers);
        }
    }
}

/// The name of the class in a field descriptor.
fn class_in(field_type: &[u8]) -> Option<&[u8]> {
    field_type[descriptor::dimensions(field_type)..].strip_prefix(b"L")?.strip_suffix(b";")
}

/// The types in a field or method descriptor that two loaders are not yet known to agree on, each with its class's name.
fn in_doubt(descriptor: &[u8], first: LoaderRef, second: LoaderRef) -> impl Iterator<Item = (&[u8], &[u8])> {
    // The JDK's own loaders never disagree, and nobody else can define a class in `java`.
    let may_disagree = first != second && !(first.is_boot_or_platform() && second.is_boot_or_platform());
    let is_method = descriptor.starts_with(b"(");
    let parameters = (may_disagree && is_method).then(|| descriptor::parameters(descriptor)).into_iter().flatten();
    let last = may_disagree.then(|| if is_method { descriptor::return_type(descriptor) } else { descriptor });
    parameters.chain(last).filter_map(|it| Some((it, class_in(it)?))).filter(move |(_, name)| {
        !name.starts_with(b"java/") && first.find(name).is_none_or(|class| second.find(name) != Some(class))
    })
}

fn impose(name: &[u8], first: LoaderRef, second: LoaderRef) -> bool {
    let mut constraints = CONSTRAINTS.lock();
    let graph = constraints.get_or_insert_default().entry_ref(name).or_default();
    let [ours, theirs] = [first, second].map(|loader| loader.find(name).or_else(|| graph.get(&loader)?.class));
    if ours.zip(theirs).is_some_and(|(ours, theirs)| ours != theirs) {
        return false;
    }
    // An edge matters only while the class is unknown, or may be unloaded and so become unknown again.
    if ours.or(theirs).is_none_or(|class| class.holder.unloadable)
        && [(first, second), (second, first)]
            .iter()
            .all(|(from, to)| graph.get(from).is_none_or(|node| node.peers.last() != Some(to)))
    {
        graph.entry(first).or_default().peers.push(second);
        graph.entry(second).or_default().peers.push(first);
    }
    ours.or(theirs).inspect(|&class| [first, second].into_iter().for_each(|loader| spread(graph, loader, class)));
    true
}

/// Imposes the constraints for a field or method descriptor that two loaders share.
/// The error is the name of a class or array class on which they already disagree.
pub fn check_signature(descriptor: &[u8], first: LoaderRef, second: LoaderRef) -> Result<(), &[u8]> {
    let conflict = in_doubt(descriptor, first, second).find(|(_, name)| !impose(name, first, second));
    conflict.map_or(Ok(()), |(whole, name)| Err(if whole[0] == b'[' { whole } else { name }))
}

/// Whether [`check_signature`] would have nothing to impose.
pub(crate) fn are_met(descriptor: &[u8], first: LoaderRef, second: LoaderRef) -> bool {
    in_doubt(descriptor, first, second).next().is_none()
}

/// Adds `class` to `loader`'s dictionary. Returns the class that is there afterwards, which may be an earlier one.
fn record(loader: LoaderRef, class: ClassRef) -> Throws<ClassRef> {
    let mut constraints = CONSTRAINTS.lock();
    let graph =
        constraints.as_mut().and_then(|all| all.get_mut(class.name())).filter(|graph| graph.contains_key(&loader));
    if let Some(graph) = graph.filter(|_| loader.find(class.name()).is_none()) {
        if let Some(other) = graph[&loader].class.filter(|&other| other != class) {
            let (loader, kind, earlier) =
                (describe::loader(loader), describe::kind(class), describe::loader(other.loader));
            let (other_kind, place) = (describe::kind(other), describe::place_with_parent(other));
            return throw(
                LINKAGE,
                format!(
                    "loader constraint violation: loader {loader} wants to load {kind} {class}. \
                     A different {other_kind} with the same name was previously loaded by {earlier}. ({place})"
                ),
            );
        }
        spread(graph, loader, class);
    }
    Ok(loader.record(class))
}

pub(crate) fn record_defining_loader(class: ClassRef) -> Throws<ClassRef> {
    record(class.loader, class)
}

/// A loader gives one class for a name for good: a later, different answer is an error.
pub(crate) fn record_initiating_loader(loader: LoaderRef, class: ClassRef) -> Throws<ClassRef> {
    match loader.find(class.name()).map_or_else(|| record(loader, class), Ok)? {
        recorded if recorded == class => Ok(class),
        other => crate::define::duplicate(loader, other, class.access_flags, class.package),
    }
}

/// Forgets what is being unloaded.
pub(crate) fn purge(dead: &hashbrown::HashSet<Ptr<Holder>>) {
    let is_live = |loader: &LoaderRef| !dead.contains(&Ptr::of(&loader.holder));
    CONSTRAINTS.lock().get_or_insert_default().retain(|_, graph| {
        graph.retain(|loader, node| {
            node.peers.retain(is_live);
            node.class.take_if(|class| dead.contains(&class.holder));
            is_live(loader) && (node.class.is_some() || !node.peers.is_empty())
        });
        !graph.is_empty()
    });
}

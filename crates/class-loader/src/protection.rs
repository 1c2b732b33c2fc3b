//! Protection domains, and the say that a security manager has in which classes code may find, until JDK 21.

use std::cell::Cell;
use std::sync::OnceLock;

use hashbrown::{HashMap, HashSet};
use heap::{Object, Ptr, Weak};
use method_area::{ClassRef, FieldRef, Holder, LoaderRef, injected};
use parking_lot::Mutex;
use thread::{Thread, Throws, args};

use crate::{boot_class, call_virtual};

/// The domains that have been allowed a class through a loader. The manager is asked only once for each.
type Approvals = HashMap<(LoaderRef, ClassRef), Vec<Weak>>;

static APPROVED: Mutex<Option<Approvals>> = Mutex::new(None);

pub fn protection_domain(class: ClassRef) -> Option<Object> {
    injected::MIRROR_PROTECTION_DOMAIN.get(class.mirror())
}

/// Whether a security manager has a say in the classes that `loader` gives out.
pub fn has_security_manager(thread: &Thread, loader: LoaderRef) -> bool {
    // The field is gone in JDK 25.
    static SECURITY: OnceLock<Option<FieldRef>> = OnceLock::new();
    let find =
        || boot_class(thread, "java/lang/System").ok()?.declared_field(b"security", b"Ljava/lang/SecurityManager;");
    // SAFETY: the mirror has the field, and a reference's bits tell whether it is null.
    let is_set = |field: FieldRef| unsafe { field.class.mirror().load::<u32>(field.offset as usize) } != 0;
    !loader.is_boot() && SECURITY.get_or_init(find).is_some_and(is_set)
}

/// Lets the security manager keep code in `domain` from the package of a class that it has found through `loader`.
pub fn check_package(thread: &Thread, class: ClassRef, loader: LoaderRef, domain: Option<Object>) -> Throws<()> {
    thread_local! {
        /// The manager's own code resolves classes too, which must not come back here.
        static IS_CHECKING: Cell<bool> = const { Cell::new(false) };
    }
    let class = class.element();
    let Some((object, domain)) = loader.object().zip(domain) else { return Ok(()) };
    let is_approved = |domains: &Vec<Weak>| domains.iter().any(|it| it.get() == Some(domain));
    if class.is_primitive()
        || protection_domain(class) == Some(domain)
        || APPROVED.lock().get_or_insert_default().get(&(loader, class)).is_some_and(is_approved)
        || IS_CHECKING.replace(true)
    {
        return Ok(());
    }
    let descriptor = "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V";
    let outcome = call_virtual(thread, object, "checkPackageAccess", descriptor, args![class, domain]);
    IS_CHECKING.set(false);
    outcome.map(|_| APPROVED.lock().get_or_insert_default().entry((loader, class)).or_default().push(Weak::new(domain)))
}

/// Passes on a class that has been loaded on behalf of `user`, unless a security manager objects.
#[inline]
pub(crate) fn check_use(thread: &Thread, user: ClassRef, class: ClassRef) -> Throws<ClassRef> {
    if has_security_manager(thread, user.loader) {
        check_package(thread, class, user.loader, protection_domain(user))?;
    }
    Ok(class)
}

/// Forgets the loaders that are being unloaded, and dead domains.
pub(crate) fn purge(dead: &HashSet<Ptr<Holder>>) {
    APPROVED.lock().get_or_insert_default().retain(|(loader, _), domains| {
        domains.retain(|domain| !domain.root().get().is_null());
        !dead.contains(&Ptr::of(&loader.holder))
    });
}

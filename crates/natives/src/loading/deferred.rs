//! Initialisers whose results a start-up image has, but which depend on something that a run may change first.
//!
//! The image leaves these classes uninitialised, with their static fields filled in. When a run gets to the
//! initialiser, the fields stand unless the run has made that change, or has a security manager to ask.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use class_loader::{boot_class, call_static, call_virtual, initialize};
use heap::Object;
use interpreter::{Arguments, Fast, Native};
use method_area::MethodRef;
use thread::{Thread, Throws, Value, args};

use crate::registry::{Natives, natives};
use crate::runtime::statics;

const ZONES: &str = "java/time/zone/ZoneRulesProvider";
const ADAPTER: &str = "sun/util/locale/provider/LocaleProviderAdapter";
const LOCALE_PROVIDERS: &str = "java.locale.providers";

/// Each class, and the system property that it depends on.
pub const CLASSES: &[(&str, &str)] = &[
    ("java/lang/reflect/ProxyGenerator", "jdk.proxy.ProxyGenerator.saveGeneratedFiles"),
    ("java/text/DateFormatSymbols", LOCALE_PROVIDERS),
    (ZONES, "java.time.zone.DefaultZoneRulesProvider"),
    (ADAPTER, LOCALE_PROVIDERS),
    ("sun/util/locale/provider/LocaleServiceProviderPool", LOCALE_PROVIDERS),
    ("sun/util/locale/provider/TimeZoneNameUtility", LOCALE_PROVIDERS),
];

pub static GUARDS: &[Natives] = natives! { "java/time/format/DateTimeTextProvider" { "findStore" => check_names } };

/// The names of months and days are checked when first looked up, since formatters are often made before `main` runs.
fn check_names(thread: &Thread, _: Object, _field: Object, _locale: Object) -> Throws<Fast<()>> {
    static IS_CHECKED: AtomicBool = AtomicBool::new(false);
    if !IS_CHECKED.load(Acquire) {
        initialize(thread, boot_class(thread, ADAPTER)?)?;
        if is_set(thread, LOCALE_PROVIDERS)? {
            let cache = statics::get(thread, "java/time/format/DateTimeTextProvider", "CACHE")?;
            call_virtual(thread, cache.object().expect("a constant"), "clear", "()V", &[])?;
        }
        IS_CHECKED.store(true, Release);
    }
    Ok(Fast::Declined)
}

fn is_found(thread: &Thread, class: &str, method: &str, result: &str, name: &str) -> Throws<bool> {
    let descriptor = format!("(Ljava/lang/String;)L{result};");
    Ok(call_static(thread, class, method, &descriptor, args![thread.new_string(name)?])?.object().is_some())
}

fn is_set(thread: &Thread, property: &str) -> Throws<bool> {
    is_found(thread, "java/lang/System", "getProperty", "java/lang/String", property)
}

fn row(method: MethodRef) -> Option<&'static (&'static str, &'static str)> {
    CLASSES.iter().find(|(class, _)| class.as_bytes() == method.class.name())
}

pub fn bind(method: MethodRef) -> Option<Native> {
    (method.name() == b"<clinit>" && method.class.loader.is_boot() && row(method).is_some()).then_some(keep_fields)
}

fn keep_fields(thread: &Thread, Arguments { method, .. }: Arguments) -> Throws<Option<u64>> {
    let &(class, property) = row(method).expect("it was bound");
    let fields = method.class.fields().filter(|field| field.is_static() && field.is_reference());
    // String constants are assigned before the initialiser runs.
    let mut computed = fields.filter(|field| field.descriptor() != b"Ljava/lang/String;");
    let providers = "META-INF/services/java.time.zone.ZoneRulesProvider";
    let stand = computed.any(|field| Value::of_field(method.class.mirror(), &field).object().is_some())
        && call_static(thread, "java/lang/System", "getSecurityManager", "()Ljava/lang/SecurityManager;", &[])?
            .object()
            .is_none()
        && !is_set(thread, property)?
        && (class != ZONES
            || !is_found(thread, "java/lang/ClassLoader", "getSystemResource", "java/net/URL", providers)?);
    // Filling the caches that stand would have settled the choice of providers for the rest of the run.
    if stand && property == LOCALE_PROVIDERS {
        initialize(thread, boot_class(thread, ADAPTER)?)?;
    }
    Ok(stand.then_some(0))
}

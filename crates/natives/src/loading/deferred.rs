//! Initialisers whose results a start-up image has, but which depend on something that a run may change first.
//!
//! The image leaves these classes uninitialised, with their static fields filled in. When a run gets to the
//! initialiser, the fields stand unless the run has made that change, or has a security manager to ask.

use class_loader::call_static;
use interpreter::{Arguments, Native};
use method_area::MethodRef;
use thread::{Thread, Throws, Value, args};

const ZONES: &str = "java/time/zone/ZoneRulesProvider";
const LOCALE_PROVIDERS: &str = "java.locale.providers";

/// Each class, and the system property that it depends on.
pub const CLASSES: &[(&str, &str)] = &[
    ("java/lang/reflect/ProxyGenerator", "jdk.proxy.ProxyGenerator.saveGeneratedFiles"),
    ("java/text/DateFormatSymbols", LOCALE_PROVIDERS),
    ("java/time/format/DateTimeTextProvider", LOCALE_PROVIDERS),
    (ZONES, "java.time.zone.DefaultZoneRulesProvider"),
    ("sun/util/locale/provider/LocaleProviderAdapter", LOCALE_PROVIDERS),
    ("sun/util/locale/provider/LocaleServiceProviderPool", LOCALE_PROVIDERS),
    ("sun/util/locale/provider/TimeZoneNameUtility", LOCALE_PROVIDERS),
];

fn row(method: MethodRef) -> Option<&'static (&'static str, &'static str)> {
    CLASSES.iter().find(|(class, _)| class.as_bytes() == method.class.name())
}

pub fn bind(method: MethodRef) -> Option<Native> {
    (method.name() == b"<clinit>" && method.class.loader.is_boot() && row(method).is_some()).then_some(keep_fields)
}

fn keep_fields(thread: &Thread, Arguments { method, .. }: Arguments) -> Throws<Option<u64>> {
    let &(class, property) = row(method).expect("it was bound");
    let is_null = |class, method, result, name| {
        let descriptor = format!("(Ljava/lang/String;)L{result};");
        Throws::Ok(call_static(thread, class, method, &descriptor, args![thread.new_string(name)?])?.object().is_none())
    };
    let fields = method.class.fields().filter(|field| field.is_static() && field.is_reference());
    // String constants are assigned before the initialiser runs.
    let mut computed = fields.filter(|field| field.descriptor() != b"Ljava/lang/String;");
    let providers = "META-INF/services/java.time.zone.ZoneRulesProvider";
    let stand = computed.any(|field| Value::of_field(method.class.mirror(), &field).object().is_some())
        && call_static(thread, "java/lang/System", "getSecurityManager", "()Ljava/lang/SecurityManager;", &[])?
            .object()
            .is_none()
        && is_null("java/lang/System", "getProperty", "java/lang/String", property)?
        && (class != ZONES || is_null("java/lang/ClassLoader", "getSystemResource", "java/net/URL", providers)?);
    Ok(stand.then_some(0))
}

//! Those of HotSpot's flags that mean something here too. Libraries read them to work out the sizes of objects, and
//! start scripts to learn the heap's limit.

use class_loader::{box_value, construct};
use heap::{Array, Object};
use method_area::globals;
use thread::{Thread, Throws, Value, args, strings};

use crate::registry::{Natives, natives};
use crate::runtime::{settings, statics};

pub static NATIVES: &[Natives] = natives! {
    "com/sun/management/internal/Flag" {
        "initialize" => |_: &Thread| (),
        "getInternalFlagCount" => |_: &Thread| flags().len() as i32,
        "getAllFlagNames" => |thread: &Thread| {
            thread.new_object_array_from(globals().string(), flags(), |(name, _)| thread.new_string(name))
        },
        "getFlags" => get_flags,
    }
};

fn flags() -> [(&'static str, Value); 11] {
    let direct = settings().properties.iter().rfind(|(name, _)| name == "sun.nio.MaxDirectMemorySize");
    [
        ("MaxHeapSize", Value::Long(heap::usage().max as i64)),
        ("InitialHeapSize", Value::Long(settings().initial_heap.unwrap_or(0) as i64)),
        ("MaxMetaspaceSize", Value::Long(class_loader::settings().max_method_area as i64)),
        ("ThreadStackSize", Value::Long(settings().stack_size as i64 >> 10)),
        ("ObjectAlignmentInBytes", Value::Long(8)),
        ("MaxDirectMemorySize", Value::Long(direct.and_then(|(_, size)| size.parse().ok()).unwrap_or(0))),
        ("CompactStrings", true.into()),
        ("HeapDumpOnOutOfMemoryError", false.into()),
        ("UseCompressedOops", true.into()),
        ("UseCompressedClassPointers", true.into()),
        ("DisableExplicitGC", (!settings().explicit_gc).into()),
    ]
}

/// What `-XX:+PrintFlagsFinal` prints. Scripts take the fourth word of a line.
pub fn table() -> String {
    let line = |(name, value): (&str, Value)| {
        let (kind, value) = match value {
            Value::Long(number) => ("size_t", (number as u64).to_string()),
            flag => ("bool", (flag.int() != 0).to_string()),
        };
        format!("{kind:>9} {name:<40} = {value:<41} {{product}}\n")
    };
    format!("[Global flags]\n{}", flags().map(line).concat())
}

/// Describes the named flags, or all, and returns how many there are.
fn get_flags(
    thread: &Thread,
    names: Option<Array<Option<Object>>>,
    found: Array<Option<Object>>,
    _: i32,
) -> Throws<i32> {
    let is_wanted = |name| names.is_none_or(|names| names.iter().flatten().any(|it| strings::to_string(it) == name));
    let wanted: Vec<_> = flags().into_iter().filter(|(name, _)| is_wanted(*name)).take(found.len()).collect();
    for (index, &(name, value)) in wanted.iter().enumerate() {
        let value = box_value(thread, if matches!(value, Value::Long(_)) { b'J' } else { b'Z' }, value)?;
        let (name, origin) =
            (thread.new_string(name)?, statics::get(thread, "com/sun/management/VMOption$Origin", "OTHER")?);
        let descriptor = "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V";
        let flag = construct(
            thread,
            "com/sun/management/internal/Flag",
            descriptor,
            args![name, value, false, false, origin],
        )?;
        found.set(index, Some(flag));
    }
    Ok(wanted.len() as i32)
}

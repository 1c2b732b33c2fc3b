//! The natives that face the method area: classes, loaders, modules, reflection and method handles.

mod accessors;
mod array;
mod assertions;
mod boot_loader;
mod class;
pub(crate) mod class_loader;
mod constant_pool;
pub(crate) mod conversions;
mod members;
pub(crate) mod method_handles;
mod module;
pub(crate) mod names;
mod nesting;
mod recent;

use crate::registry::Natives;

pub static NATIVES: &[&[Natives]] = &[
    accessors::NATIVES,
    array::NATIVES,
    assertions::NATIVES,
    boot_loader::NATIVES,
    class::NATIVES,
    class_loader::NATIVES,
    constant_pool::NATIVES,
    members::NATIVES,
    method_handles::NATIVES,
    method_handles::POLYMORPHIC,
    module::NATIVES,
    nesting::NATIVES,
];

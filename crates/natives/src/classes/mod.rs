//! The natives that face the method area: classes, loaders, modules, reflection and method handles.

use crate::registry::Natives;

pub static NATIVES: &[&[Natives]] = &[];

//! The method area (JVMS 2.5.4): symbols, classes, members, constant pools, dispatch tables and mirrors.
//!
//! All of it is plain data in arenas. It is passive: nothing here loads a class, runs Java or collects.

mod class;
mod code;
mod create;
mod dispatch;
mod globals;
mod known;
mod loader;
mod member;
pub mod mirror;
mod module;
mod names;
mod symbol;
mod table;

pub use class::{CallSite, Class, ClassRef, DISPLAY_SIZE, State};
pub use code::{Code, Handler, InlinedCall, LocalRegister, LoopHeader, Site};
pub use create::Blueprint;
pub use dispatch::{Dispatch, NoSelection};
pub use globals::{Globals, globals};
pub use known::{KnownField, injected};
pub use loader::{Holder, Loader, LoaderKind, LoaderRef, ReferenceList};
pub use member::{Annotation, Field, FieldRef, Member, Method, MethodRef};
pub use module::{Module, ModuleRef, Package};
pub use names::gather_names;
pub use symbol::Symbol;
pub use table::{Table, hash};

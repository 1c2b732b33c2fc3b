//! Calling a program's `main` method (JLS 12.1.4).

use class_loader::{initialize, instantiate, invoke};
use method_area::{ClassRef, globals};
use thread::exception::NO_SUCH_METHOD;
use thread::{Thread, Throws, throw};

const WITH_ARGUMENTS: &str = "([Ljava/lang/String;)V";

/// Which kind of `main` method a class has.
#[derive(Clone, Copy)]
pub struct MainForm {
    pub is_static: bool,
    pub takes_arguments: bool,
}

impl MainForm {
    pub const TRADITIONAL: MainForm = MainForm { is_static: true, takes_arguments: true };

    /// The form that JDK 25 would choose.
    pub fn of(class: ClassRef) -> MainForm {
        let form = |(descriptor, takes_arguments): (&str, bool)| {
            let main = class.look_up_method(b"main", descriptor.as_bytes()).filter(|main| !main.is_private())?;
            Some(MainForm { is_static: main.is_static(), takes_arguments })
        };
        [(WITH_ARGUMENTS, true), ("()V", false)].into_iter().find_map(form).unwrap_or(MainForm::TRADITIONAL)
    }
}

/// Initialises `class`, and runs its `main` method to the end.
pub fn call_main(thread: &Thread, class: ClassRef, form: MainForm, arguments: &[impl AsRef<str>]) -> Throws<()> {
    initialize(thread, class)?;
    let descriptor = if form.takes_arguments { WITH_ARGUMENTS } else { "()V" };
    let main = class.look_up_method(b"main", descriptor.as_bytes()).filter(|main| main.is_static() == form.is_static);
    let Some(main) = main else { return throw(NO_SUCH_METHOD, format!("{class}.main{descriptor}")) };
    let mut values = Vec::new();
    if !form.is_static {
        let Some(constructor) = class.declared_method(b"<init>", b"()V") else {
            return throw(NO_SUCH_METHOD, format!("{class}.<init>()V"));
        };
        values.push(instantiate(thread, class)?.into());
        invoke(thread, constructor, &values)?;
    }
    if form.takes_arguments {
        values.push(
            thread.new_object_array_from(globals().string(), arguments, |it| thread.new_string(it.as_ref()))?.into(),
        );
    }
    let main = if form.is_static { main } else { class_loader::select_virtual(class, main)? };
    invoke(thread, main, &values).map(drop)
}

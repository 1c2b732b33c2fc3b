//! Links the unwinder into the command: loading `libgcc_s` for it would be a twentieth of a short run.

fn main() {
    println!("cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-lgcc_eh,--pop-state");
}

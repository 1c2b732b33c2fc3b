//! Links the unwinder into the command, which then starts without loading `libgcc_s`.

fn main() {
    println!("cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-lgcc_eh,--pop-state");
}

//! Handlers may call each other only where the optimiser turns those calls into jumps.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(tail_dispatch)");
    let is_optimised = matches!(std::env::var("OPT_LEVEL").as_deref(), Ok("2" | "3"));
    if is_optimised && std::env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_none() {
        println!("cargo::rustc-cfg=tail_dispatch");
    }
}

//! Rust calls Java, which calls Rust: `cargo run --release --example embedding`.

use std::process::Command;
use std::{env, fs, process};

use minijvm::{Error, Vm};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let classes = env::temp_dir().join(format!("minijvm-example-{}", process::id()));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/embedding/Basket.java");
    let compiled = Command::new("javac").args(["--release", "17", source, "-d"]).arg(&classes).status();
    assert!(compiled.is_ok_and(|status| status.success()), "this example needs javac on PATH");

    let vm = Vm::builder().class_path([&classes]).build()?;
    let class = vm.for_name("Basket")?;

    let shop = vm.clone();
    class.register_native("priceInCents", move |item: String| match item.as_str() {
        "tea" => Ok(350),
        "bread" => Ok(220),
        _ => Err(shop.exception("java.util.NoSuchElementException", &format!("no {item} today"))),
    })?;

    let basket = class.new_instance(())?;
    basket.call::<()>("add", ("tea",))?;
    basket.call::<()>("add", ("bread",))?;
    let total: i32 = basket.call("total", ())?;
    assert_eq!(total, 570);
    println!("Rust: {total} cents");

    // The closure's error crosses the Java frames and comes back here.
    let Err(Error::Thrown(exception)) = basket.call::<()>("add", ("caviar",)) else { panic!("there is no caviar") };
    print!("{}", exception.stack_trace()?);

    // `System.exit` ends the VM, not this program.
    assert!(matches!(vm.run_main("Basket", &["tea", "tea"]), Err(Error::Exited(2))));
    Ok(fs::remove_dir_all(classes)?)
}

#[test]
fn runs() -> Result<(), Box<dyn std::error::Error>> {
    main()
}

//! Prints the time of each operation of the Rust API, in nanoseconds. `host.c` does the same through HotSpot's JNI.
//!
//! With `-cp FOLDER CLASS ARGUMENT...` it runs that program instead, so that it can stand in for the `minijvm` binary.

use std::hint::black_box;
use std::time::Instant;

use minijvm::{Object, Result, Vm};

/// Each of five rounds does the operation `count` times. The best one counts.
fn measure_rounds(name: &str, count: i32, round: impl Fn() -> Result<()>) {
    let time = |_| {
        let start = Instant::now();
        round().unwrap();
        start.elapsed().as_nanos()
    };
    println!("{name}|{}", (0..5).map(time).min().unwrap() / count as u128);
}

fn measure<T>(name: &str, count: i32, operation: impl Fn(i32) -> Result<T>) {
    measure_rounds(name, count, || (0..count).try_for_each(|n| operation(n).map(|result| _ = black_box(result))));
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [_, class_path, rest @ ..] = &arguments[..] else { panic!("usage: embedding -cp FOLDER [CLASS ARGUMENT...]") };
    let start = Instant::now();
    let vm = Vm::builder().class_path([class_path]).build()?;
    if let [class, arguments @ ..] = rest {
        vm.run_main(class, arguments)?;
        return vm.shut_down();
    }
    let class = vm.for_name("Guest")?;
    println!("Start the VM and load a class|{}", start.elapsed().as_nanos());

    let guest = class.new_instance(())?;
    measure("Static call with two ints", 200_000, |n| class.call::<i32>("add", (n, n)));
    measure("Instance call with an int and an object", 200_000, |n| guest.call::<i32>("next", (n, &guest)));
    measure("Box an int and unbox it", 200_000, |n| class.call::<i32>("same", (n,)));
    measure("Make an object and drop it", 200_000, |n| class.new_instance((n,)));
    measure("Pass an object and get it back", 200_000, |_| class.call::<Object>("same", (&guest,)));
    measure("Read an int field", 200_000, |_| guest.field::<i32>("count"));
    measure("Read a static int field", 200_000, |_| class.field::<i32>("total"));
    measure("Read a string field", 200_000, |_| guest.field::<String>("name"));
    let texts = [
        ("19 letters", "hello, host program".into()),
        ("1 MB of ASCII", "plain text".repeat(100_000)),
        ("1 MB of Greek", "αβγδε".repeat(100_000)),
    ];
    for (name, text) in texts {
        let count = (2_000_000 / text.len() as i32).max(20);
        measure(&format!("Pass {name} and get them back"), count, |_| class.call::<String>("echo", (&text,)));
    }
    for (name, bytes, count) in [("16 bytes", vec![1u8; 16], 100_000), ("1 MB of bytes", vec![1; 1_000_000], 50)] {
        measure(&format!("Pass {name} and get them back"), count, |_| class.call::<Vec<u8>>("echo", (&bytes,)));
    }
    let words = vec!["one word"; 1000];
    measure("Pass 1,000 strings and get them back", 200, |_| class.call::<Vec<String>>("echo", (&words,)));
    measure("Catch an exception and read its message", 20_000, |_| Ok(class.call::<()>("fail", ()).unwrap_err()));
    measure("Find a loaded class", 100_000, |_| vm.for_name("Guest"));
    measure("`loadClass` of a loaded class", 100_000, |_| vm.load_class("Guest"));
    measure("Call from a new thread", 500, |n| {
        let class = class.clone();
        std::thread::spawn(move || class.call::<i32>("add", (n, n))).join().unwrap()
    });

    class.register_native("hostAdd", |a: i32, b: i32| Ok(a.wrapping_add(b)))?;
    class.register_native("hostEcho", |text: String| Ok(text))?;
    measure_rounds("Java calls the host with two ints", 500_000, || class.call("callHostAdd", (500_000,)));
    measure_rounds("Java calls the host with a string", 200_000, || class.call("callHostEcho", (200_000,)));
    Ok(())
}

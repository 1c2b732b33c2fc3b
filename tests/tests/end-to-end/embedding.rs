//! The Rust API. A process has one VM, which these tests share; one that ends its VM runs in a process of its own.

use std::process::Command;
use std::sync::{LazyLock, mpsc};
use std::{env, fs, thread};

use minijvm::{Class, Error, Object, Result, Vm};

use crate::harness::{DEFAULT_GC_STRESS, compile, run, scratch};

static VM: LazyLock<Vm> = LazyLock::new(|| {
    let stress = format!("--gc-stress={DEFAULT_GC_STRESS}");
    Vm::builder().class_path([compile("embedding")]).property("clé", "é").options([stress]).build().unwrap()
});

fn sample() -> Class {
    VM.for_name("Sample").unwrap()
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, expected: &str) {
    assert_eq!(result.unwrap_err().to_string(), expected);
}

/// Whether this is the process that was started for the current test alone. If not, it runs that one.
fn is_alone() -> bool {
    const MARK: &str = "MINIJVM_TEST_ALONE";
    if env::var_os(MARK).is_some() {
        return true;
    }
    let mut test = Command::new(env::current_exe().unwrap());
    let outcome = run(test.args(["--exact", thread::current().name().unwrap()]).env(MARK, ""), &scratch());
    assert!(outcome.stdout.contains("1 passed") && outcome.status == Some(0), "{outcome:#?}");
    false
}

#[test]
fn building() -> Result<()> {
    assert_eq!(VM.for_name("java.lang.System")?.call::<String>("getProperty", ("clé",))?, "é");
    assert_fails(Vm::builder().options(["-Xmx2gb"]).build(), "Invalid maximum heap size: -Xmx2gb");
    assert_fails(Vm::builder().options(["-Xmx1m"]).build(), "Too small maximum heap");
    assert!(Vm::builder().java_home("absent").build().unwrap_err().to_string().contains("is not a JDK"));
    assert_fails(Vm::builder().build(), "this process has already built a VM, and can have only one");
    Ok(())
}

#[test]
fn only_for_name_initialises() -> Result<()> {
    let class = VM.load_class("Sample$Lazy")?;
    assert!(!class.is_initialized());
    assert_eq!(VM.for_name("Sample$Lazy")?, class);
    assert!(class.is_initialized());
    assert_eq!(class.field::<i32>("runs")?, 1);
    assert_eq!(VM.for_name("[[I")?.name(), "[[I");
    assert_fails(VM.load_class("a.Absent"), "java.lang.ClassNotFoundException: a.Absent");
    assert_fails(VM.for_name("Sample$Unready"), "java.lang.ExceptionInInitializerError");
    Ok(())
}

#[test]
fn sibling_loaders_have_their_own_classes() -> Result<()> {
    let platform: minijvm::ClassLoader = VM.system_loader().as_object().call("getParent", ())?;
    let load = || platform.new_child([compile("embedding")])?.for_name("Sample");
    let (first, second) = (load()?, load()?);
    assert!(first != second && first != sample());
    VM.for_name("java.lang.System")?.call::<()>("gc", ())?;
    assert_eq!(first.new_instance(("Ann",))?.call::<String>("greet", ())?, "Hello, Ann");
    Ok(())
}

#[test]
fn values_cross_both_ways() -> Result<()> {
    let shown: String = sample().call("show", (true, 255_u8, b'c' as u16, -2_i16, -3, 1_i64 << 40, 0.5_f32, 0.25))?;
    assert_eq!(shown, "true -1 c -2 -3 1099511627776 0.5 0.25");
    macro_rules! round_trip {
        ($($type:ty: $value:expr),*) => {$(
            let value: $type = $value;
            assert_eq!(sample().call::<$type>("same", (&value,))?, value);
        )*};
    }
    round_trip!(bool: true, u8: 200, i16: -5, u16: 65535, i64: i64::MIN, f32: 1.5, String: "é\0😀".into());
    round_trip!(Option<i32>: None, Option<String>: Some("x".into()), Class: sample());
    round_trip!(Vec<u8>: vec![0, 255], Vec<bool>: vec![true, false], Vec<Option<f64>>: vec![None, Some(1.0)]);
    round_trip!(Vec<Vec<String>>: vec![vec![], vec!["a".into()]]);
    assert_eq!(sample().call::<Vec<f64>>("same", ([1, 2],))?, [1.0, 2.0]);
    assert_eq!(sample().field::<i64>("LIMIT")?, 1 << 40);
    Ok(())
}

#[test]
fn results_of_the_wrong_type() {
    assert_fails(sample().field::<i32>("LIMIT"), "java.lang.ClassCastException: expected int, but got long");
    let null = (None::<Object>,);
    assert_fails(sample().call::<i32>("same", null), "java.lang.NullPointerException: expected int, but got null");
    assert!(sample().call::<String>("same", (1,)).unwrap_err().is("java.lang.ClassCastException"));
    assert!(sample().call::<Vec<i32>>("same", ([1.0_f32],)).unwrap_err().is("java.lang.ClassCastException"));
}

#[test]
fn overloads() -> Result<()> {
    let class = sample();
    let kinds: [String; 7] = [
        class.call("kind", (1_i16,))?,
        class.call("kind", (1_i64,))?,
        class.call("kind", (1_f32,))?,
        class.call("kind", (true,))?,
        class.call("kind", ("text",))?,
        class.call("kind", (VM.for_name("java.util.ArrayList")?.new_instance(())?,))?,
        class.call("kind(Ljava/lang/Object;)", (1,))?,
    ];
    assert_eq!(kinds, ["int", "long", "double", "Object", "CharSequence", "List", "Object"]);
    assert!(class.call::<()>("kind", (None::<&str>,)).unwrap_err().to_string().contains("Sample.kind is ambiguous"));
    let message =
        "java.lang.NoSuchMethodError: Sample has no accessible static method fail for (int); there are fail()V";
    assert_fails(class.call::<()>("fail", (1,)), message);
    Ok(())
}

#[test]
fn instances() -> Result<()> {
    let polite = VM.for_name("Sample$Polite")?.new_instance(())?;
    assert_eq!(polite.call::<String>("greet", ())?, "Good day");
    assert_eq!(polite.field::<String>("name")?, "you");
    assert!(polite.is_instance_of("Sample") && polite.is_same(&sample().call("same", (&polite,))?)?);
    // The list's own class is not public.
    let list: Object = VM.for_name("java.util.List")?.call("of", (4, 5))?;
    assert_eq!(list.call::<Object>("get", (1,))?.to::<i32>()?, 5);
    assert_fails(VM.for_name("java.lang.Number")?.new_instance(()), "java.lang.InstantiationError: java.lang.Number");
    Ok(())
}

#[test]
fn internals_are_out_of_reach() -> Result<()> {
    for result in [
        VM.for_name("jdk.internal.misc.Unsafe")?.call::<()>("getUnsafe", ()),
        VM.for_name("java.lang.Shutdown")?.call("halt0", (1,)),
        VM.load_class("Sample$Lazy")?.call("<clinit>", ()),
        sample().new_instance(("a",))?.call("<init>", ("b",)),
        sample().call("greet", ()),
    ] {
        assert!(result.unwrap_err().is("java.lang.NoSuchMethodError"));
    }
    let replaced = VM.for_name("java.lang.System")?.register_native("nanoTime", || Ok(0));
    assert!(replaced.unwrap_err().is("java.lang.IllegalArgumentException"));
    Ok(())
}

#[test]
fn exceptions() -> Result<()> {
    let error = sample().call::<()>("fail", ()).unwrap_err();
    assert!(error.is("java.lang.RuntimeException") && !error.is("java.lang.Error"));
    let Error::Thrown(thrown) = error else { panic!("{error}") };
    assert_eq!((thrown.class_name().as_str(), thrown.message()), ("java.lang.IllegalStateException", Some("outer")));
    let trace = thrown.stack_trace()?;
    assert!(trace.contains("\tat Sample.fail(") && trace.contains("Caused by: java.io.IOException: inner"), "{trace}");
    Ok(())
}

#[test]
fn a_repeated_call_follows_its_arguments() -> Result<()> {
    let (list, object) = (VM.for_name("java.util.List")?.call::<Object>("of", ())?, sample().new_instance(("a",))?);
    for _ in 0..2 {
        let kinds = [&list, &object].map(|it| sample().call::<String>("kind", (it,)).unwrap());
        assert_eq!(kinds, ["List", "Object"]);
        assert_eq!(sample().call::<String>("kind", (1i16,))?, "int");
        assert_eq!(sample().call::<String>("kind", (1f32,))?, "double");
        assert_eq!(VM.for_name("java.lang.Math")?.call::<f64>("sqrt", (9,))?, 3.0);
        let boxed: Object = sample().call("same", (true,))?;
        assert!(boxed.is_same(&VM.for_name("java.lang.Boolean")?.field("TRUE")?)?);
    }
    Ok(())
}

#[test]
fn a_class_does_not_inherit_the_calls_of_an_unloaded_one() -> Result<()> {
    let platform: minijvm::ClassLoader = VM.system_loader().as_object().call("getParent", ())?;
    for round in 0..6 {
        let (name, greeting) = [("Sample$French", "Bonjour"), ("Sample$German", "Guten Tag")][round % 2];
        let loader = platform.new_child([compile("embedding")])?;
        assert_eq!(loader.for_name(name)?.call::<String>("greet", ())?, greeting);
        drop(loader);
        VM.for_name("java.lang.System")?.call::<()>("gc", ())?;
    }
    Ok(())
}

#[test]
fn a_closure_can_be_replaced_while_it_runs() -> Result<()> {
    let (sender, receiver) = mpsc::channel::<()>();
    sample().register_native("changing", move || {
        sample().register_native("changing", || Ok("second"))?;
        sender.send(()).unwrap();
        Ok("first")
    })?;
    let call = || sample().call::<String>("changing", ()).unwrap();
    assert_eq!([call(), call(), thread::spawn(call).join().unwrap()], ["first", "second", "second"]);
    assert_eq!(receiver.try_recv(), Ok(()));
    Ok(())
}

#[test]
fn closures() -> Result<()> {
    let class = sample();
    class.register_native("scale", |value: i32, factor: f64| Ok((f64::from(value) * factor) as i32))?;
    assert_eq!(class.call::<i64>("scaleOnAnotherThread", ())?, 10);
    class.register_native("describe", |this: Object, prefix: String| Ok(prefix + &this.field::<String>("name")?))?;
    assert_eq!(class.new_instance(("Ann",))?.call::<String>("describe", ("I am ",))?, "I am Ann");
    let again = class.clone();
    class.register_native("factorial", move |n: i32| if n == 0 { Ok(1) } else { again.call("multiply", (n,)) })?;
    assert_eq!(class.call::<i32>("factorial", (5,))?, 120);
    assert!(class.call::<i32>("factorial", (-1,)).unwrap_err().is("java.lang.StackOverflowError"));

    assert!(class.call::<String>("late", ()).unwrap_err().is("java.lang.UnsatisfiedLinkError"));
    for word in ["first", "second"] {
        class.register_native("late", move || Ok(word))?;
        assert_eq!(class.call::<String>("late", ())?, word);
    }
    Ok(())
}

#[test]
fn failing_closures() -> Result<()> {
    let class = sample();
    class.register_native("broken", |should_panic: bool| -> Result<()> {
        assert!(!should_panic, "as asked");
        Err(VM.exception("java.lang.ArithmeticException", "from Rust"))
    })?;
    assert_eq!(class.call::<String>("catching", (false,))?, "java.lang.ArithmeticException: from Rust");
    let caught: String = class.call("catching", (true,))?;
    assert_eq!(caught, "java.lang.RuntimeException: a native method panicked: as asked");
    class.register_native("wrongType", || Ok("text"))?;
    assert!(class.call::<i32>("wrongType", ()).unwrap_err().is("java.lang.ClassCastException"));
    assert!(class.register_native("scale", || Ok(1)).unwrap_err().is("java.lang.NoSuchMethodError"));
    assert!(VM.exception("java.lang.String", "not throwable").is("java.lang.ClassCastException"));
    Ok(())
}

#[test]
fn threads_attach_and_detach() -> Result<()> {
    let threads = VM.for_name("java.lang.Thread")?;
    let (sender, receiver) = mpsc::channel();
    let (release, released) = mpsc::channel::<()>();
    let worker = thread::Builder::new().name("worker".into()).spawn(move || {
        sender.send(threads.call::<Object>("currentThread", ())).unwrap();
        _ = released.recv();
    });
    let seen = receiver.recv().unwrap()?;
    // The collector does not wait for a thread that blocks in Rust.
    VM.for_name("java.lang.System")?.call::<()>("gc", ())?;
    assert_eq!((seen.call::<String>("getName", ())?.as_str(), seen.call("isAlive", ())?), ("worker", true));
    assert!(seen.call::<Object>("getContextClassLoader", ())?.is_same(VM.system_loader().as_object())?);
    drop(release);
    worker.unwrap().join().unwrap();
    assert!(!seen.call::<bool>("isAlive", ())?);
    Ok(())
}

#[test]
fn main_method() -> Result<()> {
    VM.run_main("Sample", &["a", "é"])?;
    assert_eq!(sample().field::<String>("log")?, "a+é");
    assert!(VM.run_main("Absent", &["a"]).unwrap_err().is("java.lang.ClassNotFoundException"));
    assert!(VM.run_main("java.lang.Object", &["a"]).unwrap_err().is("java.lang.NoSuchMethodError"));
    Ok(())
}

/// The folders that `Sample.Ending` has made.
fn traces() -> Vec<&'static str> {
    ["finally", "hook", "worker"].into_iter().filter(|name| fs::exists(name).unwrap()).collect()
}

#[test]
fn the_host_keeps_its_own_bus_errors() {
    use std::os::fd::AsRawFd;
    static FILE: LazyLock<fs::File> = LazyLock::new(|| fs::File::create_new("empty").unwrap());
    extern "C" fn grow(_signal: i32) {
        FILE.set_len(1).unwrap();
    }
    if is_alone() {
        // SAFETY: the handler makes good the read that raises the signal.
        let byte = unsafe {
            libc::signal(libc::SIGBUS, grow as *const () as usize);
            sample();
            let page = libc::mmap(std::ptr::null_mut(), 1, libc::PROT_READ, libc::MAP_SHARED, FILE.as_raw_fd(), 0);
            page.cast::<u8>().read_volatile()
        };
        assert_eq!((byte, FILE.metadata().unwrap().len()), (0, 1));
    }
}

#[test]
fn exit_is_an_error() {
    if is_alone() {
        assert!(matches!(VM.run_main("Sample$Ending", &[".", "exit"]), Err(Error::Exited(7))));
        assert_eq!(traces(), ["hook"]);
        assert_fails(VM.for_name("Sample"), "the VM has exited with status 7");
    }
}

#[test]
fn shutting_down_waits_and_runs_hooks() {
    if is_alone() {
        VM.run_main("Sample$Ending", &[".", "return"]).unwrap();
        VM.clone().shut_down().unwrap();
        assert_eq!(traces(), ["hook", "worker"]);
        assert!(matches!(VM.for_name("Sample"), Err(Error::Exited(0))));
    }
}

//! The `minijvm` command, built again for the tests to run.

fn main() -> std::process::ExitCode {
    minijvm::main()
}

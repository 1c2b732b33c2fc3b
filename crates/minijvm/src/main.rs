//! The `minijvm` command.

fn main() -> std::process::ExitCode {
    minijvm::main()
}

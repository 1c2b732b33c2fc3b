# Everyday tasks. None of them is needed to build or test: see the README.

# List the recipes
default:
    @just --list

# Run one of the examples
demo name="jdbc-driver" *options:
    examples/run {{ name }} {{ options }}

# Run the H2 example, installing Debian's H2 first
h2:
    .ci/install libh2-java
    examples/run h2

# Run the tests, or those whose names contain a word
test *filter:
    cargo test {{ filter }}

# Check formatting, and lint the Rust and the Java
lint:
    .ci/lint

# Time the steps of class loading
bench *filter:
    cargo bench -p minijvm-benches -- {{ filter }}

# Time ordinary programs and the VM's services beside java -Xint and java
bench-workloads *size_and_names:
    cargo build --release -p minijvm
    benches/workloads/run {{ size_and_names }}

# Time the Rust API beside JNI on java -Xint
bench-embedding:
    benches/embedding/run

# Compare the collector with HotSpot's serial one, at live heaps of these sizes in MB
bench-collector *sizes:
    cargo build --release -p minijvm
    benches/collector/run {{ sizes }}

# Run a long check: bank (H2 for ten minutes), journal (H2 killed mid-write) or loaders
soak check="bank" *seconds:
    .ci/install libh2-java
    cargo build --release -p minijvm
    tests/soak/run {{ check }} {{ seconds }}

# Fuzz the parser, the verifier or the JDK-image reader. Needs cargo-fuzz
fuzz target="verifier" seconds="600":
    cargo run -p minijvm-verifier --example survey seeds fuzz/corpus/{{ target }}
    cargo fuzz run --sanitizer none {{ target }} -- -max_total_time={{ seconds }}

# Pack the release build and its manual into target/dist
dist:
    .ci/dist

# Check that `cargo install` and the archive work with the checkout gone
check-install:
    .ci/check-install

# Compare minijvm with java on an acceptance suite kept beside the checkout
acceptance suite="first-run" *options:
    cargo build --release -p minijvm
    ../shared/acceptance/compare --install {{ options }} ../shared/acceptance/{{ suite }}

# Run the tests and every acceptance suite on each JDK: as they are, without the image, and without fast paths
matrix:
    cargo build --release -p minijvm
    for release in 17 21 25; do JAVA_HOME=$(.ci/jdk $release) cargo test || exit; done
    for options in '' -Xshare:off --no-fast-paths; do \
        MINIJVM_OPTIONS=$options bash -c '.ci/acceptance {first-run,lifecycle,language,stress,launcher,programs}:{17,21,25}' || exit; \
    done

# Install JDK 21 and 25 with micromamba, and print the home of each
jdks:
    @.ci/jdk 21
    @.ci/jdk 25

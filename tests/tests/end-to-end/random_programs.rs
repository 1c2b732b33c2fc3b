//! Seeded random programs, which run long enough to be optimised, must print what they print on the JDK's interpreter.
//!
//! They are dense in what a translator can get wrong: assignments inside expressions, small methods to inline, receivers
//! that change class late, and exceptions whose stack traces are compared. `SEEDS=A..B` tries other programs.

use std::process::Command;
use std::{env, fs};

use fastrand::Rng;

use crate::harness::{jdk_tool, own_option, run, scratch, vm_path};

/// In a form, `$I` stands for an `int` expression and `#I` for an `int` variable; likewise `J`, `D`, `Z`, and `N` for a
/// node. `$S` is a statement, and `$C` the name of a smaller method.
#[rustfmt::skip]
const FORMS: &[(&str, &[&str], &[&str])] = &[
    (
        "#I",
        &["i", "k", "i", "k", "total"],
        &["i", "k", "$N.i", "ints[$I & 7]", "$N.ints[i++ & 3]", "n.i", "ints[$I % 9]"],
    ),
    ("#J", &["j", "wide"], &["j", "$N.j", "longs[$I & 3]"]),
    ("#D", &["d"], &["d", "$N.d", "doubles[$I & 3]"]),
    ("#N", &["n", "o", "shared"], &["n", "o", "$N.next", "nodes[$I & 3]"]),
    (
        "$I",
        &["#I", "#I", "0", "1", "-7", "40000", "LIMIT"],
        &[
            "($I + $I)", "($I - $I)", "($I * $I)", "($I ^ $I)", "($I >>> $I)", "($I % ($I | 1))", "($I / $I)", "#I++",
            "--#I", "(#I = $I)", "(#I += $I)", "($Z ? $I : $I)", "(int) $J", "(int) $D", "(byte) $I", "($N.small += $I)",
            "$N.weigh($I)", "((Scale) $N).weigh($I)", "$N.own()", "$C($I, $I, $J, $D, $N, $N)", "Math.max($I, $I)",
            "TEXTS[$I & 3].charAt($I & 3)", "TEXTS[$I & 3].length()", "pick($Z, $I, $I)", "Long.compare($J, $J)",
        ],
    ),
    (
        "$J",
        &["#J", "3L", "0x123456789L"],
        &["($J + $J)", "($J * $I)", "($J << $I)", "#J++", "(#J = $J)", "(#J ^= $J)", "($Z ? $J : $J)", "swap($J, $I)"],
    ),
    (
        "$D",
        &["#D", "0.1", "2.0", "Double.NaN"],
        &["($D + $D)", "($D / $D)", "($I * $D)", "(#D = $D)", "(#D -= $D)", "($Z ? $D : $D)", "(float) $J", "half($D)"],
    ),
    (
        "$Z",
        &["(i < k)", "(n == o)", "late", "ENABLED"],
        &[
            "($I < $I)", "($I == $I)", "(5 >= $I)", "($J > $J)", "($D <= $D)", "!($D > $D)", "($N != null)", "($Z && $Z)",
            "($Z || $Z)", "($N instanceof Heavy)", "$N.isLight($I)", "isEven($I)", "($N.flag ^= $Z)",
        ],
    ),
    (
        "$N",
        &["n", "o", "n", "o", "shared", "FIXED"],
        &["#N", "(#N = $N)", "($Z ? $N : $N)", "make($I)", "$N.self()", "((Node) same($N))", "(late ? (Heavy) $N : o)"],
    ),
    (
        "$S",
        &["#I = $I;", "#J = $J;", "#D = $D;", "#N = $N;", "i++;"],
        &[
            "{ $S $S }", "if ($Z) { $S } else { $S }", "if ($Z) return $I;", "#I += $I;", "$N.weigh($I);", "#N = $N;",
            "for (int x@ = 0; x@ < 3; x@++) { $S if ($Z) continue; k += x@; }",
            "{ int x@ = 4; while (x@-- > 0 && $Z) { Node y@ = $N; $S o = y@; } }",
            "{ long x@ = 0; do { $S if ($Z) break; } while (++x@ < 2); }",
            "{ Node y@ = $N; $S total += y@.i; }", "{ double x@ = $D; $S d += x@; }",
            "try { $S } catch (RuntimeException e@) { k += note(e@); $S }", "try { $S } finally { total += i; }",
            "synchronized ($N) { $S }", "switch ($I & 3) { case 0: $S case 1: $S break; default: $S }",
            "switch ($I % 900) { case -800: case 0: $S break; case 1: case 700: $S }",
        ],
    ),
];

const SUPPORT: &str = r#"
    interface Scale { int weigh(int amount); }
    static class Node implements Scale {
        int i; long j; double d; byte small; boolean flag; Node next = this; int[] ints = new int[4];
        public int weigh(int amount) { return i + amount; }
        final int own() { return i; }
        boolean isLight(int limit) { return i < limit || flag; }
        Node self() { return this; }
    }
    static class Heavy extends Node {
        public synchronized int weigh(int amount) { return i++ * amount; }
        boolean isLight(int limit) { return false; }
        Node self() { return next; }
    }
    static final int LIMIT = Integer.parseInt("9");
    static final boolean ENABLED = Boolean.parseBoolean("true");
    static final Node FIXED = new Node();
    static final String[] TEXTS = {"abcd", "ab\u20ACd", "abc", "wxyz"};
    static int total; static long wide; static boolean late; static Node shared;
    static int[] ints = new int[8]; static long[] longs = new long[4]; static double[] doubles = new double[4];
    static Node[] nodes = new Node[4];
    static Node make(int seed) {
        Node node = late && seed % 3 == 0 ? new Heavy() : new Node();
        node.i = seed;
        return late && seed % 31 == 7 ? null : node;
    }
    static Object same(Object object) { return object; }
    static int pick(boolean first, int a, int b) { if (first) { b = a; } return b; }
    static long swap(long a, int b) { long c = a; a = b++; return c - a * b; }
    static double half(double value) { return value / 2; }
    static boolean isEven(int value) { return (value & 1) == 0; }
    static int note(RuntimeException e) {
        int digest = e.getClass().getName().length();
        for (StackTraceElement frame : e.getStackTrace()) {
            digest = frame.getModuleName() == null ? digest * 31 + frame.getLineNumber() : digest;
        }
        return digest;
    }
    interface Subject { int call(int i, int k, long j, double d, Node n, Node o); }
    static void exercise(String name, Subject subject) {
        long digest = 0;
        for (int round = 0; round < 1200; round++) {
            late = round > 900;
            shared = nodes[round & 3] = FIXED.next = make(3 * round + 1);
            try {
                digest = digest * 31 + subject.call(round, round * 77 % 13, digest, round / 3.0, make(round), new Node());
            } catch (RuntimeException e) {
                digest += note(e);
            }
            digest += total + wide + ints[round & 7] + longs[round & 3] + (long) doubles[round & 3];
        }
        System.out.println(name + " " + digest);
    }
"#;

/// How many methods each level has, and how deep their statements nest. A method calls only the level before its own.
const LEVELS: [(usize, u32); 3] = [(12, 1), (12, 2), (16, 4)];

struct Generator {
    random: Rng,
    level: usize,
    variables: usize,
}

impl Generator {
    fn expand(&mut self, form: &str, depth: u32) -> String {
        self.variables += 1;
        let form = form.replace('@', &self.variables.to_string());
        let (mut text, mut rest) = (String::new(), form.as_str());
        while let Some(start) = rest.find(['$', '#']) {
            text += &rest[..start];
            text += &self.choose(&rest[start..start + 2], depth);
            rest = &rest[start + 2..];
        }
        text + rest
    }

    fn choose(&mut self, symbol: &str, depth: u32) -> String {
        let Some(&(_, simple, nested)) = FORMS.iter().find(|form| form.0 == symbol) else {
            let callee = |below: usize| format!("m{below}_{}", self.random.usize(..LEVELS[below].0));
            return self.level.checked_sub(1).map_or("first".to_owned(), callee);
        };
        let forms = if depth == 0 || self.random.u8(..5) == 0 { simple } else { nested };
        let form = *self.random.choice(forms).unwrap();
        // Each statement has a line of its own, so that stack traces tell them apart.
        self.expand(form, depth.saturating_sub(1)) + if symbol == "$S" { "\n" } else { "" }
    }
}

fn program(seed: u64) -> String {
    const PARAMETERS: &str = "(int i, int k, long j, double d, Node n, Node o)";
    let mut generator = Generator { random: Rng::with_seed(seed), level: 0, variables: 0 };
    let (mut methods, mut main) = (format!("static int first{PARAMETERS} {{ return i; }}\n"), String::new());
    for (level, (count, depth)) in LEVELS.into_iter().enumerate() {
        generator.level = level;
        for name in (0..count).map(|index| format!("m{level}_{index}")) {
            let body = generator.expand(if level == 0 { "$S return $I;" } else { "$S $S return $I + k;" }, depth);
            methods += &format!("static int {name}{PARAMETERS} {{\n{body}\n}}\n");
            main += &format!("exercise(\"{name}\", P{seed}::{name});\n");
        }
    }
    format!("class P{seed} {{ {SUPPORT} {methods} public static void main(String[] arguments) {{ {main} }} }}")
}

#[test]
fn print_what_they_print_on_the_jdk() {
    let range = env::var("SEEDS").unwrap_or("0..4".to_owned());
    let (first, end) = range.split_once("..").unwrap();
    let seeds = first.parse().unwrap()..end.parse().unwrap();
    let folder = scratch();
    seeds.clone().for_each(|seed| fs::write(folder.join(format!("P{seed}.java")), program(seed)).unwrap());
    let sources = seeds.clone().map(|seed| format!("P{seed}.java"));
    run(jdk_tool("javac").arg("-nowarn").args(sources), &folder).assert_prints("", 0);
    for class in seeds.map(|seed| format!("P{seed}")) {
        let expected = run(jdk_tool("java").args(["-Xint", &class]), &folder).stdout;
        assert_eq!(expected.lines().count(), LEVELS.iter().map(|level| level.0).sum::<usize>());
        for options in [Vec::new(), own_option("--no-fast-paths"), own_option("--gc-stress=997")] {
            run(Command::new(vm_path()).args(options).arg(&class), &folder).assert_prints(&expected, 0);
        }
    }
}

//! Random methods, rich in what `javac` never writes: subroutines, tangled handlers, uninitialized objects in loops,
//! arbitrary stack maps and high local variables.

use super::Random;
use super::builder::{Body, Builder, u2};

const CLASSES: [&str; 12] = [
    "T",
    "java/lang/Object",
    "java/lang/Throwable",
    "java/lang/Error",
    "java/lang/Exception",
    "java/lang/Runnable",
    "java/lang/Cloneable",
    "[I",
    "[[I",
    "[Ljava/lang/Object;",
    "[Ljava/lang/Error;",
    "[Ljava/lang/Runnable;",
];

/// A class `T extends Exception` with one method: a row of blocks, which are what jumps and handlers refer to.
pub fn program(random: &mut Random) -> Vec<u8> {
    let version = random.pick(&[49, 49, 49, 50, 52, 52]);
    let mut builder = Builder::new(version, "java/lang/Exception");
    builder.field("own", "I");
    let classes = CLASSES.map(|name| builder.class(name));
    let base = random.pick(&[2, 2, 2, 14, 254, 4094]);
    let mut writer = Writer { random, builder, classes, base, code: vec![], jumps: vec![], news: vec![], version };
    let is_constructor = writer.random.below(4) == 0;
    // Something in each local, so that a fair share of the programs are valid.
    for slot in 0..3 {
        writer.value();
        writer.access(58, slot);
    }
    let mut blocks = Vec::new();
    for _ in 0..1 + writer.random.below(5) {
        blocks.push(writer.code.len() as u16);
        // Lets the test that runs these programs end their loops.
        let runner = writer.builder.class("Runner");
        writer.refer(184, runner, "burn", "()V");
        (0..1 + writer.random.below(2)).for_each(|_| writer.statement(is_constructor));
    }
    writer.code.extend(writer.random.pick(&[&[177][..], &[1, 191]]));
    let Writer { random, mut builder, mut code, jumps, news, .. } = writer;
    for at in jumps {
        let offset = random.pick(&blocks).wrapping_sub(at as u16);
        code[at + 1..at + 3].copy_from_slice(&offset.to_be_bytes());
    }
    let mut handlers = Vec::new();
    for _ in 0..random.pick(&[0, 0, 0, 1, 1, 2]) {
        let start = random.below(blocks.len());
        let end = blocks.get(start + 1 + random.below(2)).copied().unwrap_or(code.len() as u16);
        handlers.push([blocks[start], end, code.len() as u16, random.pick(&[0, classes[3], classes[4]])]);
    }
    let handler = code.len() as u16;
    let back = random.pick(&blocks).wrapping_sub(handler + 1).to_be_bytes();
    code.extend(random.pick(&[&[191][..], &[87, 177], &[87, 167, back[0], back[1]]]));

    let (mut frames, mut earliest) = (Vec::new(), 0);
    let this =
        if is_constructor { random.pick(&[vec![6], vec![6], vec![0]]) } else { [vec![7], u2(&classes[..1])].concat() };
    for bci in blocks.into_iter().chain([handler]) {
        let mut frame =
            [vec![255], u2(&[bci - earliest, base + 3]), this.clone(), vec![1], vec![0; usize::from(base) - 2]]
                .concat();
        for _ in 0..3 {
            frame.extend(match random.below(16) {
                0 => vec![random.below(7) as u8],
                1 if !news.is_empty() => [vec![8], u2(&[random.pick(&news)])].concat(),
                1 | 2 => [vec![7], u2(&[random.pick(&classes)])].concat(),
                3 | 4 => vec![0],
                _ => [vec![7], u2(&classes[1..2])].concat(),
            });
        }
        frame.extend(if bci == handler { [u2(&[1]), vec![7], u2(&classes[2..3])].concat() } else { u2(&[0]) });
        frames.push(frame);
        earliest = bci + 1;
    }
    let body = Body { max_stack: 6, max_locals: base + 4, code, handlers, frames };
    builder.method(1, if is_constructor { "<init>" } else { "run" }, "(I)V", &body);
    builder.build()
}

struct Writer<'r> {
    random: &'r mut Random,
    builder: Builder,
    version: u16,
    classes: [u16; CLASSES.len()],
    /// The first of the three locals in play.
    base: u16,
    code: Vec<u8>,
    /// The branches whose targets are still to be chosen.
    jumps: Vec<usize>,
    news: Vec<u16>,
}

impl Writer<'_> {
    fn emit(&mut self, opcode: u8, operand: u16) {
        self.code.push(opcode);
        self.code.extend(operand.to_be_bytes());
    }

    fn access(&mut self, opcode: u8, slot: u16) {
        self.code.push(196);
        self.emit(opcode, self.base + slot);
    }

    fn local(&mut self, opcode: u8) {
        let slot = self.random.below(3) as u16;
        self.access(opcode, slot);
    }

    fn jump(&mut self, opcode: u8) {
        self.jumps.push(self.code.len());
        self.emit(opcode, 0);
    }

    fn refer(&mut self, opcode: u8, class: u16, name: &str, descriptor: &str) {
        let member = self.builder.member(class, name, descriptor);
        self.emit(opcode, member);
    }

    /// Pushes a null of some class.
    fn value(&mut self) {
        self.code.push(1);
        let class = self.random.pick(&self.classes);
        self.emit(192, class);
    }

    fn statement(&mut self, is_constructor: bool) {
        let (this, superclass) = (self.builder.this_class, self.builder.super_class);
        match self.random.below(if self.version > 50 { 16 } else { 22 }) {
            0 | 1 => {
                self.value();
                self.local(58);
            }
            2 => {
                let (constant, store) = self.random.pick(&[(3, 54), (9, 55), (42, 58)]);
                self.code.push(constant);
                self.local(store);
            }
            3 => {
                let (load, consume) =
                    self.random.pick(&[(21, 87), (22, 88), (25, 87), (25, 194), (25, 191), (25, 190)]);
                self.local(load);
                self.code.push(consume);
            }
            4 | 5 => {
                self.local(25);
                let name = self.random.pick(&CLASSES);
                let descriptor = if name.starts_with('[') { name.to_owned() } else { format!("L{name};") };
                self.refer(179, this, "sink", &descriptor);
            }
            6 => {
                self.local(25);
                self.local(58);
            }
            7 => {
                self.news.push(self.code.len() as u16);
                self.emit(187, superclass);
                self.local(58);
            }
            8 => {
                self.local(25);
                self.refer(183, superclass, "<init>", "()V");
            }
            9 if is_constructor => {
                self.code.push(42);
                self.refer(183, superclass, "<init>", "()V");
            }
            9 => {
                self.local(25);
                self.refer(182, self.classes[1], "clone", "()Ljava/lang/Object;");
                self.code.push(87);
            }
            10 => {
                self.code.extend([42, 3]);
                self.refer(181, this, "own", "I");
            }
            11 => {
                // A few values, shuffled by the stack instructions and thrown away.
                (0..3).for_each(|_| self.code.push(self.random.pick(&[1, 3, 9])));
                self.code.extend([87 + self.random.below(9) as u8, 1, 191]);
            }
            12 => self.jump(167),
            13..16 => {
                self.code.push(27);
                self.jump(153);
            }
            16 => self.jump(168),
            17 => self.local(169),
            18 => self.local(58),
            _ => {
                // A subroutine with two callers, and something between them.
                let first = self.code.len();
                self.emit(168, 0);
                self.statement(is_constructor);
                let second = self.code.len();
                self.emit(168, 6);
                self.emit(167, 0);
                let slot = self.random.below(4) as u16;
                self.access(58, slot);
                self.statement(is_constructor);
                self.access(169, slot);
                for (at, target) in [(first, second + 6), (second + 3, self.code.len())] {
                    self.code[at + 1..at + 3].copy_from_slice(&u2(&[(target - at) as u16]));
                }
            }
        }
    }
}

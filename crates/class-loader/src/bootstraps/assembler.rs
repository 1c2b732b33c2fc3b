//! Writes the small class files of this module's parent.

use parser::{access, descriptor};

pub const ICONST_0: u8 = 3;
pub const POP: u8 = 87;
pub const DUP: u8 = 89;
pub const IADD: u8 = 96;
pub const IMUL: u8 = 104;
pub const I2L: u8 = 133;
pub const I2F: u8 = 134;
pub const I2D: u8 = 135;
pub const L2F: u8 = 137;
pub const L2D: u8 = 138;
pub const F2D: u8 = 141;
pub const IFEQ: u8 = 153;
pub const IFNE: u8 = 154;
pub const IF_ICMPGT: u8 = 163;
pub const IF_ACMPNE: u8 = 166;
pub const GETFIELD: u8 = 180;
pub const PUTFIELD: u8 = 181;
pub const INVOKEVIRTUAL: u8 = 182;
pub const INVOKESPECIAL: u8 = 183;
pub const INVOKESTATIC: u8 = 184;
pub const INVOKEINTERFACE: u8 = 185;
pub const NEW: u8 = 187;
pub const CHECKCAST: u8 = 192;
pub const INSTANCEOF: u8 = 193;
pub const IFNONNULL: u8 = 199;
const SIPUSH: u8 = 17;
const LDC_W: u8 = 19;
const ILOAD: u8 = 21;
const IRETURN: u8 = 172;

const VERSION: u16 = 61;
/// Stack for what a method pushes beyond its arguments' worth.
const SPARE_STACK: usize = 8;

/// A list of items as a class file has it: a count, then the items.
#[derive(Default)]
struct Items {
    count: u16,
    bytes: Vec<u8>,
}

impl Items {
    fn add(&mut self, parts: &[&[u8]]) -> u16 {
        parts.iter().for_each(|part| self.bytes.extend(*part));
        self.count += 1;
        self.count
    }
}

/// A final class that extends `Object`. Instructions are added first, and [`method`](Self::method) then wraps them.
#[derive(Default)]
pub struct Assembler {
    pub name: Vec<u8>,
    /// Constants are not shared: these classes are too small for that to pay.
    pool: Items,
    header: Vec<u8>,
    fields: Items,
    methods: Items,
    code: Vec<u8>,
    /// Where branches lead. The stack is empty there, and the locals are the parameters.
    targets: Vec<u16>,
    most_arguments: usize,
}

/// A forward branch that waits for its [`target`](Assembler::target).
pub struct Branch(usize);

fn be(number: usize) -> [u8; 2] {
    (number as u16).to_be_bytes()
}

/// The distance from the `int` form of a typed instruction to that for `descriptor`.
fn type_offset(descriptor: &[u8]) -> u8 {
    b"JFDLV"
        .iter()
        .position(|&letter| letter == descriptor[0])
        .map_or(4 * u8::from(descriptor[0] == b'['), |it| it as u8 + 1)
}

impl Assembler {
    pub fn new(name: &[u8], interface: Option<&[u8]>) -> Self {
        let mut this = Self { name: name.to_vec(), ..Self::default() };
        let flags = (access::FINAL | access::SUPER | access::SYNTHETIC).to_be_bytes();
        this.header = [flags, this.class(name), this.class(b"java/lang/Object"), be(interface.iter().len())].concat();
        let interface = interface.map(|name| this.class(name));
        this.header.extend(interface.iter().flatten());
        this
    }

    pub fn finish(self) -> Vec<u8> {
        let [pool, fields, methods] =
            [self.pool.count + 1, self.fields.count, self.methods.count].map(u16::to_be_bytes);
        let start: &[u8] = &[0xCA, 0xFE, 0xBA, 0xBE, 0, 0, 0, VERSION as u8];
        [
            start,
            &pool,
            &self.pool.bytes,
            &self.header,
            &fields,
            &self.fields.bytes,
            &methods,
            &self.methods.bytes,
            &[0, 0],
        ]
        .concat()
    }

    fn constant(&mut self, tag: u8, first: &[u8], second: &[u8]) -> [u8; 2] {
        self.pool.add(&[&[tag], first, second]).to_be_bytes()
    }

    fn utf8(&mut self, text: &[u8]) -> [u8; 2] {
        self.constant(1, &be(text.len()), text)
    }

    fn class(&mut self, name: &[u8]) -> [u8; 2] {
        // A hidden class can name itself only through its own entry, which is the first of this kind.
        if let Some(own) = self.header.get(2..4).filter(|_| name == self.name) {
            return [own[0], own[1]];
        }
        let name = self.utf8(name);
        self.constant(7, &name, &[])
    }

    pub fn field(&mut self, flags: u16, name: &[u8], descriptor: &[u8]) {
        let (name, descriptor) = (self.utf8(name), self.utf8(descriptor));
        self.fields.add(&[&flags.to_be_bytes(), &name, &descriptor, &[0, 0]]);
    }

    /// Makes a method of the instructions since the last one. A native method has none.
    pub fn method(&mut self, flags: u16, name: &[u8], descriptor: &[u8]) {
        let mut attributes = Items::default();
        if flags & access::NATIVE == 0 {
            let (mut frames, mut next, mut nested) = (Items::default(), 0, Items::default());
            for target in std::mem::take(&mut self.targets) {
                const SAME_FRAME_EXTENDED: u8 = 251;
                frames.add(&[&[SAME_FRAME_EXTENDED], &(target - next).to_be_bytes()]);
                next = target + 1;
            }
            if frames.count > 0 {
                self.attribute(&mut nested, b"StackMapTable", &[&frames.count.to_be_bytes(), &frames.bytes]);
            }
            let code = std::mem::take(&mut self.code);
            let sizes =
                [be(self.most_arguments + SPARE_STACK), be(descriptor::parameter_slots(descriptor) + 1)].concat();
            let (length, count) = ((code.len() as u32).to_be_bytes(), nested.count.to_be_bytes());
            self.attribute(&mut attributes, b"Code", &[&sizes, &length, &code, &[0, 0], &count, &nested.bytes]);
        }
        let (name, descriptor) = (self.utf8(name), self.utf8(descriptor));
        self.methods.add(&[
            &flags.to_be_bytes(),
            &name,
            &descriptor,
            &attributes.count.to_be_bytes(),
            &attributes.bytes,
        ]);
    }

    fn attribute(&mut self, list: &mut Items, name: &[u8], content: &[&[u8]]) {
        let content = content.concat();
        list.add(&[&self.utf8(name), &(content.len() as u32).to_be_bytes(), &content]);
    }

    pub fn op(&mut self, opcode: u8) -> &mut Self {
        self.code.push(opcode);
        self
    }

    fn op_with(&mut self, opcode: u8, operand: &[u8]) -> &mut Self {
        self.op(opcode).code.extend(operand);
        self
    }

    pub fn int(&mut self, value: i16) -> &mut Self {
        self.op_with(SIPUSH, &value.to_be_bytes())
    }

    pub fn string(&mut self, text: &[u8]) -> &mut Self {
        let text = self.utf8(text);
        let index = self.constant(8, &text, &[]);
        self.op_with(LDC_W, &index)
    }

    pub fn load(&mut self, descriptor: &[u8], slot: usize) -> &mut Self {
        self.op_with(ILOAD + type_offset(descriptor), &[slot as u8])
    }

    /// Loads each parameter, from `slot` on, and calls `then` with its position and type.
    pub fn load_each(&mut self, descriptor: &[u8], mut slot: usize, mut then: impl FnMut(&mut Self, usize, &[u8])) {
        for (position, parameter) in descriptor::parameters(descriptor).enumerate() {
            then(self.load(parameter, slot), position, parameter);
            slot += descriptor::slots(parameter);
        }
    }

    pub fn return_value(&mut self, descriptor: &[u8]) -> &mut Self {
        self.op(IRETURN + type_offset(descriptor))
    }

    pub fn with_class(&mut self, opcode: u8, name: &[u8]) -> &mut Self {
        let index = self.class(name);
        self.op_with(opcode, &index)
    }

    /// An instruction that names a field or method of a class, or with `invokeinterface` of an interface.
    pub fn with_member(&mut self, opcode: u8, class: &[u8], name: &[u8], descriptor: &[u8]) -> &mut Self {
        self.with_member_of(opcode, class, opcode == INVOKEINTERFACE, name, descriptor)
    }

    pub fn with_member_of(
        &mut self,
        opcode: u8,
        class: &[u8],
        is_interface: bool,
        name: &[u8],
        descriptor: &[u8],
    ) -> &mut Self {
        let (class, name, of_type) = (self.class(class), self.utf8(name), self.utf8(descriptor));
        let name_and_type = self.constant(12, &name, &of_type);
        let is_method = opcode >= INVOKEVIRTUAL;
        let index = self.constant(9 + u8::from(is_method) + u8::from(is_interface), &class, &name_and_type);
        let slots = if is_method { descriptor::parameter_slots(descriptor) } else { 0 };
        self.most_arguments = self.most_arguments.max(slots);
        self.op_with(opcode, &index);
        if opcode == INVOKEINTERFACE {
            self.code.extend([slots as u8 + 1, 0]);
        }
        self
    }

    pub fn branch(&mut self, opcode: u8) -> Branch {
        Branch(self.op_with(opcode, &[0, 0]).code.len() - 3)
    }

    /// Has the branches lead to the next instruction.
    pub fn target(&mut self, branches: impl IntoIterator<Item = Branch>) -> &mut Self {
        let here = self.code.len();
        branches.into_iter().for_each(|Branch(at)| self.code[at + 1..at + 3].copy_from_slice(&be(here - at)));
        self.targets.push(here as u16);
        self
    }
}

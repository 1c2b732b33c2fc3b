//! Assembles a class `T` byte by byte, valid or not.

pub fn u2(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

#[derive(Default, Clone)]
pub struct Body {
    pub max_stack: u16,
    pub max_locals: u16,
    pub code: Vec<u8>,
    /// Start, end, handler and catch type.
    pub handlers: Vec<[u16; 4]>,
    pub frames: Vec<Vec<u8>>,
}

pub struct Builder {
    version: u16,
    constants: Vec<Vec<u8>>,
    pub this_class: u16,
    pub super_class: u16,
    fields: Vec<Vec<u8>>,
    methods: Vec<Vec<u8>>,
}

impl Builder {
    pub fn new(version: u16, superclass: &str) -> Self {
        let mut builder =
            Builder { version, constants: vec![], this_class: 0, super_class: 0, fields: vec![], methods: vec![] };
        (builder.this_class, builder.super_class) = (builder.class("T"), builder.class(superclass));
        builder
    }

    fn constant(&mut self, tag: u8, contents: &[u8]) -> u16 {
        self.constants.push([&[tag], contents].concat());
        self.constants.len() as u16
    }

    fn utf8(&mut self, text: &str) -> u16 {
        self.constant(1, &[&u2(&[text.len() as u16]), text.as_bytes()].concat())
    }

    pub fn class(&mut self, name: &str) -> u16 {
        let name = self.utf8(name);
        self.constant(7, &u2(&[name]))
    }

    /// A reference to a field or to a method of a class, as the descriptor has it.
    pub fn member(&mut self, class: u16, name: &str, descriptor: &str) -> u16 {
        let links = [self.utf8(name), self.utf8(descriptor)];
        let name_and_type = self.constant(12, &u2(&links));
        self.constant(if descriptor.starts_with('(') { 10 } else { 9 }, &u2(&[class, name_and_type]))
    }

    fn attribute(&mut self, name: &str, body: &[u8]) -> Vec<u8> {
        [&u2(&[self.utf8(name)]), &(body.len() as u32).to_be_bytes()[..], body].concat()
    }

    pub fn field(&mut self, name: &str, descriptor: &str) {
        let field = u2(&[0, self.utf8(name), self.utf8(descriptor), 0]);
        self.fields.push(field);
    }

    pub fn method(&mut self, flags: u16, name: &str, descriptor: &str, body: &Body) {
        let handlers: Vec<_> = body.handlers.iter().map(|handler| u2(handler)).collect();
        let code = [
            u2(&[body.max_stack, body.max_locals, 0, body.code.len() as u16]),
            body.code.clone(),
            table(&handlers),
            table(&[self.attribute("StackMapTable", &table(&body.frames))]),
        ];
        let header = u2(&[flags, self.utf8(name), self.utf8(descriptor)]);
        let attributes = table(&[self.attribute("Code", &code.concat())]);
        self.methods.push([header, attributes].concat());
    }

    pub fn build(&self) -> Vec<u8> {
        let header = u2(&[0xCAFE, 0xBABE, 0, self.version, self.constants.len() as u16 + 1]);
        let names = u2(&[0x21, self.this_class, self.super_class, 0]);
        [header, self.constants.concat(), names, table(&self.fields), table(&self.methods), table(&[])].concat()
    }
}

fn table(items: &[Vec<u8>]) -> Vec<u8> {
    [u2(&[items.len() as u16]), items.concat()].concat()
}

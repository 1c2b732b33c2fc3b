//! Making class records: laying out fields, numbering vtable slots, and array and primitive classes.

use std::sync::atomic::Ordering::Relaxed;

use heap::{HEADER_SIZE, Layout, Ptr, Shape, Slice, Strength, reference};
use parking_lot::Mutex;
use parser::{ClassFile, ConstantPool, access};

use crate::globals::PRIMITIVES;
use crate::member::size_of_type;
use crate::{
    Class, ClassRef, DISPLAY_SIZE, Dispatch, Field, Holder, LoaderRef, Member, Method, Package, State, globals,
    injected, mirror,
};

const NOT_IN_DISPLAY: u32 = u32::MAX;

/// All that goes into a class, once its supertypes are loaded and checked.
pub struct Blueprint<'a> {
    pub file: &'a ClassFile<'a>,
    /// The bytes that `file` was parsed from, where they will stay.
    pub bytes: Slice<u8>,
    /// The name, if it is not the one in the file.
    pub hidden_name: Option<&'a [u8]>,
    pub loader: LoaderRef,
    pub holder: Ptr<Holder>,
    pub package: Ptr<Package>,
    pub superclass: Option<ClassRef>,
    pub interfaces: &'a [ClassRef],
    pub is_trusted: bool,
    pub is_magic_accessor: bool,
}

/// Packs fields in descending order of size, and fills the gap that alignment leaves before the first.
struct Packer {
    end: u32,
    gap: std::ops::Range<u32>,
}

impl Packer {
    fn place(&mut self, size: u32) -> u32 {
        if self.gap.len() as u32 >= size {
            self.gap.end -= size;
            return self.gap.end;
        }
        let offset = self.end.next_multiple_of(size);
        if offset > self.end {
            self.gap = self.end..offset;
        }
        self.end = offset + size;
        offset
    }

    /// Places the fields for which `size_of` gives a size.
    fn place_all(&mut self, offsets: &mut [u32], size_of: impl Fn(usize) -> Option<u32>) {
        for size in [8, 4, 2, 1] {
            for index in (0..offsets.len()).filter(|&index| size_of(index) == Some(size)) {
                offsets[index] = self.place(size);
            }
        }
    }
}

impl Class {
    /// A record with no members, which has inherited what it can.
    fn skeleton(
        name: Slice<u8>,
        loader: LoaderRef,
        holder: Ptr<Holder>,
        package: Ptr<Package>,
        superclass: Option<ClassRef>,
    ) -> Class {
        let class = Class {
            layout: Layout { unloadable: holder.unloadable, ..Layout::default() },
            constants: Default::default(),
            display_index: superclass.map_or(0, |superclass| superclass.display_index + 1),
            display: Default::default(),
            component: None,
            all_interfaces: superclass.map(|superclass| superclass.all_interfaces).unwrap_or_default(),
            itable: Default::default(),
            vtable_length: superclass.map_or(0, |superclass| superclass.vtable_length),
            state: Default::default(),
            is_hidden: false,
            is_trusted: true,
            is_magic_accessor: false,
            has_finalizer: superclass.is_some_and(|superclass| superclass.has_finalizer),
            has_final_methods: false,
            primitive: 0,
            access_flags: access::PUBLIC | access::ABSTRACT | access::FINAL,
            major_version: 0,
            minor_version: 0,
            this_index: 0,
            initializer: Default::default(),
            has_constant_values: Default::default(),
            log_number: Default::default(),
            name,
            loader,
            holder,
            package,
            superclass,
            interfaces: Slice::default(),
            nest_host: Default::default(),
            array_class: Default::default(),
            next_in_holder: Default::default(),
            fields: Default::default(),
            methods: Default::default(),
            field_index: Default::default(),
            method_index: Default::default(),
            fields_end: superclass.map_or(HEADER_SIZE, |superclass| superclass.fields_end),
            statics_size: 0,
            static_references: 0,
            bytes: Slice::default(),
            constant_offsets: Slice::default(),
            attributes: 0,
            resolved: Default::default(),
            call_sites: Default::default(),
        };
        for (own, inherited) in class.display.iter().zip(superclass.iter().flat_map(|class| &class.display)) {
            own.set(inherited.get());
        }
        class
    }

    /// Moves the record into its arena, with room for the vtable.
    fn place(self) -> ClassRef {
        let (arena, vtable_size) = (self.arena(), 4 * self.vtable_length as usize);
        let class = arena.allocate_with_tail(self, vtable_size);
        class.display.get(class.display_index as usize).inspect(|own| own.set(class));
        class
    }

    /// Makes a class in the method area. It has no mirror yet, and no dictionary has it.
    pub fn create(blueprint: &Blueprint) -> ClassRef {
        let &Blueprint { file, bytes, loader, holder, package, superclass, interfaces, .. } = blueprint;
        let arena = &holder.arena;
        let constant_offsets = arena.copy(&file.constant_offsets);
        let pool = ConstantPool::new(bytes.get(), constant_offsets.get());
        let name =
            blueprint.hidden_name.map_or_else(|| bytes.part(pool.class_name(file.this_class)), |n| arena.copy(n));
        let mut class = Class {
            is_hidden: blueprint.hidden_name.is_some(),
            is_trusted: blueprint.is_trusted,
            is_magic_accessor: blueprint.is_magic_accessor,
            access_flags: file.access_flags,
            major_version: file.major_version,
            minor_version: file.minor_version,
            this_index: file.this_class,
            interfaces: arena.copy(interfaces),
            bytes,
            constant_offsets,
            attributes: file.attributes,
            ..Self::skeleton(name, loader, holder, package, superclass)
        };
        if !interfaces.is_empty() {
            let inherited = interfaces.iter().flat_map(|interface| interface.get().all_interfaces.get());
            let mut all: Vec<ClassRef> =
                interfaces.iter().chain(inherited).chain(&*class.all_interfaces).copied().collect();
            all.sort_unstable_by_key(|interface| interface.offset());
            all.dedup();
            class.all_interfaces = arena.copy(&all);
        }
        if class.is_interface() {
            class.display_index = NOT_IN_DISPLAY;
        }
        let offsets = class.lay_out_fields(file);
        let dispatches = class.number_methods(file);

        let class = class.place();
        let member = |index: usize, member: &parser::Member| Member {
            class,
            access_flags: member.access_flags,
            index: index as u16,
            name: bytes.part(pool.utf8(member.name_index)),
            descriptor: bytes.part(pool.utf8(member.descriptor_index)),
            attributes: member.attributes,
        };
        let fields = file.fields.iter().enumerate();
        class
            .fields
            .set(arena.collect(fields.map(|(i, field)| Field { member: member(i, field), offset: offsets[i] })));
        let methods = file.methods.iter().enumerate();
        class.methods.set(arena.collect(methods.map(|(i, method)| Method::new(member(i, method), dispatches[i]))));
        package.has_classes.store(true, Relaxed);
        class
    }

    /// Fills in the layout, and returns each field's offset.
    fn lay_out_fields(&mut self, file: &ClassFile) -> Vec<u32> {
        let pool = self.pool();
        let kind =
            |field: &parser::Member| (field.access_flags & access::STATIC != 0, pool.utf8(field.descriptor_index)[0]);
        let fields: Vec<(bool, u8)> = file.fields.iter().map(kind).collect();
        let is_reference = |index: usize| matches!(fields[index].1, b'L' | b'[');
        let mut offsets = vec![0; fields.len()];

        let boot_name = if self.loader.is_boot() { self.name() } else { b"" };
        let injected = injected::references_in(boot_name).unwrap_or(self.fields_end..self.fields_end);
        let mut packer = Packer { end: injected.end, gap: 0..0 };
        packer.place_all(&mut offsets, |index| (!fields[index].0).then(|| size_of_type(fields[index].1)));
        self.fields_end = packer.end;
        self.layout.size = packer.end.next_multiple_of(8);
        self.layout.shape = match boot_name {
            b"java/lang/Class" => Shape::Mirror,
            b"java/lang/ref/Reference" => Shape::Reference(Strength::Weak),
            b"java/lang/ref/SoftReference" => Shape::Reference(Strength::Soft),
            b"java/lang/ref/FinalReference" => Shape::Reference(Strength::Final),
            b"java/lang/ref/PhantomReference" => Shape::Reference(Strength::Phantom),
            _ => self.superclass.map(|superclass| superclass.layout.shape).unwrap_or_default(),
        };

        let declared = (0..fields.len()).filter(|&index| !fields[index].0 && is_reference(index));
        let mut references: Vec<u32> = injected.step_by(4).chain(declared.map(|index| offsets[index])).collect();
        if boot_name == b"java/lang/ref/Reference" {
            let offset_of =
                |name: &[u8]| file.fields.iter().position(|f| pool.utf8(f.name_index) == name).map(|i| offsets[i]);
            let expected = [reference::REFERENT, reference::NEXT, reference::DISCOVERED].map(Some);
            assert_eq!([&b"referent"[..], b"next", b"discovered"].map(offset_of), expected, "the layout of Reference");
            references.retain(|&offset| offset != reference::REFERENT);
        }
        self.layout.references = self.superclass.map(|superclass| superclass.layout.references).unwrap_or_default();
        if !references.is_empty() {
            self.layout.references = self.arena().copy(&[&*self.layout.references, &references].concat());
        }

        // Static fields follow the mirror's own, references first. No class before Class itself has any.
        let start = globals().class_class.get().map_or(self.layout.size, |class| class.layout.size);
        let mut packer = Packer { end: start, gap: 0..0 };
        packer.place_all(&mut offsets, |index| (fields[index].0 && is_reference(index)).then_some(4));
        self.static_references = (packer.end - start) / 4;
        packer.place_all(&mut offsets, |i| (fields[i].0 && !is_reference(i)).then(|| size_of_type(fields[i].1)));
        self.statics_size = (packer.end - start).next_multiple_of(8);
        offsets
    }

    /// Gives each method that can be overridden a vtable slot.
    fn number_methods(&mut self, file: &ClassFile) -> Vec<Dispatch> {
        let pool = self.pool();
        let number = |method: &parser::Member| {
            let name = pool.utf8(method.name_index);
            if method.access_flags & (access::STATIC | access::PRIVATE) != 0 || name[0] == b'<' {
                return Dispatch::DIRECT;
            }
            if name == b"finalize" && pool.utf8(method.descriptor_index) == b"()V" {
                let does_nothing =
                    pool.attributes(method.attributes).code().is_some_and(|code| code.bytecode.len() == 1);
                self.has_finalizer = !does_nothing;
            }
            self.has_final_methods |= method.access_flags & access::FINAL != 0;
            if self.is_interface() {
                Dispatch::INTERFACE
            } else if self.is_final() || method.access_flags & access::FINAL != 0 {
                Dispatch::DIRECT
            } else {
                self.vtable_length += 1;
                Dispatch::vtable(self.vtable_length - 1)
            }
        };
        file.methods.iter().map(number).collect()
    }

    /// Makes `Object[]`, which all other arrays take after, and the primitive types. They have no mirrors yet.
    pub fn create_basic_classes(array_interfaces: [ClassRef; 2]) {
        let object = globals().object();
        let array = object.new_array_class(object.arena().copy(&array_interfaces));
        object.array_class.set(array);
        array.join_holder();
        for (link, (primitive, name)) in globals().primitives.iter().zip(PRIMITIVES) {
            let name = object.arena().copy(name.as_bytes());
            let skeleton = Self::skeleton(name, object.loader, object.holder, object.package, None);
            let class = Class { primitive, display_index: NOT_IN_DISPLAY, ..skeleton }.place();
            class.set_state(State::Initialized);
            class.join_holder();
            link.set(class);
        }
    }

    /// The class of arrays of this class (JVMS 5.3.3). The caller has checked the limit of 255 dimensions.
    #[inline]
    pub fn array_class(&self) -> ClassRef {
        self.array_class.get().unwrap_or_else(|| self.add_array_class())
    }

    pub fn existing_array_class(&self) -> Option<ClassRef> {
        self.array_class.get()
    }

    #[cold]
    fn add_array_class(&self) -> ClassRef {
        static CREATING: Mutex<()> = Mutex::new(());
        let _creating = CREATING.lock();
        self.array_class.get().unwrap_or_else(|| {
            let array = self.new_array_class(globals().object().array_class().interfaces);
            mirror::create(array, None);
            self.keep(Some(array.mirror()));
            self.array_class.set(array);
            array
        })
    }

    fn new_array_class(&self, interfaces: Slice<ClassRef>) -> ClassRef {
        let object = globals().object();
        let name = self.arena().copy(&[b"[", &*self.descriptor()].concat());
        let mut array = Class {
            component: Some(Ptr::of(self)),
            access_flags: self.access_flags & access::PUBLIC | access::ABSTRACT | access::FINAL,
            interfaces,
            all_interfaces: interfaces,
            ..Self::skeleton(name, self.loader, self.holder, self.package, Some(object))
        };
        array.layout.shape = if self.is_primitive() { Shape::PrimitiveArray } else { Shape::ReferenceArray };
        array.layout.element_shift = size_of_type(self.primitive).ilog2() as u8;
        if !self.is_primitive() && Ptr::of(self) != object {
            // Of the array supertypes, only Object[] is common enough for a place in the display.
            array.display[1].set(object.array_class());
            array.display_index = DISPLAY_SIZE as u32;
        }
        array.set_state(State::Initialized);
        array.place()
    }

    /// Adds the class to its holder's list, through which the collector updates its roots.
    pub fn join_holder(&self) {
        let is_first_hidden = self.holder.loader.get().is_none() && self.holder.classes.get().is_none();
        self.holder.classes.push(Ptr::of(self), &self.next_in_holder);
        if is_first_hidden {
            self.holder.register();
        }
    }
}

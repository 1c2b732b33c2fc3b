//! The C calling convention of x86-64 Linux (System V ABI, section 3.5.7 for `va_list`). Nothing else here depends on
//! the processor.

use std::arch::naked_asm;

pub const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;

/// Both result registers, so that one Rust function can stand for C functions of any result type.
#[repr(C)]
pub struct Returned {
    pub integer: u64,
    pub float: f64,
}

impl From<u64> for Returned {
    #[inline(always)]
    fn from(bits: u64) -> Self {
        Self { integer: bits, float: f64::from_bits(bits) }
    }
}

/// A result in two registers. Each half is a `u64` or an `f64`, which says what kind of register.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pair<A, B>(A, B);

impl<A: Copy, B: Copy> Pair<A, B> {
    pub fn bits(self) -> [u64; 2] {
        const { assert!(size_of::<A>() == 8 && size_of::<B>() == 8) };
        // SAFETY: it is two numbers of that size.
        unsafe { std::mem::transmute_copy(&self) }
    }
}

/// Calls a function that needs only the integer registers. It overlooks those that it has no parameter for.
///
/// # Safety
/// `function` is a C function whose arguments are the first of these.
#[inline(always)]
pub unsafe fn call_with_integers(function: usize, [a, b, c, d, e, f]: [u64; INTEGER_REGISTERS]) -> Returned {
    type Function = extern "C" fn(u64, u64, u64, u64, u64, u64) -> Returned;
    // SAFETY: the caller's promise.
    unsafe { std::mem::transmute::<usize, Function>(function)(a, b, c, d, e, f) }
}

/// The arguments of a call to a C function whose signature is known only at run time.
#[derive(Default)]
#[repr(C)]
pub struct Call {
    integers: [u64; INTEGER_REGISTERS],
    floats: [u64; FLOAT_REGISTERS],
    integer_count: usize,
    float_count: usize,
    overflow: Vec<u64>,
}

impl Call {
    /// Adds an integer or a pointer.
    #[inline(always)]
    pub fn push(&mut self, bits: u64) {
        Self::place(&mut self.integers, &mut self.integer_count, &mut self.overflow, bits);
    }

    /// Adds the bits of a `float` or a `double`.
    #[inline(always)]
    pub fn push_float(&mut self, bits: u64) {
        Self::place(&mut self.floats, &mut self.float_count, &mut self.overflow, bits);
    }

    /// Adds a word of a structure that is passed in memory, though registers may be left.
    pub fn push_on_stack(&mut self, bits: u64) {
        self.overflow.push(bits);
    }

    #[inline(always)]
    fn place(registers: &mut [u64], count: &mut usize, overflow: &mut Vec<u64>, bits: u64) {
        match registers.get_mut(*count) {
            Some(register) => *register = bits,
            None => overflow.push(bits),
        }
        *count += 1;
    }

    /// # Safety
    /// `function` is a C function that takes these arguments. `R` is [`Returned`] or a [`Pair`].
    #[inline(always)]
    pub unsafe fn make<R>(&self, function: usize) -> R {
        type Trampoline<R> = unsafe extern "C" fn(usize, *const u64, *const u64, *const u64, usize) -> R;
        // SAFETY: the caller's promise.
        unsafe {
            std::mem::transmute::<Trampoline<()>, Trampoline<R>>(trampoline)(
                function,
                self.integers.as_ptr(),
                self.floats.as_ptr(),
                self.overflow.as_ptr(),
                self.overflow.len(),
            )
        }
    }
}

/// It leaves the result registers as the function has set them.
#[unsafe(naked)]
unsafe extern "C" fn trampoline(
    function: usize,
    integers: *const u64,
    floats: *const u64,
    overflow: *const u64,
    overflow_count: usize,
) {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        // The stack must be a multiple of 16 at the call.
        "test r8, 1",
        "jz 3f",
        "push rax",
        "jmp 3f",
        "2: push qword ptr [rcx + 8 * r8]",
        "3: sub r8, 1",
        "jae 2b",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        r"movq xmm\n, qword ptr [rdx + 8 * \n]",
        ".endr",
        "mov r11, rdi",
        "mov rdi, [rsi]",
        "mov rdx, [rsi + 16]",
        "mov rcx, [rsi + 24]",
        "mov r8, [rsi + 32]",
        "mov r9, [rsi + 40]",
        "mov rsi, [rsi + 8]",
        // A variadic function wants an upper bound on the floating-point registers in use.
        "mov eax, 8",
        "call r11",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    )
}

/// What a `va_list` points to.
#[derive(Clone)]
#[repr(C)]
pub struct VaList {
    integer_offset: u32,
    float_offset: u32,
    overflow: *const u64,
    saved_registers: *const u8,
}

impl VaList {
    /// The bits of the next argument: a `double` if `is_float`, else an integer or a pointer.
    ///
    /// # Safety
    /// There is such an argument.
    #[inline]
    pub unsafe fn next(&mut self, is_float: bool) -> u64 {
        let (offset, size, end) = match is_float {
            true => (&mut self.float_offset, 16, 8 * INTEGER_REGISTERS + 16 * FLOAT_REGISTERS),
            false => (&mut self.integer_offset, 8, 8 * INTEGER_REGISTERS),
        };
        let mut place = self.saved_registers.wrapping_add(*offset as usize).cast();
        if (*offset as usize) < end {
            *offset += size;
        } else {
            place = self.overflow;
            self.overflow = place.wrapping_add(1);
        }
        // SAFETY: the caller's promise.
        unsafe { *place }
    }
}

/// The address of a C function with `$fixed` integer parameters and then `...`, which stable Rust cannot declare.
/// It calls `$target` with those and a `va_list`.
macro_rules! variadic {
    ($fixed:literal, $target:path) => {{
        #[unsafe(naked)]
        unsafe extern "C" fn gather() {
            std::arch::naked_asm!(
                ".cfi_startproc",
                "sub rsp, 216",
                ".cfi_adjust_cfa_offset 216",
                "mov [rsp + 16], rdx",
                "mov [rsp + 24], rcx",
                "mov [rsp + 32], r8",
                "mov [rsp + 40], r9",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
                r"movaps [rsp + 48 + 16 * \n], xmm\n",
                ".endr",
                // The `VaList`, after the saved registers.
                "mov dword ptr [rsp + 176], 8 * {fixed}",
                "mov dword ptr [rsp + 180], 48",
                "lea rax, [rsp + 224]",
                "mov [rsp + 184], rax",
                "mov [rsp + 192], rsp",
                ".if {fixed} == 2", "lea rdx, [rsp + 176]", ".endif",
                ".if {fixed} == 3", "lea rcx, [rsp + 176]", ".endif",
                ".if {fixed} == 4", "lea r8, [rsp + 176]", ".endif",
                "call {target}",
                "add rsp, 216",
                ".cfi_adjust_cfa_offset -216",
                "ret",
                ".cfi_endproc",
                fixed = const $fixed,
                target = sym $target,
            )
        }
        gather as *const ()
    }};
}
pub(crate) use variadic;

pub const STUB_SIZE: usize = 16;

/// Machine code that takes two words from `distance` bytes after its start: one for `r10`, and where to jump.
pub fn stub(distance: u32) -> [u8; STUB_SIZE] {
    // `mov r10, [rip + a]`, `jmp [rip + b]` and padding. Each offset counts from the end of its instruction.
    let ([a0, a1, a2, a3], [b0, b1, b2, b3]) = ((distance - 7).to_le_bytes(), (distance + 8 - 13).to_le_bytes());
    [0x4C, 0x8B, 0x15, a0, a1, a2, a3, 0xFF, 0x25, b0, b1, b2, b3, 0xCC, 0xCC, 0xCC]
}

/// The arguments that C has passed to a function of any signature. The first two of each kind become its results.
#[repr(C)]
pub struct Received {
    pub integers: [u64; INTEGER_REGISTERS],
    pub floats: [u64; FLOAT_REGISTERS],
    pub stack: *const u64,
}

/// The address for a [`stub`] to jump to. It calls `$target` with the stub's first word and a [`Received`].
macro_rules! receiver {
    ($target:path) => {{
        #[unsafe(naked)]
        unsafe extern "C" fn gather_all() {
            std::arch::naked_asm!(
                ".cfi_startproc",
                "sub rsp, 120",
                ".cfi_adjust_cfa_offset 120",
                "mov [rsp], rdi",
                "mov [rsp + 8], rsi",
                "mov [rsp + 16], rdx",
                "mov [rsp + 24], rcx",
                "mov [rsp + 32], r8",
                "mov [rsp + 40], r9",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
                r"movq qword ptr [rsp + 48 + 8 * \n], xmm\n",
                ".endr",
                "lea rax, [rsp + 128]",
                "mov [rsp + 112], rax",
                "mov rdi, r10",
                "mov rsi, rsp",
                "call {target}",
                "mov rax, [rsp]",
                "mov rdx, [rsp + 8]",
                "movq xmm0, qword ptr [rsp + 48]",
                "movq xmm1, qword ptr [rsp + 56]",
                "add rsp, 120",
                ".cfi_adjust_cfa_offset -120",
                "ret",
                ".cfi_endproc",
                target = sym $target,
            )
        }
        gather_all as *const ()
    }};
}
pub(crate) use receiver;

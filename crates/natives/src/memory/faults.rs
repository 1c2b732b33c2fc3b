//! Using a mapped file past its end, as after it has been truncated.
//!
//! The kernel answers with `SIGBUS`. `Unsafe` has no check to fail, so the handler steps over the access, and the
//! thread throws an `InternalError` at its next poll. The mapping stays as it is, for the file may grow again.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

use libc::{siginfo_t, ucontext_t};
use thread::Thread;

const LONGEST_INSTRUCTION: usize = 15;

/// What the process did with the signal before, and still does with faults that are not Java's.
static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

pub fn install() {
    // SAFETY: the records are valid as zeroes, and the handler has the form that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGBUS, std::ptr::null(), &mut action);
        PREVIOUS.get_or_init(|| action);
        (action.sa_sigaction, action.sa_flags) = (on_fault as *const () as usize, libc::SA_SIGINFO | libc::SA_ONSTACK);
        libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut());
    }
}

unsafe extern "C" fn on_fault(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes both records. The processor has fetched the instruction, unless that is what failed.
    unsafe {
        let ip = &mut (*context.cast::<ucontext_t>()).uc_mcontext.gregs[libc::REG_RIP as usize];
        let (code, address) = (*ip as usize, (*info).si_addr() as usize);
        let is_data = address.wrapping_sub(code) >= LONGEST_INSTRUCTION && !heap::space::contains(address);
        // A thread that is in a C function, or in an embedder's code, is not running, outside critical regions.
        if let Some(thread) = Thread::current().filter(|thread| thread.mutator.is_running())
            && (*info).si_code == libc::BUS_ADRERR
            && is_data
        {
            *ip += length_of_access(|index| *(code as *const u8).add(index)) as i64;
            thread.note_fault();
        } else {
            pass_on(signal, info, context);
        }
    }
}

/// # Safety
/// The arguments are those of a handler.
unsafe fn pass_on(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let Some(previous) = PREVIOUS.get() else { return };
    // SAFETY: the flag says which form the previous handler has.
    unsafe {
        if let libc::SIG_DFL | libc::SIG_IGN = previous.sa_sigaction {
            libc::sigaction(signal, previous, std::ptr::null_mut());
            libc::raise(signal);
        } else if previous.sa_flags & libc::SA_SIGINFO != 0 {
            let handler: extern "C" fn(c_int, *mut siginfo_t, *mut c_void) = std::mem::transmute(previous.sa_sigaction);
            handler(signal, info, context);
        } else {
            std::mem::transmute::<usize, extern "C" fn(c_int)>(previous.sa_sigaction)(signal);
        }
    }
}

/// The length of an x86-64 instruction that reads or writes memory: prefixes, opcode, address and immediate.
fn length_of_access(byte: impl Fn(usize) -> u8) -> usize {
    let is_prefix =
        |&at: &usize| matches!(byte(at), 0x26 | 0x2E | 0x36 | 0x3E | 0x40..=0x4F | 0x64..=0x67 | 0xF0 | 0xF2 | 0xF3);
    let start = (0..).take_while(is_prefix).count();
    let wide_immediate = if (0..start).any(|at| byte(at) == 0x66) { 2 } else { 4 };
    // Which of the four tables of opcodes it is in, and how long the escape to that is. The last three are VEX and EVEX.
    let (table, escape) = match byte(start) {
        0xA4..=0xA7 | 0xAA..=0xAF => return start + 1, // `movs`, `stos` and their kin have no operands.
        0x0F if byte(start + 1) == 0x38 => (2, 2),
        0x0F if byte(start + 1) == 0x3A => (3, 2),
        0x0F => (1, 1),
        0xC5 => (1, 2),
        0xC4 => (byte(start + 1) & 3, 3),
        0x62 => (byte(start + 1) & 3, 4),
        _ => (0, 0),
    };
    let (opcode, form) = (byte(start + escape), byte(start + escape + 1));
    let has_index = form & 7 == 4;
    let base = if has_index { byte(start + escape + 2) } else { form } & 7;
    let displacement = match (form >> 6, base) {
        (0, 5) | (2, _) => 4,
        (1, _) => 1,
        _ => 0,
    };
    let immediate = match (table, opcode) {
        (0, 0xF6 | 0xF7) if form >> 3 & 7 != 0 => 0, // Of this group only `test` has one.
        (0, 0x69 | 0x81 | 0xC7 | 0xF7) => wide_immediate,
        (0, 0x6B | 0x80 | 0x83 | 0xC0 | 0xC1 | 0xC6 | 0xF6) => 1,
        (1, 0x70..=0x73 | 0xA4 | 0xAC | 0xBA | 0xC2 | 0xC4 | 0xC6) | (3, _) => 1,
        _ => 0,
    };
    start + escape + 2 + usize::from(has_index) + displacement + immediate
}

#[test]
fn measures_instructions() {
    let instructions: [&[u8]; 12] = [
        b"\x8B\x07",                         // mov eax, [rdi]
        b"\x42\x0F\xBE\x04\x01",             // movsx eax, byte [rcx + r8]
        b"\x48\x8B\x04\xC5\x00\x00\x00\x70", // mov rax, [8 * rax + 0x70000000]
        b"\x66\xC7\x47\x02\x01\x00",         // mov word [rdi + 2], 1
        b"\xF0\x48\x0F\xB1\x11",             // lock cmpxchg [rcx], rdx
        b"\xF6\x07\x01",                     // test byte [rdi], 1
        b"\xF7\x27",                         // mul dword [rdi]
        b"\xF3\xA4",                         // rep movsb
        b"\x66\x0F\x3A\x44\x06\x11",         // pclmulqdq xmm0, [rsi], 0x11
        b"\xC5\xFE\x6F\x86\x00\x10\x00\x00", // vmovdqu ymm0, [rsi + 0x1000]
        b"\xC4\xE2\x7D\x00\x06",             // vpshufb ymm0, ymm0, [rsi]
        b"\x62\xE1\xFE\x28\x6F\x4C\x16\xFF", // vmovdqu64 ymm17, [rsi + rdx - 32]
    ];
    for bytes in instructions {
        assert_eq!(length_of_access(|at| bytes[at]), bytes.len(), "{bytes:02X?}");
    }
}

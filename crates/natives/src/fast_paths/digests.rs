//! The block functions of the message digests, and CRC-32C. Padding and buffering stay with the library.

use bytemuck::Pod;
use heap::{Array, Object, Scalar};
use interpreter::Fast;
use method_area::{KnownField, known_fields};
use thread::Thread;

use super::regions::{or_decline, pinned, region, update};
use crate::memory::access::bytes_at;
use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "sun/security/provider/MD5" {
        "implCompress0" => |_: &Thread, this: Object, input: Array<u8>, start: i32| {
            compress(&MD5_STATE, this, input, start, md5::block_api::compress)
        },
    }
    "sun/security/provider/SHA" {
        "implCompress0" => |_: &Thread, this: Object, input: Array<u8>, start: i32| {
            compress(&SHA1_STATE, this, input, start, sha1::block_api::compress)
        },
    }
    "sun/security/provider/SHA2" {
        "implCompress0" => |_: &Thread, this: Object, input: Array<u8>, start: i32| {
            compress(&SHA256_STATE, this, input, start, sha2::block_api::compress256)
        },
    }
    "sun/security/provider/SHA5" {
        "implCompress0" => |_: &Thread, this: Object, input: Array<u8>, start: i32| {
            compress(&SHA512_STATE, this, input, start, sha2::block_api::compress512)
        },
    }
    "sun/security/provider/SHA3" {
        // The state is a `long[]`, or on some releases a `byte[]` with the same bits.
        "keccak()" => |_: &Thread, this: Object| or_decline(SHA3_STATE.get(this).and_then(|state| {
            Array::<u64>::cast(state).map_or_else(|| permute(Array::<u8>::cast(state)?), permute)
        })),
    }
    "java/util/zip/CRC32C" {
        "updateBytes" => |_: &Thread, crc: i32, input: Array<u8>, start: i32, end: i32| {
            pinned(|pin| Some(extend_crc(crc, region(pin, input, start, end.checked_sub(start)?)?)))
        },
        "updateDirectByteBuffer" => |_: &Thread, crc: i32, address: i64, start: i32, end: i32| {
            pinned(|pin| Some(extend_crc(crc, bytes_at(pin, None, address + i64::from(start), (end - start).try_into().ok()?))))
        },
    }
};

known_fields! {
    "sun/security/provider/MD5" { MD5_STATE: "state" Option<Object> }
    "sun/security/provider/SHA" { SHA1_STATE: "state" Option<Object> }
    "sun/security/provider/SHA2" { SHA256_STATE: "state" Option<Object> }
    "sun/security/provider/SHA5" { SHA512_STATE: "state" Option<Object> }
    "sun/security/provider/SHA3" { SHA3_STATE: "state" Option<Object> }
}

fn compress<Word: Scalar + Pod, const WORDS: usize, const BLOCK: usize>(
    state: &KnownField<Option<Object>>,
    digest: Object,
    input: Array<u8>,
    start: i32,
    function: fn(&mut [Word; WORDS], &[[u8; BLOCK]]),
) -> Fast<()> {
    pinned(|pin| {
        let (state, block) = (Array::<Word>::cast(state.get(digest)?)?, region(pin, input, start, BLOCK as i32)?);
        update(state, 0, WORDS as i32, |words| function(&mut words.as_chunks_mut().0[0], block.as_chunks().0))
    })
}

fn permute(state: Array<impl Scalar + Pod>) -> Option<()> {
    update(state, 0, 25, |lanes| keccak::Keccak::new().with_f1600(|permute| permute(&mut lanes.as_chunks_mut().0[0])))
}

/// The library keeps the complement of the checksum so far.
fn extend_crc(crc: i32, bytes: &[u8]) -> i32 {
    !crc32c::crc32c_append(!crc as u32, bytes) as i32
}

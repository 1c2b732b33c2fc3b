//! The inner loops of the ciphers that TLS uses: AES with its counter mode, GHASH and ChaCha20.

use aes::{Block, hazmat};
use chacha20::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
use ghash::universal_hash::UniversalHash;
use heap::{Array, NoCollection, Object};
use interpreter::Fast;
use method_area::{Class, known_fields};
use thread::Thread;

use super::regions::{or_decline, pinned, region, update};
use crate::registry::{Natives, natives};

type Bytes = Array<u8>;

pub static NATIVES: &[Natives] = natives! {
    "com/sun/crypto/provider/AESCrypt" {
        "implEncryptBlock" => |_: &Thread, this: Object, input: Bytes, from: i32, output: Bytes, to: i32| {
            or_decline(RoundKeys::of(this).and_then(|keys| map_block(input, from, output, to, |it| keys.encrypt(it))))
        },
        "implDecryptBlock" => |_: &Thread, this: Object, input: Bytes, from: i32, output: Bytes, to: i32| {
            or_decline(RoundKeys::of(this).and_then(|keys| map_block(input, from, output, to, |it| keys.decrypt(it))))
        },
    }
    "com/sun/crypto/provider/CounterMode" { "implCrypt" => count_and_crypt }
    "com/sun/crypto/provider/GHASH" { "processBlocks" => hash_blocks }
    "com/sun/crypto/provider/ChaCha20Cipher" {
        "chaCha20Block([IJ[B)V" => |_: &Thread, state: Array<u32>, counter: i64, output: Bytes| {
            or_decline(chacha_block(state, counter as u32, output))
        },
        "chaCha20Block([IJ[B)I" => |_: &Thread, state: Array<u32>, counter: i64, output: Bytes| {
            or_decline(chacha_block(state, counter as u32, output).map(|()| CHACHA_BLOCK))
        },
    }
};

known_fields! {
    "com/sun/crypto/provider/AESCrypt" { ROUND_KEYS: "K" Option<Object> }
    "com/sun/crypto/provider/FeedbackCipher" { EMBEDDED_CIPHER: "embeddedCipher" Option<Object> }
    "com/sun/crypto/provider/CounterMode" {
        COUNTER: "counter" Option<Object>,
        KEY_STREAM: "encryptedCounter" Option<Object>,
        KEY_STREAM_USED: "used" i32,
    }
}

const AES_BLOCK: i32 = 16;
const CHACHA_BLOCK: i32 = 64;

fn xor(bytes: &mut [u8], mask: &[u8]) {
    bytes.iter_mut().zip(mask).for_each(|(byte, mask)| *byte ^= mask);
}

fn read_block(array: Bytes, start: i32) -> Option<Block> {
    region::<u8>(&NoCollection::begin(), array, start, AES_BLOCK)?.try_into().ok()
}

fn map_block(input: Bytes, from: i32, output: Bytes, to: i32, map: impl Fn(Block) -> Block) -> Option<()> {
    let block = map(read_block(input, from)?);
    update(output, to, AES_BLOCK, |place| place.copy_from_slice(&block))
}

/// The key schedule that the library has expanded. To decrypt, it is that of the equivalent inverse cipher (FIPS 197,
/// 5.3.5), with the last round's key moved to the front.
struct RoundKeys {
    keys: [Block; 15],
    rounds: usize,
}

impl RoundKeys {
    fn of(cipher: Object) -> Option<Self> {
        let pin = NoCollection::begin();
        let is_aes = Class::of(cipher).name() == b"com/sun/crypto/provider/AESCrypt" && ROUND_KEYS.exists_in(cipher);
        let words = Array::<u32>::cast(is_aes.then(|| ROUND_KEYS.get(cipher))??)?.elements(&pin);
        let mut keys = [Block::default(); 15];
        let places = keys.iter_mut().flat_map(|key| key.as_chunks_mut().0);
        places.zip(words).for_each(|(place, word)| *place = word.to_be_bytes());
        matches!(words.len(), 44 | 52 | 60).then(|| Self { keys, rounds: words.len() / 4 - 1 })
    }

    fn encrypt(&self, block: Block) -> Block {
        let (all_but_last, last) = (&self.keys[..self.rounds], &self.keys[self.rounds]);
        Self::run(block, all_but_last, last, hazmat::cipher_round, hazmat::inv_mix_columns)
    }

    fn decrypt(&self, block: Block) -> Block {
        let (all_but_last, last) = (&self.keys[1..=self.rounds], &self.keys[0]);
        Self::run(block, all_but_last, last, hazmat::equiv_inv_cipher_round, hazmat::mix_columns)
    }

    #[inline(always)]
    fn run(
        mut block: Block,
        keys: &[Block],
        last: &Block,
        round: fn(&mut Block, &Block),
        unmix: fn(&mut Block),
    ) -> Block {
        xor(&mut block, &keys[0]);
        keys[1..].iter().for_each(|key| round(&mut block, key));
        // The last round does not mix columns.
        round(&mut block, &Block::default());
        unmix(&mut block);
        xor(&mut block, last);
        block
    }
}

fn count_and_crypt(_: &Thread, mode: Object, input: Bytes, from: i32, count: i32, output: Bytes, to: i32) -> Fast<i32> {
    pinned(|pin| {
        let keys = RoundKeys::of(EMBEDDED_CIPHER.get(mode)?)?;
        let (counter_array, stream_array) = (Array::cast(COUNTER.get(mode)?)?, Array::cast(KEY_STREAM.get(mode)?)?);
        let mut counter = u128::from_be_bytes(read_block(counter_array, 0)?.into());
        let (mut stream, mut used) = (read_block(stream_array, 0)?, usize::try_from(KEY_STREAM_USED.get(mode)).ok()?);
        region::<u8>(pin, input, from, count).and(region::<u8>(pin, output, to, count))?;
        if *input == *output && from < to && to < from + count {
            return None;
        }
        input.copy_to(from as usize, output, to as usize, count as usize);
        update(output, to, count, |mut rest: &mut [u8]| {
            while !rest.is_empty() {
                if used >= stream.len() {
                    (stream, counter, used) = (keys.encrypt(counter.to_be_bytes().into()), counter.wrapping_add(1), 0);
                }
                let part = rest.split_off_mut(..rest.len().min(stream.len() - used)).unwrap();
                xor(part, &stream[used..]);
                used += part.len();
            }
        });
        counter_array.write(0, &counter.to_be_bytes());
        stream_array.write(0, &stream);
        KEY_STREAM_USED.set(mode, used as i32);
        Some(count)
    })
}

fn hash_blocks(_: &Thread, input: Bytes, start: i32, blocks: i32, state: Array<u64>, key: Array<u64>) -> Fast<()> {
    pinned(|pin| {
        let read = |array| {
            let halves: &[u64] = region(pin, array, 0, 2)?;
            Some(ghash::Block::from((u128::from(halves[0]) << 64 | u128::from(halves[1])).to_be_bytes()))
        };
        let (first, rest) = region(pin, input, start, blocks.checked_mul(AES_BLOCK)?)?.split_at_checked(16)?;
        // A new hash starts from zero, so the state so far goes in with the first block.
        let (mut hash, mut resumed) = (ghash::GHash::new(&read(key)?), read(state)?);
        xor(&mut resumed, first);
        hash.update(&[resumed]);
        hash.update_padded(rest);
        let result = u128::from_be_bytes(hash.finalize().into());
        state.write(0, &[(result >> 64) as u64, result as u64]);
        Some(())
    })
}

/// The key stream for one block. The state's words are laid out as in RFC 8439, 2.3.
fn chacha_block(state: Array<u32>, counter: u32, output: Bytes) -> Option<()> {
    let pin = NoCollection::begin();
    let bytes: &[u8] = region(&pin, state, 0, CHACHA_BLOCK)?;
    let (mut cipher, mut block) = (chacha20::ChaCha20::new_from_slices(&bytes[16..48], &bytes[52..]).ok()?, [0; 64]);
    cipher.try_seek(u64::from(counter) * CHACHA_BLOCK as u64).ok()?;
    cipher.try_apply_keystream(&mut block).ok()?;
    update(output, 0, CHACHA_BLOCK, |place| place.copy_from_slice(&block))
}

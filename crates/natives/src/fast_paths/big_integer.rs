//! The inner loops of `BigInteger`.
//!
//! The library keeps a magnitude as 32-bit *words*, most significant first. Products are worked out on 64-bit *limbs*,
//! least significant first, which takes a quarter of the multiplications.

use heap::{Array, NoCollection, Object};
use interpreter::Fast;
use thread::{Thread, Throws};

use super::regions::{or_decline, region, transfer, update};
use crate::registry::{Natives, natives};

type Words = Array<u32>;

/// Bytecode adds shorter numbers in less time than it takes to convert them.
const FEWEST_WORDS: usize = 4;

pub static NATIVES: &[Natives] = natives! {
    "java/math/BigInteger" {
        "add([I[I)" => add,
        "subtract([I[I)" => subtract,
        "implMultiplyToLen" => multiply,
        "implSquareToLen" => |thread: &Thread, x: Words, length: i32, product: Words, _: i32| {
            multiply(thread, x, length, x, length, Some(product))
        },
        "implMulAdd" => multiply_add,
        "implMontgomeryMultiply" => montgomery_multiply,
        "implMontgomerySquare" => |thread: &Thread, x: Words, modulus: Words, length: i32, inverse: i64, product: Words| {
            montgomery_multiply(thread, x, x, modulus, length, inverse, product)
        },
    }
    "java/math/MutableBigInteger" { "mulsub" => multiply_subtract }
};

fn to_limbs(array: Words, length: i32) -> Option<Vec<u64>> {
    let limb = |words: &[u32]| words.iter().fold(0, |high, &low| high << 32 | u64::from(low));
    Some(region(&NoCollection::begin(), array, 0, length)?.rchunks(2).map(limb).collect())
}

/// Writes the low `length` words of a number to the start of `array`.
fn store(limbs: &[u64], array: Words, length: i32) -> Option<Words> {
    let words = limbs.iter().flat_map(|&limb| [limb as u32, (limb >> 32) as u32]);
    update(array, 0, length, |places: &mut [u32]| {
        places.iter_mut().rev().zip(words).for_each(|(place, it)| *place = it)
    })?;
    Some(array)
}

fn to_words(thread: &Thread, limbs: &[u64], length: i32) -> Throws<Words> {
    thread.new_array(length as usize).inspect(|&array| _ = store(limbs, array, length))
}

/// Combines `other` into `number` limb by limb, and returns the last carry or borrow.
fn ripple(number: &mut [u64], other: &[u64], step: impl Fn(u64, u64, bool) -> (u64, bool)) -> bool {
    let mut carry = false;
    for (limb, &operand) in number.iter_mut().zip(other.iter().chain(std::iter::repeat(&0))) {
        (*limb, carry) = step(*limb, operand, carry);
    }
    carry
}

fn add(thread: &Thread, x: Words, y: Words) -> Fast<Throws<Words>> {
    let length = x.len().max(y.len());
    if length < FEWEST_WORDS {
        return Fast::Declined;
    }
    or_decline(to_limbs(x, x.len() as i32).zip(to_limbs(y, y.len() as i32)).map(|(mut sum, y)| {
        sum.resize(length / 2 + 1, 0);
        ripple(&mut sum, &y, u64::carrying_add);
        let has_grown = sum[length / 2] >> (length % 2 * 32) != 0;
        to_words(thread, &sum, length as i32 + i32::from(has_grown))
    }))
}

fn subtract(thread: &Thread, big: Words, little: Words) -> Fast<Throws<Words>> {
    if big.len() < FEWEST_WORDS {
        return Fast::Declined;
    }
    let length = big.len() as i32;
    or_decline(to_limbs(big, length).zip(to_limbs(little, little.len() as i32)).map(|(mut difference, little)| {
        ripple(&mut difference, &little, u64::borrowing_sub);
        to_words(thread, &difference, length)
    }))
}

/// Adds `x * factor` to the low limbs of `sum`, and returns the limb that is carried out.
fn add_multiple(sum: &mut [u64], x: &[u64], factor: u64) -> u64 {
    let mut carry = 0;
    for (limb, &operand) in sum.iter_mut().zip(x) {
        (*limb, carry) = operand.carrying_mul_add(factor, *limb, carry);
    }
    carry
}

fn product_of(x: &[u64], y: &[u64]) -> Vec<u64> {
    let mut product = vec![0; x.len() + y.len()];
    for (index, &factor) in y.iter().enumerate() {
        product[index + x.len()] = add_multiple(&mut product[index..], x, factor);
    }
    product
}

fn multiply(
    thread: &Thread,
    x: Words,
    x_length: i32,
    y: Words,
    y_length: i32,
    spare: Option<Words>,
) -> Fast<Throws<Words>> {
    or_decline(to_limbs(x, x_length).zip(to_limbs(y, y_length)).map(|(x, y)| {
        let (product, length) = (product_of(&x, &y), x_length + y_length);
        spare.and_then(|array| store(&product, array, length)).map_or_else(|| to_words(thread, &product, length), Ok)
    }))
}

/// `x * y / 2^(32 * length)` modulo `modulus`, where `inverse * modulus` is -1 modulo 2^64. The length is even.
fn montgomery_multiply(
    _: &Thread,
    x: Words,
    y: Words,
    modulus: Words,
    length: i32,
    inverse: i64,
    product: Words,
) -> Fast<Words> {
    let compute = || {
        let modulus = to_limbs(modulus, length).filter(|_| length % 2 == 0)?;
        let (mut number, mut overflow) = (product_of(&to_limbs(x, length)?, &to_limbs(y, length)?), false);
        // Each round adds the multiple of the modulus that clears one more low limb.
        for index in 0..modulus.len() {
            let factor = number[index].wrapping_mul(inverse as u64);
            let carry = add_multiple(&mut number[index..], &modulus, factor);
            let top = &mut number[index + modulus.len()];
            (*top, overflow) = top.carrying_add(carry, overflow);
        }
        let result = &mut number[modulus.len()..];
        if overflow || result.iter().rev().ge(modulus.iter().rev()) {
            ripple(result, &modulus, u64::borrowing_sub);
        }
        store(result, product, length)
    };
    or_decline(compute())
}

/// Adds `x * factor` to the words of `sum` that end `skipped` words before its end, and returns the carry.
fn multiply_add(_: &Thread, sum: Words, x: Words, skipped: i32, length: i32, factor: i32) -> Fast<i32> {
    let start = (sum.len() as i32).saturating_sub(skipped).saturating_sub(length);
    or_decline(transfer((x, 0), (sum, start), length, |x: &[u32], sum: &mut [u32]| {
        let mut carry = 0;
        for (word, &operand) in sum.iter_mut().zip(x).rev() {
            (*word, carry) = operand.carrying_mul_add(factor as u32, *word, carry);
        }
        carry as i32
    }))
}

/// A step of long division: subtracts `x * factor` from the words of `rest` after `index`, and returns the borrow.
fn multiply_subtract(_: &Thread, _: Object, rest: Words, x: Words, factor: i32, length: i32, index: i32) -> Fast<i32> {
    or_decline(transfer((x, 0), (rest, index.wrapping_add(1)), length, |x: &[u32], rest: &mut [u32]| {
        let mut borrow = 0;
        for (word, &operand) in rest.iter_mut().zip(x).rev() {
            let (low, high) = operand.carrying_mul(factor as u32, borrow);
            borrow = high + u32::from(*word < low);
            *word = word.wrapping_sub(low);
        }
        borrow as i32
    }))
}

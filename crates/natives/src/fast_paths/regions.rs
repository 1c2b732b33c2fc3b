//! Parts of arrays as slices, by Java's signed indices. `None` means out of bounds, which makes a fast path decline.
//!
//! A slice's element type `U` need not be the array's: UTF-16 text lies in a `byte[]`. Indices count `U`s.

use bytemuck::Pod;
use heap::{Array, NoCollection, Scalar};
use interpreter::Fast;

/// Runs a fast path that does not allocate.
#[inline(always)]
pub fn pinned<R>(compute: impl FnOnce(&NoCollection) -> Option<R>) -> Fast<R> {
    or_decline(compute(&NoCollection::begin()))
}

#[inline(always)]
pub fn or_decline<R>(result: Option<R>) -> Fast<R> {
    result.map_or(Fast::Declined, Fast::Done)
}

#[inline(always)]
fn range(start: i32, count: i32) -> Option<std::ops::Range<usize>> {
    (start | count >= 0).then(|| start as usize..start as usize + count as usize)
}

#[inline(always)]
pub fn part<U>(units: &[U], start: i32, count: i32) -> Option<&[U]> {
    units.get(range(start, count)?)
}

#[inline(always)]
pub fn region<U: Pod>(pin: &NoCollection, array: Array<impl Scalar + Pod>, start: i32, count: i32) -> Option<&[U]> {
    part(bytemuck::try_cast_slice(array.elements(pin)).ok()?, start, count)
}

/// Lets `change` write a region. It must not hold another slice of the same array.
#[inline(always)]
pub fn update<U: Pod, R>(
    array: Array<impl Scalar + Pod>,
    start: i32,
    count: i32,
    change: impl FnOnce(&mut [U]) -> R,
) -> Option<R> {
    let mut pin = NoCollection::begin();
    bytemuck::try_cast_slice_mut(array.elements_mut(&mut pin)).ok()?.get_mut(range(start, count)?).map(change)
}

/// Lets `convert` write a region of one array from as long a region of another.
#[inline(always)]
pub fn transfer<S: Pod, T: Pod, R>(
    (source, from): (Array<impl Scalar + Pod>, i32),
    (target, to): (Array<impl Scalar + Pod>, i32),
    count: i32,
    convert: impl FnOnce(&[S], &mut [T]) -> R,
) -> Option<R> {
    let pin = NoCollection::begin();
    let units = region(&pin, source, from, count).filter(|_| *source != *target)?;
    update(target, to, count, |place| convert(units, place))
}

//! Handlers that run two instructions for one dispatch.
//!
//! Both instructions stay in the code as they are, so a jump may still land on the second, and a detour still knows
//! where it is. Only the first one's handler changes. The pairs are those that large programs run most.

use std::ops::{Add, BitAnd, BitXor, Mul, Sub};

use heap::{Ref, Stored};

use super::{
    Body, FIRST, FromAccumulator, FromImmediate, FromRegister, SECOND, Source, THIRD, arithmetic, arrays, branches,
    calls, fields, objects, step_handler, then, with_result, without_result,
};
use crate::machine::{Handler, Machine, handler};
use crate::number::Number;

const REGISTER: FromRegister<FIRST> = FromRegister;
const SECOND_REGISTER: FromRegister<SECOND> = FromRegister;

/// Evaluates `$forms` for each source, which a closure could not take because their types differ.
macro_rules! each {
    ($source:ident in [$head:expr $(, $rest:expr)*] => $forms:expr) => {{
        let forms = { let $source = $head; $forms };
        $(let forms = forms.or({ let $source = $rest; $forms });)*
        forms
    }};
}

/// The handler for an instruction that `first` runs, if `second` runs the next.
pub fn fuse(first: Handler, second: Handler) -> Option<Handler> {
    let pair = [first, second];
    let checks = guards().or(casts());
    let reads = fields().or(lengths()).or(elements()).or(additions());
    let ends = each!(value in [REGISTER, FromAccumulator] => one(calls::returning(value))).or(one(branches::jumping()));
    let copies = each!(from in [REGISTER, FromAccumulator] => one(then::<0>(arithmetic::copying(from))));
    let moves = copies.or(one(then::<2>(arithmetic::setting())));
    let any_branch = branches(REGISTER).or(branches(FromAccumulator));
    let loop_ends = one(branches::jumping_back()).or(counted_loop_ends());
    None.or_else(|| find(pair, fields(), reads.or(checks).or(any_branch).or(moves).or(ends)))
        .or_else(|| find(pair, checks, fields().or(byte_fields()).or(checks).or(moves).or(branches(REGISTER))))
        .or_else(|| find(pair, byte_fields().or(lengths()).or(elements()), branches(FromAccumulator)))
        .or_else(|| find(pair, elements(), elements().or(additions()).or(checks).or(fields())))
        .or_else(|| find(pair, additions(), elements().or(stores()).or(loop_ends).or(branches(FromAccumulator))))
        .or_else(|| find(pair, moves, moves.or(ends).or(fields()).or(branches(REGISTER))))
        .or_else(|| find(pair, any_branch, results::<1, _>(fields::reading::<i32>(REGISTER)).or(moves)))
        .or_else(|| find(pair, stores(), stores().or(fields()).or(one(calls::returning_nothing()))))
        .or_else(|| fuse_arithmetic(pair))
}

/// A step of a calculation, and the next one, which takes its result.
fn fuse_arithmetic(pair: [Handler; 2]) -> Option<Handler> {
    use arithmetic::{ints, longs};
    let int_terms = each!(it in [i32::wrapping_add, i32::wrapping_mul, <i32 as BitAnd>::bitand] => terms(it))
        .or(each!(it in [ints::shl, ints::shr, ints::ushr] => shifts(it)));
    let int_uses = each!(it in [i32::wrapping_add, <i32 as BitAnd>::bitand, <i32 as BitXor>::bitxor] => uses(it));
    let indexing = indexed::<i8>().or(indexed::<u16>()).or(indexed::<i32>()).or(indexed::<i64>()).or(indexed::<f64>());
    let int_elements = loads::<i8>().or(loads::<u16>()).or(loads::<i32>());
    let long_terms =
        terms(i64::wrapping_mul).or(each!(it in [longs::shl, longs::ushr] => shifts(it))).or(loads::<i64>());
    let long_uses = each!(it in [i64::wrapping_add, <i64 as BitAnd>::bitand, <i64 as BitXor>::bitxor] => uses(it));
    let double_field = one(without_result::<1, _>(fields::reading::<f64>(REGISTER)));
    let double_terms = terms(<f64 as Mul>::mul).or(loads::<f64>()).or(double_field);
    let double_uses = each!(it in [<f64 as Add>::add, <f64 as Sub>::sub, <f64 as Mul>::mul] => uses(it));
    None.or_else(|| find(pair, int_terms, int_uses.or(indexing)))
        .or_else(|| find(pair, int_elements, int_uses.or(uses(i32::wrapping_mul))))
        .or_else(|| find(pair, loads::<i8>().or(loads::<u16>()), branches(FromAccumulator)))
        .or_else(|| find(pair, long_terms, long_uses))
        .or_else(|| find(pair, double_terms, double_uses))
}

fn terms<T: Number>(function: impl Fn(T, T) -> T + Copy) -> impl Forms {
    each!(a in [REGISTER, FromAccumulator] => each!(b in [SECOND_REGISTER, FromImmediate::<SECOND>] => {
        one(without_result::<1, _>(arithmetic::combining(a, b, function)))
    }))
}

fn shifts<T: Number>(function: impl Fn(T, i32) -> T + Copy) -> impl Forms {
    each!(a in [REGISTER, FromAccumulator] => {
        one(without_result::<1, _>(arithmetic::combining(a, FromImmediate::<SECOND>, function)))
    })
}

fn uses<T: Number>(function: impl Fn(T, T) -> T + Copy) -> impl Forms {
    each!(b in [SECOND_REGISTER, FromImmediate::<SECOND>] => {
        results::<1, _>(arithmetic::combining(FromAccumulator, b, function))
    })
}

fn loads<T: Stored + Number>() -> impl Forms {
    let load = one(without_result::<1, _>(arrays::reading::<T>(FromAccumulator, SECOND_REGISTER)));
    load.or(each!(index in [SECOND_REGISTER, FromAccumulator] => {
        one(without_result::<1, _>(arrays::reading::<T>(REGISTER, index)))
    }))
}

fn indexed<T: Stored + Number>() -> impl Forms {
    results::<1, _>(arrays::reading::<T>(REGISTER, FromAccumulator))
}

/// Of `int`s, `float`s and references, which are read alike.
fn fields() -> impl Forms {
    each!(object in [REGISTER, FromAccumulator] => results::<1, _>(fields::reading::<i32>(object)))
}

fn byte_fields() -> impl Forms {
    each!(object in [REGISTER, FromAccumulator] => results::<1, _>(fields::reading::<i8>(object)))
}

fn stores() -> impl Forms {
    each!(value in [FromRegister::<THIRD>, FromAccumulator] => {
        let number = one(then::<1>(fields::writing::<i32, false>(REGISTER, value)));
        number.or(one(then::<1>(fields::writing::<Ref, false>(REGISTER, value))))
    })
}

fn lengths() -> impl Forms {
    each!(array in [REGISTER, FromAccumulator] => results::<0, _>(arrays::measuring(array)))
}

fn elements() -> impl Forms {
    each!(array in [REGISTER, FromAccumulator] => results::<1, _>(arrays::reading::<i32>(array, SECOND_REGISTER)))
        .or(indexed::<i32>())
}

fn additions() -> impl Forms {
    each!(a in [REGISTER, FromAccumulator] => each!(b in [SECOND_REGISTER, FromImmediate::<SECOND>] => {
        results::<1, _>(arithmetic::combining(a, b, i32::wrapping_add))
    }))
}

fn guards() -> impl Forms {
    each!(object in [REGISTER, FromAccumulator] => one(branches::guarding(object)))
}

fn casts() -> impl Forms {
    each!(object in [REGISTER, FromAccumulator] => {
        one(then::<1>(objects::requiring(object, objects::is_in_display, objects::refuse_cast)))
    })
}

fn branches(a: impl Source) -> impl Forms {
    use branches::holds::*;
    each!(b in [SECOND_REGISTER, FromImmediate::<SECOND>] => {
        each!(holds in [eq::<i32>, ne::<i32>, lt::<i32>, ge::<i32>, gt::<i32>, le::<i32>] => {
            one(branches::branching::<i32, false>(a, b, holds))
        })
    })
}

fn counted_loop_ends() -> impl Forms {
    each!(limit in [SECOND_REGISTER, FromImmediate::<SECOND>] => one(branches::counting(limit, branches::holds::lt)))
}

/// Both forms of an instruction of `WORDS` words that has a result.
fn results<const WORDS: usize, T: Number>(compute: impl Body<T>) -> impl Forms {
    one(with_result::<WORDS, _>(compute)).or(one(without_result::<WORDS, _>(compute)))
}

/// A list of steps, each of its own type, that can be searched for the one that a handler runs.
trait Forms: Copy {
    fn find(self, handler: Handler, found: impl Found) -> Option<Handler>;

    fn or(self, other: impl Forms) -> impl Forms {
        (self, other)
    }
}

trait Found: Copy {
    fn with(self, step: impl Body<Machine>) -> Option<Handler>;
}

#[derive(Clone, Copy)]
struct One<S>(S);

fn one(step: impl Body<Machine>) -> impl Forms {
    One(step)
}

impl<S: Body<Machine>> Forms for One<S> {
    #[inline]
    fn find(self, handler: Handler, found: impl Found) -> Option<Handler> {
        // Handlers with the same address do the same, and a missed match only loses the fusion.
        std::ptr::fn_addr_eq(handler, step_handler(self.0)).then(|| found.with(self.0))?
    }
}

impl<A: Forms, B: Forms> Forms for (A, B) {
    #[inline]
    fn find(self, handler: Handler, found: impl Found) -> Option<Handler> {
        self.0.find(handler, found).or_else(|| self.1.find(handler, found))
    }
}

fn find([first, second]: [Handler; 2], firsts: impl Forms, seconds: impl Forms) -> Option<Handler> {
    #[derive(Clone, Copy)]
    struct FindSecond<F>(F, Handler);
    impl<F: Forms> Found for FindSecond<F> {
        fn with(self, first: impl Body<Machine>) -> Option<Handler> {
            self.0.find(self.1, After(first))
        }
    }

    #[derive(Clone, Copy)]
    struct After<S>(S);
    impl<S: Body<Machine>> Found for After<S> {
        fn with(self, second: impl Body<Machine>) -> Option<Handler> {
            let first = self.0;
            Some(handler(
                #[inline(always)]
                move |m| match first(m) {
                    Ok(next) => super::run_step(next, second),
                    Err(detour) => detour.take(m),
                },
            ))
        }
    }

    firsts.find(first, FindSecond(seconds, second))
}

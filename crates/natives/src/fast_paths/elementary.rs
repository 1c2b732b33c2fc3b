//! The functions of `Math` that may be off by one unit in the last place.
//!
//! HotSpot does not run their bytecode, which calls `StrictMath`, but code of its own that is nearly always correctly
//! rounded. So is the C library's, which makes it the closer match. As a program could tell the two apart, these stay
//! when the other fast paths are turned off.

use interpreter::Fast;
use thread::Thread;

use super::regions::or_decline;
use crate::registry::{Natives, natives};

pub static NATIVES: &[Natives] = natives! {
    "java/lang/Math" {
        "sin" => |_: &Thread, x: f64| x.sin(),
        "cos" => |_: &Thread, x: f64| x.cos(),
        "tan" => |_: &Thread, x: f64| x.tan(),
        "exp" => |_: &Thread, x: f64| x.exp(),
        "log" => |_: &Thread, x: f64| x.ln(),
        "pow" => power,
    }
};

/// Java and C disagree about powers of 1 and -1 whose exponent is not finite.
fn power(_: &Thread, base: f64, exponent: f64) -> Fast<f64> {
    or_decline(exponent.is_finite().then(|| if exponent == 2.0 { base * base } else { base.powf(exponent) }))
}

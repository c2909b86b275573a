//! Compares JSON numbers in their text form.

use std::cmp::Ordering;

/// Orders two numbers by value. Integers of up to 128 bits are compared exactly.
pub fn compare_numbers(left: &str, right: &str) -> Ordering {
    if let (Ok(left), Ok(right)) = (left.parse::<i128>(), right.parse::<i128>()) {
        return left.cmp(&right);
    }
    // Adding zero turns `-0.0` into `0.0`, which `total_cmp` would distinguish.
    let parse_float = |text: &str| text.parse::<f64>().unwrap_or(0.0) + 0.0;
    parse_float(left).total_cmp(&parse_float(right))
}

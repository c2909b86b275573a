//! Units, medians and Markdown tables.

use std::time::Duration;

pub(crate) fn to_milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

#[expect(clippy::cast_precision_loss, reason = "sizes are far below 2^52 bytes")]
pub(crate) fn to_megabytes(byte_count: usize) -> f64 {
    byte_count as f64 / 1e6
}

pub(crate) fn compute_median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Runs the subjects alternately, so that a change in machine load affects all of them.
///
/// Each subject returns `M` metrics. The result has the median of each metric of each subject.
pub(crate) fn measure_interleaved<const S: usize, const M: usize>(
    round_count: usize,
    subjects: [&dyn Fn() -> [f64; M]; S],
) -> [[f64; M]; S] {
    let rounds: Vec<[[f64; M]; S]> = (0..round_count)
        .map(|_| subjects.map(|measure| measure()))
        .collect();
    std::array::from_fn(|subject_index| {
        std::array::from_fn(|metric_index| {
            compute_median(
                rounds
                    .iter()
                    .map(|round| round[subject_index][metric_index]),
            )
        })
    })
}

/// Formats `value` with about three significant digits.
pub(crate) fn format_measurement(value: f64) -> String {
    let precision = match value {
        ..1.0 => 2,
        ..100.0 => 1,
        _ => 0,
    };
    format!("{value:.precision$}")
}

pub(crate) fn print_table(header: &[&str], rows: &[Vec<String>]) {
    println!("\n| {} |", header.join(" | "));
    println!("|{}", "---|".repeat(header.len()));
    for row in rows {
        println!("| {} |", row.join(" | "));
    }
}

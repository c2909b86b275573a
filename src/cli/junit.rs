//! The outcomes of flows, and their `JUnit` XML report.

use std::{
    io::{self, Write},
    time::Duration,
};

use crate::model::text;

#[derive(Debug, PartialEq)]
pub(super) enum TestOutcome {
    Passed,
    /// Has one message for each unmet expectation.
    Failed(Vec<String>),
    Skipped,
}

/// One step of a flow.
pub(super) struct TestCase {
    pub(super) name: String,
    pub(super) duration: Duration,
    pub(super) outcome: TestOutcome,
}

/// One flow.
pub(super) struct TestSuite {
    pub(super) name: String,
    pub(super) cases: Vec<TestCase>,
}

#[derive(Default)]
#[expect(
    clippy::struct_field_names,
    reason = "a count ends in `_count` throughout the crate"
)]
pub(super) struct TestCounts {
    pub(super) passed_count: usize,
    pub(super) failed_count: usize,
    pub(super) skipped_count: usize,
}

impl TestCounts {
    pub(super) fn from_cases<'a>(cases: impl IntoIterator<Item = &'a TestCase>) -> Self {
        let mut counts = Self::default();
        for case in cases {
            match case.outcome {
                TestOutcome::Passed => counts.passed_count += 1,
                TestOutcome::Failed(_) => counts.failed_count += 1,
                TestOutcome::Skipped => counts.skipped_count += 1,
            }
        }
        counts
    }
}

pub(super) fn write_report(suites: &[TestSuite], output: &mut impl Write) -> io::Result<()> {
    writeln!(output, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(output, "<testsuites>")?;
    for suite in suites {
        write_suite(suite, output)?;
    }
    writeln!(output, "</testsuites>")
}

fn write_suite(suite: &TestSuite, output: &mut impl Write) -> io::Result<()> {
    let suite_name = escape_xml(&suite.name);
    let case_count = suite.cases.len();
    let TestCounts {
        failed_count,
        skipped_count,
        ..
    } = TestCounts::from_cases(&suite.cases);
    writeln!(
        output,
        r#"  <testsuite name="{suite_name}" tests="{case_count}" failures="{failed_count}" skipped="{skipped_count}">"#
    )?;
    for case in &suite.cases {
        let name = escape_xml(&case.name);
        let seconds = case.duration.as_secs_f64();
        let content = match &case.outcome {
            TestOutcome::Passed => String::new(),
            TestOutcome::Failed(failures) => format!(
                r#"<failure message="{}"/>"#,
                escape_xml(&failures.join("; "))
            ),
            TestOutcome::Skipped => "<skipped/>".into(),
        };
        writeln!(
            output,
            r#"    <testcase classname="{suite_name}" name="{name}" time="{seconds:.3}">{content}</testcase>"#
        )?;
    }
    writeln!(output, "  </testsuite>")
}

/// Escapes an attribute value. XML cannot represent control characters, so they are sanitized.
fn escape_xml(value: &str) -> String {
    text::sanitize_line(value)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

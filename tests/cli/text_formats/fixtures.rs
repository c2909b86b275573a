//! Runs the cases in `cases/*.toml`.

use std::{fs, path::Path};

use mcpdesk::{
    result::{CallResult, ParseOptions, TextFormat},
    table::{OutputFormat, TableSelection, write_rows},
};
use serde::Deserialize;

use super::{build_blocks_result, parse_pages};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseFile {
    case: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    #[serde(default)]
    tool: String,
    /// The format that is forced.
    parse: Option<TextFormat>,
    /// The text of the first page, or its `blocks`.
    text: Option<String>,
    #[serde(default)]
    blocks: Vec<String>,
    /// The structured content of the first page, as JSON.
    structured: Option<String>,
    /// The text of each later page.
    #[serde(default)]
    next_pages: Vec<String>,
    /// The expected format. It is absent for plain JSON, and where there is no table.
    format: Option<TextFormat>,
    /// The expected primary table. It is absent if the result is not a table.
    csv: Option<String>,
    /// The expected text outside the rows of all pages.
    surrounding: Option<String>,
    /// The expected names of the tables that are only offered.
    offered: Option<Vec<String>>,
    #[serde(default)]
    notice_count: usize,
}

#[derive(Debug, PartialEq)]
struct Outcome {
    format: Option<TextFormat>,
    csv: Option<String>,
    surrounding: Option<String>,
    offered: Option<Vec<String>>,
    notice_count: usize,
}

impl Case {
    fn parse_result(&self) -> CallResult {
        let texts: Vec<&String> = self.text.iter().chain(&self.blocks).collect();
        let mut pages = vec![build_blocks_result(&texts)];
        if let Some(structured) = &self.structured {
            pages[0]["structuredContent"] = structured.parse().unwrap();
        }
        pages.extend(
            self.next_pages
                .iter()
                .map(|text| build_blocks_result(&[text])),
        );
        parse_pages(
            &pages,
            ParseOptions {
                format: self.parse,
                tool_name: &self.tool,
                ..ParseOptions::default()
            },
        )
    }

    fn get_expected_outcome(&self) -> Outcome {
        Outcome {
            format: self.format,
            csv: self.csv.as_ref().map(|csv| csv.trim_end().to_owned()),
            surrounding: self.csv.as_ref().map(|_| {
                self.surrounding
                    .as_deref()
                    .unwrap_or_default()
                    .trim_end()
                    .to_owned()
            }),
            offered: self.offered.clone(),
            notice_count: self.notice_count,
        }
    }

    fn get_actual_outcome(&self) -> Outcome {
        let result = self.parse_result();
        let table = result.get_primary_table();
        let csv = table.map(|table| {
            let mut output = Vec::new();
            write_rows(
                table,
                &TableSelection::default(),
                OutputFormat::Csv,
                &mut output,
            )
            .unwrap();
            String::from_utf8(output).unwrap().trim_end().to_owned()
        });
        let texts = result
            .pages
            .iter()
            .map(|page| page.surrounding_text.as_str());
        let surrounding = texts
            .filter(|text| !text.is_empty())
            .collect::<Vec<_>>()
            .join("\n");
        let offered_tables = result.tables.iter().skip(usize::from(table.is_some()));
        Outcome {
            format: result.get_format(),
            csv,
            surrounding: table.map(|_| surrounding),
            offered: self
                .offered
                .as_ref()
                .map(|_| offered_tables.map(|table| table.name.clone()).collect()),
            notice_count: result.get_notices().len(),
        }
    }
}

#[test]
fn every_case_gives_its_expected_table() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/text_formats/cases");
    let mut failures = Vec::new();
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        let file: CaseFile = toml::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
        for case in file.case {
            let expected = case.get_expected_outcome();
            let actual = case.get_actual_outcome();
            if actual != expected {
                let file_name = path.file_name().unwrap().display();
                failures.push(format!(
                    "{file_name}: {}\n  expected {expected:?}\n  actual   {actual:?}",
                    case.name
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

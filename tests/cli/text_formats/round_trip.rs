//! Property tests: rows that are rendered in a format are detected as those rows.

use mcpdesk::{
    result::{ParseOptions, TextFormat},
    table::Table,
};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::{build_blocks_result, parse_pages};

pub(super) const COLUMNS: [&str; 3] = ["id", "name", "note"];
/// The formats that [`render_rows`] can produce.
pub(super) const FORMATS: [TextFormat; 13] = [
    TextFormat::Json,
    TextFormat::JsonLines,
    TextFormat::Python,
    TextFormat::Yaml,
    TextFormat::Xml,
    TextFormat::Toon,
    TextFormat::Csv,
    TextFormat::Tsv,
    TextFormat::Markdown,
    TextFormat::Box,
    TextFormat::Columns,
    TextFormat::Records,
    TextFormat::Lines,
];

pub(super) type Row = [String; 3];

fn render_lines(header: &str, rows: &[Row], render_row: impl Fn(&Row) -> String) -> String {
    let lines: Vec<String> = rows.iter().map(render_row).collect();
    format!("{header}{}\n", lines.join("\n"))
}

fn render_padded_lines(rows: &[Row], [left, middle, right]: [&str; 3]) -> Vec<String> {
    let header = COLUMNS.map(String::from);
    let all_rows = || [&header].into_iter().chain(rows);
    let widths = [0, 1, 2].map(|index| {
        all_rows()
            .map(|row| row[index].chars().count())
            .max()
            .unwrap()
    });
    let render_row = |row: &Row| {
        let cells = [0, 1, 2].map(|index| format!("{:width$}", row[index], width = widths[index]));
        format!("{left}{}{right}", cells.join(middle))
    };
    all_rows().map(render_row).collect()
}

pub(super) fn render_rows(format: TextFormat, rows: &[Row]) -> String {
    let to_object = |[id, name, note]: &Row| json!({"id": id, "name": name, "note": note});
    let quote = |text: &String| json!(text).to_string();
    match format {
        TextFormat::Text => unreachable!("plain text has no rows"),
        TextFormat::Json => format!("Rows:\n{}\n", rows.iter().map(to_object).collect::<Value>()),
        TextFormat::JsonLines => render_lines("", rows, |row| to_object(row).to_string()),
        TextFormat::Python => {
            let items = render_lines("", rows, |row| {
                let [id, name, note] = row.each_ref().map(|cell| cell.replace('\'', "\\'"));
                format!("{{'id': '{id}', 'name': '{name}', 'note': '{note}'}},")
            });
            format!("[{items}]\n")
        }
        TextFormat::Yaml => render_lines("", rows, |[id, name, note]| {
            format!("- id: {id}\n  name: {name}\n  note: {}", quote(note))
        }),
        TextFormat::Xml => {
            let elements = render_lines("", rows, |[id, name, note]| {
                format!(
                    "<row id=\"{id}\"><name>{name}</name><note>{}</note></row>",
                    note.replace('&', "&amp;")
                )
            });
            format!("<rows>\n{elements}</rows>\n")
        }
        TextFormat::Toon => render_lines(
            &format!("rows[{}]{{id,name,note}}:\n", rows.len()),
            rows,
            |[id, name, note]| format!("  {id},{name},{}", quote(note)),
        ),
        TextFormat::Csv => render_lines("id,name,note\n", rows, |[id, name, note]| {
            format!("{id},{name},\"{note}\"")
        }),
        TextFormat::Tsv => render_lines("id\tname\tnote\n", rows, |row| row.join("\t")),
        TextFormat::Markdown => {
            render_lines("| id | name | note |\n|---|---|---|\n", rows, |row| {
                format!("| {} |", row.join(" | "))
            })
        }
        TextFormat::Box => {
            let mut lines = render_padded_lines(rows, ["| ", " | ", " |"]);
            let border: String = lines[0]
                .chars()
                .map(|character| if character == '|' { '+' } else { '-' })
                .collect();
            lines.insert(1, border.clone());
            format!("{border}\n{}\n{border}\n", lines.join("\n"))
        }
        TextFormat::Columns => render_padded_lines(rows, ["", "   ", ""]).join("\n") + "\n",
        TextFormat::Records => render_lines("", rows, |[id, name, note]| {
            format!("**id**: {id}\n**name**: {name}\n**note**: {note}\n")
        }),
        TextFormat::Lines => render_lines("", rows, |[id, name, note]| {
            format!("id={id} name=\"{name}\" note=\"{note}\"")
        }),
    }
}

fn read_rows(table: &Table) -> Vec<Row> {
    let read_cell = |row_index, column_index| {
        table
            .get_cell(row_index, column_index)
            .map_or_default(|cell| cell.to_text().into_owned())
    };
    (0..table.len())
        .map(|row_index| [0, 1, 2].map(|column_index| read_cell(row_index, column_index)))
        .collect()
}

fn generate_rows() -> impl Strategy<Value = Vec<Row>> {
    let row = (
        "x[0-9]{1,6}",
        "[A-Z][a-zé]{4,8}( [A-Z][a-z]{1,8})?",
        "[b-d][a-zß]{4,9}((, | & | |'|/)[a-z0-9]{1,7}){0,4}",
    );
    prop::collection::vec(row.prop_map(Row::from), 2..12)
}

#[derive(Debug, Clone, Copy)]
enum Wrapper {
    None,
    CarriageReturns,
    Prose,
    CodeFence,
    Tags,
    JsonString,
    JsonStringInProse,
}

const WRAPPERS: [Wrapper; 7] = [
    Wrapper::None,
    Wrapper::CarriageReturns,
    Wrapper::Prose,
    Wrapper::CodeFence,
    Wrapper::Tags,
    Wrapper::JsonString,
    Wrapper::JsonStringInProse,
];

fn wrap_text(wrapper: Wrapper, text: &str) -> String {
    match wrapper {
        Wrapper::None => text.to_owned(),
        Wrapper::CarriageReturns => text.replace('\n', "\r\n"),
        Wrapper::Prose => format!("The query succeeded.\n\n{text}\nShowing page 1 of 1."),
        Wrapper::CodeFence => format!("Here they are:\n```\n{text}```"),
        Wrapper::Tags => format!("This is data.\n<data-7>\n{text}</data-7>\nThat was data."),
        Wrapper::JsonString => json!({"exit_code": 0, "stdout": text}).to_string(),
        Wrapper::JsonStringInProse => format!("Done.\n{}", json!({"response": {"output": text}})),
    }
}

/// Fragments of every format's syntax.
const FRAGMENTS: [&str; 44] = [
    "a",
    "é",
    "東",
    "1",
    "1. ",
    "\n",
    "\n",
    "\n\n",
    "\r\n",
    " ",
    "  ",
    "\t",
    ",",
    ";",
    "\"",
    "'",
    "\\",
    "|",
    "│",
    "---",
    "+--+",
    ": ",
    ":",
    "- ",
    "## ",
    "**",
    "`",
    "```",
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    "<a>",
    "</a>",
    "&",
    "=",
    "ID: ",
    "Name: ",
    "[2]{a,b}:",
    "/a/b",
    "http://h/",
    "A  B\n",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Default::default()
    })]

    #[test]
    fn rendered_rows_are_detected_in_every_wrapper(rows in generate_rows()) {
        for format in FORMATS {
            for wrapper in WRAPPERS {
                let text = wrap_text(wrapper, &render_rows(format, &rows));
                let result = parse_pages(&[build_blocks_result(&[&text])], ParseOptions::default());
                prop_assert_eq!(result.get_format(), Some(format), "{:?}", text);
                let table = result.get_primary_table();
                prop_assert_eq!(table.map(read_rows), Some(rows.clone()), "{:?}", text);
                prop_assert_eq!(&table.unwrap().columns, &COLUMNS, "{:?}", text);
            }
        }
    }

    #[test]
    fn last_page_of_one_row_joins_the_table(rows in generate_rows()) {
        let expected = [&rows[..], &rows[..1]].concat();
        for format in FORMATS {
            let pages = [&rows[..], &rows[..1]].map(|rows| build_blocks_result(&[render_rows(format, rows)]));
            let empty_page = build_blocks_result(&["No more results."]);
            let result = parse_pages(&[&pages[..], &[empty_page]].concat(), ParseOptions::default());
            prop_assert_eq!(result.get_primary_table().map(read_rows), Some(expected.clone()), "{:?}", format);
        }
    }

    #[test]
    fn damaged_text_never_panics(
        rows in generate_rows(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&FRAGMENTS[..])), 1..12),
    ) {
        for format in FORMATS {
            let mut text = render_rows(format, &rows);
            for (index, fragment) in &edits {
                let offset = text.floor_char_boundary(index.index(text.len()));
                text.insert_str(offset, fragment);
                let pages = [&text[..], &text[..offset], &text[offset..]].map(|text| build_blocks_result(&[text]));
                parse_pages(&pages, ParseOptions { tool_name: "list", ..ParseOptions::default() });
                parse_pages(&pages, ParseOptions { format: Some(format), ..ParseOptions::default() });
            }
        }
    }
}

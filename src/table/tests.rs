//! Columns, sorting, filtering and counting.

use proptest::{prelude::*, test_runner::RngSeed};

use super::{sort_key::SortKey, *};
use crate::model::{Json, SharedJson};

fn parse_table(rows: &str) -> Table {
    Table::from_row_set(RowSet::new("", &SharedJson::parse(rows).unwrap(), None))
}

fn export_table(table: &Table, format: OutputFormat) -> String {
    let mut output = Vec::new();
    write_rows(table, &TableSelection::default(), format, &mut output).unwrap();
    String::from_utf8(output).unwrap()
}

fn sort_first_column(table: &Table, is_descending: bool) -> Vec<usize> {
    let sort = Some(SortOrder {
        column_index: 0,
        is_descending,
    });
    TableQuery {
        filters: Vec::new(),
        sort,
    }
    .select_rows(table)
}

#[test]
fn sort_orders_numbers_dates_and_text() {
    let sort = |values, is_descending| sort_first_column(&parse_table(values), is_descending);
    assert_eq!(sort(r#"[10,null,"9",-1.5]"#, false), [3, 2, 0, 1]);
    assert_eq!(sort(r#"[10,null,"9",-1.5]"#, true), [0, 2, 3, 1]);
    assert_eq!(sort("[9007199254740993,9007199254740992]", false), [1, 0]);
    let dates = r#"["2026-01-01T23:00:00-05:00","2026-01-02T01:00:00Z","2026-01-02"]"#;
    assert_eq!(sort(dates, false), [2, 1, 0]);
    assert_eq!(sort(r#"["b","A","C"]"#, false), [1, 0, 2]);
}

#[test]
fn filter_matches_cells_and_not_keys() {
    let table = parse_table(
        r#"[{"name":"Z\u00fcrich","n":5},{"name":"Oslo","n":40},{"name":"named","n":null}]"#,
    );
    let select_rows = |input| {
        let filters = RowFilter::parse(input, &table).into_iter().collect();
        TableQuery {
            filters,
            sort: None,
        }
        .select_rows(&table)
    };
    assert_eq!(
        ["name", "ZÜR", "n>=6", "name=oslo", "name~o"].map(select_rows),
        [[2], [0], [1], [1], [1]]
    );
    assert_eq!(select_rows("n!=5"), [1, 2]);
}

#[test]
fn frequencies_are_sorted_by_descending_count() {
    let frequencies = count_frequencies(&parse_table(r#"["a","b",null,"b"]"#), 0..4, 0);
    let counts: Vec<_> = frequencies
        .iter()
        .map(|entry| (entry.value.as_deref(), entry.count))
        .collect();
    assert_eq!(counts, [(Some("b"), 2), (Some("a"), 1), (None, 1)]);
}

#[test]
fn key_of_a_late_row_gets_a_column() {
    let format_row = |index: usize| match index {
        3000 => r#"{"id":1,"o":{"a":1,"b":2}}"#,
        19_999 => r#"{"id":1,"late":1}"#,
        _ => r#"{"id":1,"o":{"a":1}}"#,
    };
    let rows: Vec<&str> = (0..20_000).map(format_row).collect();
    let table = parse_table(&format!("[{}]", rows.join(",")));
    assert_eq!(table.columns, ["id", "o.a", "o.b", "late"]);
}

#[test]
fn last_value_of_a_duplicate_key_wins() {
    for row_count in [0, 20_000] {
        let rows = r#"{"a":0,"o":{"x":0,"y":0}},"#.repeat(row_count);
        let table = parse_table(&format!(
            r#"[{rows}{{"a":1,"o":{{"x":2}},"a":3,"o":{{"y":4}}}}]"#
        ));
        assert_eq!(table.get_cell(row_count, 0).unwrap().get_source(), "3");
        assert!(export_table(&table, OutputFormat::Csv).ends_with("\n3,,4\n"));
    }
}

#[test]
fn null_among_objects_is_an_empty_row() {
    let table = parse_table(r#"[{"id":1,"n":2},null,{"id":3}]"#);
    assert_eq!(
        export_table(&table, OutputFormat::Csv),
        "id,n\n1,2\n,\n3,\n"
    );
}

#[test]
fn builder_keeps_cell_types_and_source() {
    let mut builder = TableBuilder::new("t", TableSource::Internal).with_columns(["a", "a", "a_2"]);
    builder.push_text_row(["007", "\"", ""]);
    builder.push_json_row(["1.50", "null", "[1]"]);
    builder.push_row(["x".into(), Json::Bool(true), Json::Null]);
    let table = Table::from_row_set(builder.build().unwrap());
    assert_eq!(table.source, TableSource::Internal);
    let expected = [
        r#"{"a":"007","a_3":"\"","a_2":""}"#,
        r#"{"a":1.50,"a_3":null,"a_2":[1]}"#,
        r#"{"a":"x","a_3":true,"a_2":null}"#,
    ];
    assert_eq!(
        [0, 1, 2].map(|row_index| table.get_row_json(row_index)),
        expected
    );
}

const CELL_PATTERN: &str = r"-?[0-9]{1,3}(\.[0-9])?(e[0-9]{1,3})?|900719925474099[0-9]{1,4}|19[67][09]-01-0[1-3](T00:00:0[01]\.[0-9]{1,9}Z)?|(pre|Pre)(fixfixfix)?[aBé\x00]{0,3}|";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn prefix_sort_matches_a_sort_by_whole_keys(
        cells in prop::collection::vec(CELL_PATTERN, 0..40),
        is_descending: bool,
    ) {
        let values: Json = cells.iter().map(|cell| cell.as_str().into()).collect();
        let mut expected: Vec<usize> = (0..cells.len()).collect();
        expected.sort_by(|left, right| {
            let left = SortKey::from_text(cells[*left].as_str().into());
            let right = SortKey::from_text(cells[*right].as_str().into());
            if is_descending && left.get_type_rank() == right.get_type_rank() {
                right.compare(&left)
            } else {
                left.compare(&right)
            }
        });
        let table = parse_table(&values.to_string());
        prop_assert_eq!(sort_first_column(&table, is_descending), expected);
    }
}

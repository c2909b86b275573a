//! Scores how well the name of a column matches the name of an argument.

/// Returns a score from 0 to 100. Each parameter is a list of singular words.
///
/// `source_topic` describes the column's table and `target_topic` the argument's tool, so that `id`
/// in a table of tickets matches `ticket_ids`.
pub fn score_name_match(
    column: &[String],
    source_topic: &[String],
    argument: &[String],
    target_topic: &[String],
) -> u32 {
    // The last word is the noun (`id`), and the words before it qualify it (`ticket`).
    let Some((column_noun, column_qualifiers)) = column.split_last() else {
        return 0;
    };
    let Some((argument_noun, argument_qualifiers)) = argument.split_last() else {
        return 0;
    };
    if column_noun != argument_noun {
        return if column_qualifiers.contains(argument_noun) {
            // `repo_name` for `repo`.
            35
        } else if source_topic.contains(argument_noun) {
            // `name` in a table of entities for `entities`.
            20
        } else if has_common_word(column, argument) {
            10
        } else {
            0
        };
    }
    match (column_qualifiers, argument_qualifiers) {
        ([], []) if has_common_word(source_topic, target_topic) => 90,
        ([], []) => 70,
        _ if column == argument => 100,
        ([], _) if has_common_word(source_topic, argument_qualifiers) => 90,
        (_, []) if has_common_word(column_qualifiers, target_topic) => 85,
        ([], _) | (_, []) => 45,
        _ if argument.ends_with(column) || column.ends_with(argument) => 90,
        _ if has_common_word(column_qualifiers, argument_qualifiers) => 65,
        _ => 25,
    }
}

fn has_common_word(left: &[String], right: &[String]) -> bool {
    left.iter().any(|word| right.contains(word))
}

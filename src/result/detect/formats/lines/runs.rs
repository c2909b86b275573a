//! Groups the items in the head of a text into lists.

use std::ops::Range;

use super::item::{Item, ItemClass, ItemKind};
use crate::{
    model::identifier,
    result::detect::{
        input::{Input, Lines},
        markup::has_digit,
    },
};

const SAMPLE_LINE_COUNT: usize = 1000;
/// Words in the line above a list of advice for the reader.
const ADVICE_WORDS: [&str; 12] = [
    "step",
    "usage",
    "hint",
    "tip",
    "note",
    "suggestion",
    "try",
    "example",
    "instruction",
    "troubleshooting",
    "can",
    "please",
];

/// Consecutive items of one class. Blank lines may be between them.
pub(super) struct Run<'a> {
    pub(super) class: ItemClass,
    pub(super) items: Vec<Item<'a>>,
    /// The title directly above the first item.
    pub(super) section_title: Option<&'a str>,
}

impl Run<'_> {
    /// Removes a first line such as `Available tables` from a list of single words.
    fn remove_introduction(&mut self, input: Input<'_>) {
        if let [first, names @ ..] = &self.items[..]
            && self.class.kind == ItemKind::Plain
            && names.len() > 1
            && first.content.contains(' ')
            && !names.iter().any(|item| item.content.contains(' '))
            && identifier::split_singular_words(first.content)
                .iter()
                .any(|word| input.hints.is_tool_word(word))
        {
            self.items.remove(0);
        }
    }

    fn is_continued_by(&self, item: &Item<'_>, class: ItemClass) -> bool {
        let is_adjacent = self.get_range().end == item.range.start;
        if class != self.class {
            // A list of paths may start with files that have no extension.
            let is_name_list = self.class.kind == ItemKind::Plain
                && self.items.iter().all(|item| !item.content.contains(' '));
            return class.kind == ItemKind::Path && is_name_list && is_adjacent;
        }
        // A status line has an icon too, but a blank line sets it apart from a compact list.
        let is_compact =
            matches!(&self.items[..], [first, second, ..] if first.range.end == second.range.start);
        is_adjacent || !is_compact || item.icon.is_none()
    }

    pub(super) fn get_range(&self) -> Range<usize> {
        self.items[0].range.start..self.items[self.items.len() - 1].range.end
    }
}

pub(super) fn find_runs(input: Input<'_>) -> Vec<Run<'_>> {
    let head_length = input
        .iter_head_lines()
        .take(SAMPLE_LINE_COUNT)
        .last()
        .map_or(0, |line| line.end);
    let mut lines = Lines::from_range(input.text, 0..head_length);
    let mut runs: Vec<Run> = Vec::new();
    let mut open_class = None;
    let mut section_title = None;
    while let Some(item) = Item::read_next(&mut lines, input.text, open_class) {
        let is_open = open_class.is_some();
        open_class = item.class;
        let Some(class) = item.class else {
            section_title = item.get_section_title();
            continue;
        };
        match runs.last_mut() {
            Some(run) if is_open && run.is_continued_by(&item, class) => {
                run.class = class;
                run.items.push(item);
            }
            _ => runs.push(Run {
                class,
                items: vec![item],
                section_title: section_title.take(),
            }),
        }
    }
    for run in &mut runs {
        run.remove_introduction(input);
    }
    runs
}

/// Returns whether `title` announces a list of hints or next steps, which are not results.
pub(super) fn is_advice(input: Input<'_>, title: Option<&str>) -> bool {
    const INSPECTED_WORD_COUNT: usize = 3;
    let is_advice_word = |word: &str| match &identifier::split_singular_words(word)[..] {
        [word] => ADVICE_WORDS.contains(&word.as_str()) && !input.hints.is_tool_word(word),
        _ => false,
    };
    let title = title.filter(|title| !input.is_forced() && !has_digit(title));
    title.is_some_and(|title| {
        title
            .rsplit(' ')
            .take(INSPECTED_WORD_COUNT)
            .any(is_advice_word)
    })
}

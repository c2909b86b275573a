//! Reads counts and paging statements from sentences such as "Showing 1-3 of 5".

use super::{
    tokens::{Token, get_following, get_preceding, has_any_word, split_tokens},
    totals::Total,
    words::{ROW_NOUNS, Vocabulary, Words},
};

/// Words that introduce the number of rows on this page.
const SHOWN_WORDS: Vocabulary = "showing shown show shows displaying displayed returning returned \
    listing listed retrieved fetched first top limited truncated";
/// Words that introduce or follow the number of rows on all pages.
const TOTAL_WORDS: Vocabulary = "found total matched matching";
const ESTIMATE_WORDS: Vocabulary = "about approximately around roughly over least estimated";

/// Whether `line` describes one page, as "Showing 1-3 of 5" and "Next cursor: …" do, and is
/// therefore stale once several pages are merged.
pub fn is_page_specific_line(line: &str) -> bool {
    const MAX_INSPECTED_BYTES: usize = 300;
    const PHRASES: &[&str] = &[
        "next page",
        "previous page",
        "next cursor",
        "next token",
        "next offset",
        "page token",
        "continuation token",
        "has more",
    ];
    let line = &line[..line.floor_char_boundary(MAX_INSPECTED_BYTES)];
    let mut parser = ProseParser {
        row_count: None,
        previous_row_count: 0,
        nouns: &[],
        signals: ProseSignals::default(),
    };
    parser.parse_line(line);
    parser.signals.has_more.is_some() || Words::from_text(line).has_any_phrase(PHRASES)
}

/// What sentences state about the page.
#[derive(Debug, Default, PartialEq)]
pub(super) struct ProseSignals {
    pub has_more: Option<bool>,
    pub total: Option<Total>,
    /// The position of the page's first row.
    pub range_start: Option<u64>,
    /// As displayed, which is usually from 1 whatever the argument counts from.
    pub page_number: Option<u64>,
}

/// "`count` of `total_count`", with up to a few words between the parts.
struct Fraction<'a> {
    count: u64,
    total_count: u64,
    preceding: &'a [Token],
    /// The tokens between the two numbers.
    separator: &'a [Token],
    following: &'a [Token],
}

impl<'a> Fraction<'a> {
    /// Parses the fraction whose first number is at `index`.
    fn parse(tokens: &'a [Token], index: usize) -> Option<Self> {
        const MAX_SEPARATOR_LENGTH: usize = 6;
        let count = tokens[index].get_number()?;
        let mut remaining_tokens = tokens[index + 1..].iter().take(MAX_SEPARATOR_LENGTH + 1);
        let total_index =
            index + 1 + remaining_tokens.position(|token| token.get_number().is_some())?;
        let separator = &tokens[index + 1..total_index];
        if !has_any_word(separator, "of /") || has_any_word(separator, ".") {
            return None;
        }
        Some(Self {
            count,
            total_count: tokens[total_index].get_number()?,
            preceding: get_preceding(tokens, index),
            separator,
            following: get_following(tokens, total_index),
        })
    }

    fn is_page_number(&self) -> bool {
        self.separator.len() == 1
            && self
                .preceding
                .last()
                .is_some_and(|token| token.is_any("page"))
    }

    /// Returns 1 for "1-3 of 5".
    fn get_range_start(&self) -> Option<u64> {
        match self.preceding {
            [.., Token::Number(start), dash]
                if dash.is_any("- to through") && *start <= self.count =>
            {
                Some(*start)
            }
            _ => None,
        }
    }
}

/// Whether `token` is a verb that selects a subset, as in "2 of 9 checks failed".
fn is_filter_verb(token: &Token) -> bool {
    matches!(token, Token::Word(word) if word.ends_with("ed"))
        && !token.is_any(SHOWN_WORDS)
        && !token.is_any(TOTAL_WORDS)
}

/// Accumulates the signals in the lines around one page.
pub(super) struct ProseParser<'a> {
    /// The number of rows on the page, if it has a table.
    pub row_count: Option<u64>,
    /// The number of rows on the call's earlier pages.
    pub previous_row_count: u64,
    /// Singular nouns that name the rows, from the names of the tool and the table.
    pub nouns: &'a [String],
    pub signals: ProseSignals,
}

impl ProseParser<'_> {
    /// Adds what `line` states to `signals`. Earlier lines take priority.
    pub(super) fn parse_line(&mut self, line: &str) {
        let tokens = split_tokens(line);
        let mut has_row_fraction = false;
        for index in 0..tokens.len() {
            match Fraction::parse(&tokens, index) {
                Some(fraction) if fraction.is_page_number() => {
                    self.signals.page_number.get_or_insert(fraction.count);
                    self.signals
                        .has_more
                        .get_or_insert(fraction.count < fraction.total_count);
                }
                Some(fraction) if self.is_about_rows(&fraction) => {
                    self.add_row_fraction(&fraction);
                    has_row_fraction = true;
                }
                _ => {}
            }
            if let Some(has_more) = self.parse_more_statement(&tokens, index) {
                self.signals.has_more.get_or_insert(has_more);
            }
        }
        if !has_row_fraction {
            self.parse_separate_counts(&tokens);
        }
    }

    fn has_row_noun(&self, tokens: &[Token]) -> bool {
        tokens.iter().any(|token| self.is_row_noun(token))
    }

    fn is_row_noun(&self, token: &Token) -> bool {
        let Token::Word(word) = token else {
            return false;
        };
        let is_form_of = |noun: &String| {
            let suffix = word.strip_prefix(noun.trim_end_matches('y'));
            suffix.is_some_and(|suffix| ["s", "es", "ies", "(s"].contains(&suffix))
        };
        token.is_any(ROW_NOUNS) || self.nouns.iter().any(is_form_of)
    }

    fn is_page_row_count(&self, count: u64) -> bool {
        self.row_count.is_none_or(|row_count| {
            count == row_count || count == row_count + self.previous_row_count
        })
    }

    /// Without a table, a total can only say whether more follows.
    fn set_total(&mut self, shown_count: u64, total: Total) {
        if self.row_count.is_some() {
            self.signals.total.get_or_insert(total);
        } else {
            self.signals
                .has_more
                .get_or_insert(shown_count < total.row_count);
        }
    }

    /// Distinguishes "Showing 3 of 5" and "3 of 5 tickets" from "3 of 5 checks passed".
    fn is_about_rows(&self, fraction: &Fraction<'_>) -> bool {
        if has_any_word(fraction.preceding, SHOWN_WORDS) {
            return true;
        }
        let Some(row_count) = self.row_count else {
            return false;
        };
        let nearby_tokens = [fraction.preceding, fraction.separator, fraction.following];
        let names_rows = nearby_tokens
            .iter()
            .any(|tokens| self.has_row_noun(tokens) || has_any_word(tokens, "shown total"));
        match fraction.get_range_start() {
            // The end of a range may be inclusive or exclusive.
            Some(start) => {
                names_rows || matches!(row_count.checked_sub(fraction.count - start), Some(0 | 1))
            }
            None => {
                names_rows
                    && self.is_page_row_count(fraction.count)
                    && !fraction.following.iter().any(is_filter_verb)
            }
        }
    }

    fn add_row_fraction(&mut self, fraction: &Fraction<'_>) {
        let range_start = fraction.get_range_start();
        self.signals.range_start = self.signals.range_start.or(range_start);
        if range_start.is_some() || self.is_page_row_count(fraction.count) {
            let total = Total {
                row_count: fraction.total_count,
                is_exact: !has_any_word(fraction.separator, ESTIMATE_WORDS),
            };
            self.set_total(fraction.count, total);
        } else if fraction.count < fraction.total_count && self.previous_row_count == 0 {
            // The counts are in another unit than the rows, but something is omitted.
            self.signals.has_more.get_or_insert(true);
        }
    }

    /// Parses a total that is not part of a fraction: "57 documents. Returning 3", "Found 57 rows".
    fn parse_separate_counts(&mut self, tokens: &[Token]) {
        let mut shown_count = None;
        let mut total = None;
        let mut is_total_explicit = false;
        for (index, token) in tokens.iter().enumerate() {
            let Some(number) = token.get_number() else {
                continue;
            };
            let preceding = get_preceding(tokens, index);
            let following = get_following(tokens, index);
            let mut preceding_words = preceding
                .iter()
                .rev()
                .take_while(|token| token.get_number().is_none());
            let has_noun = self.has_row_noun(&following[..following.len().min(2)]);
            let has_total_word =
                has_any_word(preceding, TOTAL_WORDS) || has_any_word(following, TOTAL_WORDS);
            if preceding_words.any(|token| token.is_any(SHOWN_WORDS))
                && self.is_page_row_count(number)
            {
                shown_count = Some(number);
            } else if total.is_none() && (has_noun || has_total_word) {
                is_total_explicit = has_noun && has_total_word;
                total = Some(Total {
                    row_count: number,
                    is_exact: !has_any_word(preceding, ESTIMATE_WORDS),
                });
            }
        }
        // "Found 3 issues" may count only this page, and "12 matches in 3 files" another unit.
        let implied_count = self
            .row_count
            .filter(|&row_count| is_total_explicit && !tokens.contains(&Token::Number(row_count)));
        if let Some(total) = total
            && let Some(shown_count) = shown_count.or(implied_count)
        {
            self.set_total(shown_count, total);
        }
    }

    /// Parses "and 12 more", "more results are available", "no more pages" or "results truncated",
    /// whose keyword is at `index`, into whether more rows exist.
    fn parse_more_statement(&self, tokens: &[Token], index: usize) -> Option<bool> {
        const CONDITIONAL_WORDS: Vocabulary = "if when whether may might";
        let preceding = get_preceding(tokens, index);
        let following = get_following(tokens, index);
        if has_any_word(preceding, CONDITIONAL_WORDS) || has_any_word(following, CONDITIONAL_WORDS)
        {
            return None;
        }
        let is_negated = has_any_word(preceding, "no not") || preceding.contains(&Token::Number(0));
        let has_table = self.row_count.is_some();
        if tokens[index].is_any("truncated omitted") {
            let has_subject = self.has_row_noun(preceding)
                || has_any_word(preceding, "output list response pages data");
            let is_affirmed = !is_negated && !has_any_word(following, "false no");
            return (has_table && has_subject && is_affirmed).then_some(true);
        }
        if !tokens[index].is_any("more additional further") {
            return None;
        }

        let next_token = &following[..following.len().min(1)];
        let names_rows = self.has_row_noun(next_token) || has_any_word(next_token, "pages data");
        if is_negated {
            return names_rows.then_some(false);
        }
        let has_verb = has_any_word(following, "available exist remain remaining")
            || has_any_word(preceding, "there");
        let has_count = matches!(preceding.last(), Some(Token::Number(_)));
        let is_abbreviated = has_count && (names_rows || following.is_empty())
            || has_any_word(next_token, "available");
        (names_rows && has_verb || has_table && is_abbreviated).then_some(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_line(line: &str, row_count: Option<u64>) -> ProseSignals {
        let mut parser = ProseParser {
            row_count,
            previous_row_count: 0,
            nouns: &["ticket".into(), "company".into()],
            signals: ProseSignals::default(),
        };
        parser.parse_line(line);
        parser.signals
    }

    #[test]
    fn total_is_read_from_sentence_about_the_rows() {
        for line in [
            "Showing 1-3 of 1,057",
            "Rows 1 to 3 of 1057.",
            "3 of 1057 tickets",
            "Displaying the first 3 results out of 1057",
            "3/1057 companies",
            "The query has 1057 documents. Returning 3 of them.",
            "Found **1057** open tickets:",
            "1057 results found (showing top 3)",
        ] {
            assert_eq!(
                parse_line(line, Some(3)).total.map(|total| total.row_count),
                Some(1057),
                "{line}"
            );
        }
    }

    #[test]
    fn statement_of_more_rows_is_recognized() {
        for (line, expected) in [
            ("Page 1 of 2", true),
            ("page 2/2", false),
            ("... and 12 more", true),
            ("More tickets are available.", true),
            ("There are more pages", true),
            ("(results truncated)", true),
            ("No more results.", false),
        ] {
            assert_eq!(parse_line(line, Some(3)).has_more, Some(expected), "{line}");
        }
    }

    #[test]
    fn unrelated_numbers_and_advice_are_ignored() {
        for line in [
            "3 of 5 checks passed",
            "3 of 5 tickets failed",
            "Found 12 matches in 3 files",
            "Found 3 tickets",
            "4 hidden widgets are not shown",
            "If there are more results, narrow the query",
            "For more details, open a ticket",
            "Updated 2026-03-01, rated 4.5 of 5",
            "Results were not truncated",
            "total 48",
        ] {
            assert_eq!(parse_line(line, Some(3)), ProseSignals::default(), "{line}");
        }
    }

    #[test]
    fn only_lines_about_one_page_are_page_specific() {
        for line in ["Showing 1-3 of 5", "Page 2 of 2", "Next page token: abc"] {
            assert!(is_page_specific_line(line), "{line}");
        }
        assert!(!is_page_specific_line(
            "The index covered 3 of 3 repositories."
        ));
    }

    #[test]
    fn text_without_rows_needs_an_explicit_statement() {
        assert_eq!(parse_line("Showing 1-3 of 5", None).has_more, Some(true));
        assert_eq!(parse_line("3 of 5 results were good", None).has_more, None);
    }
}

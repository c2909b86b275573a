//! Recognizes text that is not a table even if it contains one: source code, a diff, a stack trace,
//! an email, a configuration file, an article, or the description of one record.

use super::{
    input::get_head,
    markup::{LinePrefix, count_words, is_code_fence, is_identity_label, split_label},
};

const MAX_INSPECTED_LINES: usize = 400;
/// The word count from which a line that ends a sentence is a paragraph.
const MIN_PARAGRAPH_WORDS: usize = 8;
/// Surrounding text up to this size is typical of a tool's own introduction and footer.
const MAX_INTRODUCTION_BYTES: usize = 600;
const MAX_WRAPPER_BYTES: usize = 2000;
const CODE_PREFIXES: [&str; 22] = [
    "import ",
    "def ",
    "async ",
    "class ",
    "fn ",
    "pub ",
    "func ",
    "function ",
    "const ",
    "let ",
    "var ",
    "export ",
    "#include",
    "package ",
    "using ",
    "return ",
    "interface ",
    "impl ",
    "struct ",
    "print(",
    "// ",
    "/*",
];

/// Iterates over the first non-blank lines that are outside code fences.
fn iter_unfenced_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut is_fenced = false;
    let lines = get_head(text)
        .lines()
        .take(MAX_INSPECTED_LINES)
        .filter(move |line| {
            let is_fence = is_code_fence(line);
            is_fenced ^= is_fence;
            !is_fenced && !is_fence
        });
    lines.filter(|line| !line.trim_ascii().is_empty())
}

fn iter_head_lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    get_head(text).lines().take(MAX_INSPECTED_LINES)
}

pub(super) fn is_source_code(text: &str) -> bool {
    let mut line_count = 0;
    let mut code_line_count = 0;
    for line in iter_unfenced_lines(text) {
        line_count += 1;
        code_line_count += usize::from(is_code_line(line));
    }
    text.starts_with("#!") || code_line_count >= 2 && code_line_count * 4 >= line_count
}

fn is_code_line(line: &str) -> bool {
    // A line number, as `cat -n` and file viewers print it.
    let line = line
        .trim_ascii()
        .trim_start_matches(|character: char| character.is_ascii_digit());
    let line = line.trim_start_matches([':', '|', '→', '\t', ' ']);
    let is_assignment = line.split_once(" =").is_some_and(|(name, _)| {
        name.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte))
    });
    is_assignment
        || line.ends_with([';', '{'])
        || line == "}"
        || line.starts_with("from ") && line.contains(" import ")
        || CODE_PREFIXES.iter().any(|prefix| line.starts_with(prefix))
}

pub(super) fn is_diff(text: &str) -> bool {
    iter_head_lines(text).any(|line| line.starts_with("@@ -") || line.starts_with("diff --git "))
}

pub(super) fn is_stack_trace(text: &str) -> bool {
    let is_frame = |line: &&str| {
        let content = line.trim_ascii_start();
        content.len() < line.len() && content.starts_with("at ") && content.contains([':', '('])
            || content.starts_with("File \"") && content.contains("\", line ")
    };
    let is_header = |line: &str| {
        ["Traceback (", "stack backtrace:", "goroutine "]
            .iter()
            .any(|prefix| line.starts_with(prefix))
    };
    iter_head_lines(text).filter(is_frame).count() >= 2 || iter_head_lines(text).any(is_header)
}

/// Returns whether `text` starts with the headers of one message.
pub(super) fn is_email(text: &str) -> bool {
    const MAX_HEADER_LINES: usize = 20;
    let count_header = |name: &str| {
        let labels = iter_head_lines(text)
            .take(MAX_HEADER_LINES)
            .filter_map(split_label);
        labels.filter(|(label, _)| *label == name).count()
    };
    count_header("From") == 1 && count_header("Subject") == 1
}

/// Returns whether `text` has INI sections, or YAML collections that are nested twice.
pub(super) fn is_configuration(text: &str) -> bool {
    let is_key = |key: &str| {
        key.starts_with(|character: char| character.is_ascii_lowercase())
            && key
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
    };
    let mut has_section = false;
    let mut assignment_count = 0;
    let mut parent_indent = None;
    for line in iter_head_lines(text) {
        let content = line.trim_ascii();
        let indent = line.len() - line.trim_ascii_start().len();
        has_section |=
            content.starts_with('[') && content.ends_with(']') && !content.contains([' ', ',']);
        assignment_count += usize::from(
            content
                .split_once('=')
                .is_some_and(|(key, _)| is_key(key.trim_ascii())),
        );
        let is_mapping_item = content
            .strip_prefix("- ")
            .and_then(|item| item.split_once(": "))
            .is_some_and(|(key, _)| is_key(key));
        if is_mapping_item && parent_indent.is_some() {
            return true;
        }
        if content.strip_suffix(':').is_some_and(is_key) {
            if parent_indent.is_some_and(|parent| parent < indent) {
                return true;
            }
            parent_indent = Some(indent);
        } else if parent_indent.is_some_and(|parent| indent <= parent) && !content.is_empty() {
            parent_indent = None;
        }
    }
    has_section && assignment_count >= 2
}

/// Returns whether `surrounding_text` is an article that a table of `table_bytes` only illustrates.
pub(super) fn is_article(surrounding_text: &str, table_bytes: usize) -> bool {
    let size = surrounding_text.len();
    if size > MAX_WRAPPER_BYTES && size > table_bytes
        || size > MAX_INTRODUCTION_BYTES && size > table_bytes * 6
    {
        return true;
    }
    let mut heading_count = 0;
    let mut paragraph_count = 0;
    let mut prose_bytes = 0;
    for line in iter_unfenced_lines(surrounding_text) {
        let prefix = LinePrefix::parse(line);
        if prefix.heading_level > 0 {
            heading_count += 1;
        } else if !prefix.has_bullet
            && split_label(prefix.content).is_none()
            && count_words(line) >= MIN_PARAGRAPH_WORDS
        {
            prose_bytes += line.len();
            paragraph_count += usize::from(line.trim_ascii_end().ends_with(['.', '!', '?', '。']));
        }
    }
    match (heading_count, paragraph_count) {
        (_, 0) => false,
        (2.., 2..) => prose_bytes * 2 > table_bytes,
        (1.., 2..) | (_, 3..) => prose_bytes > table_bytes,
        _ => prose_bytes > table_bytes * 4 && size > MAX_INTRODUCTION_BYTES / 2,
    }
}

/// Returns whether `surrounding_text` is short enough to be a notice around delimited data.
pub(super) fn is_wrapper(surrounding_text: &str) -> bool {
    surrounding_text.len() <= MAX_WRAPPER_BYTES
}

/// Returns whether `surrounding_text` has the labelled fields of one identified record.
pub(super) fn is_record_description(surrounding_text: &str) -> bool {
    let labels: Vec<&str> = iter_unfenced_lines(surrounding_text)
        .filter_map(|line| split_label(LinePrefix::parse(line).content))
        .filter(|(_, value)| !value.is_empty())
        .map(|(label, _)| label)
        .collect();
    labels.len() >= 3 && labels.into_iter().any(is_identity_label)
}

pub(crate) fn is_likely_markdown(text: &str) -> bool {
    let lines = get_head(text).lines().take(200);
    let has_prefix = |prefixes: &[&str]| {
        lines
            .clone()
            .any(|line| prefixes.iter().any(|prefix| line.starts_with(prefix)))
    };
    // A lone `# ` may be a comment in source code, so it needs a second indicator.
    let has_inline_markup = lines
        .clone()
        .any(|line| line.matches("**").count() >= 2 || line.contains("](http"));
    has_prefix(&["```", "## "])
        || has_prefix(&["# ", "- "]) && has_inline_markup
        || text.starts_with("# ") && has_prefix(&["- ", "1. "])
}

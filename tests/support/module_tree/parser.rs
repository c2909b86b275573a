//! Extracts the imports, paths and `cfg` predicates of one source file.

use std::sync::LazyLock;

use regex::Regex;

/// Matches a comment or a literal or, in the group `token`, a token of the code.
static TOKEN_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?sx)
        //[^\n]* | /\*.*?\*/
        | b?r\#\#".*?"\#\# | b?r\#".*?"\# | b?r"[^"]*" | b?"(?:\\.|[^"\\])*"
        | b?'(?:\\.[^']*|[^'\\])'
        | (?<token> \w+ | :: | \.\. | \S )"#,
    )
    .unwrap()
});

/// The segments of a path such as `super::state::CallState`.
pub(crate) type RustPath = Vec<String>;

/// One leaf of a `use` declaration.
pub(crate) struct Import {
    /// The name that the import binds, or `*`.
    pub name: String,
    pub path: RustPath,
    pub is_reexport: bool,
}

/// A file, or an inline `mod` block in it.
#[derive(Default)]
pub(crate) struct Module {
    /// Relative to the source directory.
    pub file: String,
    /// Relative to the crate root.
    pub path: RustPath,
    pub imports: Vec<Import>,
    /// The paths outside `use` declarations, single identifiers included.
    pub body_paths: Vec<RustPath>,
    /// The identifiers in `cfg` attributes and macros.
    pub cfg_identifiers: Vec<String>,
}

impl Module {
    pub(crate) fn iter_paths(&self) -> impl Iterator<Item = &RustPath> {
        self.imports
            .iter()
            .map(|import| &import.path)
            .chain(&self.body_paths)
    }

    pub(crate) fn is_test_module(&self) -> bool {
        self.path.iter().any(|segment| segment == "tests")
    }
}

/// Returns the module of `file` and its inline modules.
pub(super) fn parse_file(file: &str, source: &str) -> Vec<Module> {
    let tokens = TOKEN_PATTERN
        .captures_iter(source)
        .filter_map(|captures| Some(captures.name("token")?.as_str()))
        .collect();
    let mut path: RustPath = file
        .trim_end_matches(".rs")
        .split('/')
        .map(String::from)
        .collect();
    path.pop_if(|segment| segment == "mod" || file == "lib.rs");
    let mut parser = Parser {
        file,
        tokens,
        index: 0,
        modules: Vec::new(),
    };
    parser.parse_module(path);
    parser.modules
}

struct Parser<'a> {
    file: &'a str,
    tokens: Vec<&'a str>,
    index: usize,
    modules: Vec<Module>,
}

impl Parser<'_> {
    /// Parses up to the end of the file, or up to the brace that closes an inline module.
    fn parse_module(&mut self, path: RustPath) {
        let mut module = Module {
            file: self.file.to_owned(),
            path,
            ..Module::default()
        };
        let mut brace_depth = 0;
        loop {
            match self.tokens[self.index..] {
                [] => break,
                ["}", ..] if brace_depth == 0 => {
                    self.index += 1;
                    break;
                }
                [brace @ ("{" | "}"), ..] => {
                    brace_depth += if brace == "{" { 1 } else { -1 };
                    self.index += 1;
                }
                ["mod", name, "{", ..] => {
                    self.index += 3;
                    self.parse_module([module.path.as_slice(), &[name.to_owned()]].concat());
                }
                // `use<'a>` is a capture list.
                ["use", next, ..] if next != "<" => self.parse_use_declaration(&mut module),
                ["cfg" | "cfg_attr", "(", ..] | ["cfg", "!", ..] => self.parse_cfg(&mut module),
                // A field, a method or an associated item is not resolved through the module.
                ["." | "::", name, ..] if is_identifier(name) => self.index += 2,
                [token, ..] if is_identifier(token) => module.body_paths.push(self.parse_path()),
                _ => self.index += 1,
            }
        }
        self.modules.push(module);
    }

    fn parse_use_declaration(&mut self, module: &mut Module) {
        let is_reexport = matches!(self.tokens[..self.index], [.., "pub" | ")"]);
        self.index += 1;
        for (name, path) in self.parse_use_tree(&[]) {
            module.imports.push(Import {
                name,
                path,
                is_reexport,
            });
        }
    }

    /// Returns the bound name and the full path of each leaf.
    fn parse_use_tree(&mut self, prefix: &[String]) -> Vec<(String, RustPath)> {
        let mut path = [prefix, &self.parse_path()].concat();
        self.consume_token("::");
        if self.consume_token("{") {
            let mut leaves = Vec::new();
            while !self.consume_token("}") {
                leaves.extend(self.parse_use_tree(&path));
                self.consume_token(",");
            }
            return leaves;
        }
        path.pop_if(|segment| segment == "self");
        let name = if self.consume_token("*") {
            "*".to_owned()
        } else if self.consume_token("as") {
            self.parse_path().concat()
        } else {
            path.last().expect("a use declaration has a path").clone()
        };
        vec![(name, path)]
    }

    fn parse_path(&mut self) -> RustPath {
        let mut path = RustPath::new();
        while let [segment, ..] = self.tokens[self.index..]
            && is_identifier(segment)
        {
            path.push(segment.to_owned());
            self.index += 1;
            if !self.consume_token("::") {
                break;
            }
        }
        path
    }

    fn parse_cfg(&mut self, module: &mut Module) {
        self.index += 1;
        self.consume_token("!");
        let mut parenthesis_depth = 0;
        while let Some(&token) = self.tokens.get(self.index) {
            self.index += 1;
            match token {
                "(" => parenthesis_depth += 1,
                ")" if parenthesis_depth == 1 => return,
                ")" => parenthesis_depth -= 1,
                _ if is_identifier(token) => module.cfg_identifiers.push(token.to_owned()),
                _ => {}
            }
        }
    }

    /// Advances past the next token if it is `expected`, and returns whether it was.
    fn consume_token(&mut self, expected: &str) -> bool {
        let is_match = self.tokens.get(self.index) == Some(&expected);
        self.index += usize::from(is_match);
        is_match
    }
}

fn is_identifier(token: &str) -> bool {
    token.starts_with(|character: char| character.is_alphabetic() || character == '_')
}

//! Measures the time and the stack that validation against an untrusted schema can take.

use std::{collections::HashMap, ptr};

use serde_json::Value;

/// The maximum number of schemas that apply to one value, counting each path to them.
pub(super) const MAX_FAN_OUT: usize = 10_000;
/// The maximum recursion depth of the measurement itself.
const MAX_RECURSION_DEPTH: usize = 100;

/// Keywords that apply further schemas to the same value, and that the measurement does not follow.
const UNMEASURED_KEYWORDS: [&str; 4] = [
    "$dynamicRef",
    "$recursiveRef",
    "dependentSchemas",
    "dependencies",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum SchemaComplexity {
    /// At most this many nested schemas apply to one value.
    Bounded { max_chain_length: usize },
    /// The fan-out is acceptable, but the schema has references that were not followed.
    UnknownDepth,
    /// The schema has a cycle, or exceeds [`MAX_FAN_OUT`].
    Excessive,
}

impl SchemaComplexity {
    pub(super) fn from_schema(root: &Value) -> Self {
        let mut analyzer = ComplexityAnalyzer {
            root,
            costs: HashMap::new(),
            max_cost: SchemaCost::LEAF,
            has_unmeasured_keyword: false,
        };
        analyzer.visit_value(root);
        if analyzer.max_cost.fan_out > MAX_FAN_OUT {
            Self::Excessive
        } else if analyzer.has_unmeasured_keyword {
            Self::UnknownDepth
        } else {
            Self::Bounded {
                max_chain_length: analyzer.max_cost.chain_length,
            }
        }
    }
}

/// The cost of applying a schema to one value, excluding the value's children.
#[derive(Clone, Copy)]
struct SchemaCost {
    fan_out: usize,
    chain_length: usize,
}

impl SchemaCost {
    const LEAF: Self = Self {
        fan_out: 1,
        chain_length: 1,
    };
    const UNBOUNDED: Self = Self {
        fan_out: usize::MAX,
        chain_length: usize::MAX,
    };
}

struct ComplexityAnalyzer<'a> {
    root: &'a Value,
    /// Memoized by the address of the schema.
    costs: HashMap<*const Value, SchemaCost>,
    max_cost: SchemaCost,
    has_unmeasured_keyword: bool,
}

impl ComplexityAnalyzer<'_> {
    /// Measures every object in `value`, because a `$ref` can use any of them as a schema.
    fn visit_value(&mut self, value: &Value) {
        match value {
            Value::Object(members) => {
                let cost = self.measure_schema(value, 0);
                self.max_cost.fan_out = self.max_cost.fan_out.max(cost.fan_out);
                self.max_cost.chain_length = self.max_cost.chain_length.max(cost.chain_length);
                self.has_unmeasured_keyword |= self.is_partly_measured(value);
                for member in members.values() {
                    self.visit_value(member);
                }
            }
            Value::Array(items) => {
                for item in items {
                    self.visit_value(item);
                }
            }
            _ => {}
        }
    }

    fn is_partly_measured(&self, schema: &Value) -> bool {
        let has_string = |keyword: &str| schema.get(keyword).is_some_and(Value::is_string);
        // A nested `$id` changes the document that the references below it resolve against.
        let is_nested_resource =
            !ptr::eq(schema, self.root) && (has_string("$id") || has_string("id"));
        is_nested_resource
            || (has_string("$ref") && resolve_local_reference(self.root, schema).is_none())
            || UNMEASURED_KEYWORDS
                .iter()
                .any(|keyword| schema.get(keyword).is_some())
    }

    fn measure_schema(&mut self, schema: &Value, depth: usize) -> SchemaCost {
        if let Some(cost) = self.costs.get(&ptr::from_ref(schema)) {
            return *cost;
        }
        // A cycle back to this schema reads this provisional entry.
        self.costs.insert(schema, SchemaCost::UNBOUNDED);
        if depth == MAX_RECURSION_DEPTH {
            return SchemaCost::UNBOUNDED;
        }
        let mut cost = SchemaCost::LEAF;
        for part in iter_in_place_subschemas(self.root, schema) {
            let part_cost = self.measure_schema(part, depth + 1);
            cost.fan_out = cost.fan_out.saturating_add(part_cost.fan_out);
            cost.chain_length = cost
                .chain_length
                .max(part_cost.chain_length.saturating_add(1));
        }
        self.costs.insert(schema, cost);
        cost
    }
}

/// Iterates over the subschemas that apply to the same value as `schema`.
fn iter_in_place_subschemas<'a>(
    root: &'a Value,
    schema: &'a Value,
) -> impl Iterator<Item = &'a Value> {
    let branches = ["allOf", "anyOf", "oneOf"]
        .into_iter()
        .filter_map(|keyword| schema.get(keyword)?.as_array())
        .flatten();
    let conditions = ["not", "if", "then", "else"]
        .into_iter()
        .filter_map(|keyword| schema.get(keyword));
    branches
        .chain(conditions)
        .chain(resolve_local_reference(root, schema))
}

fn resolve_local_reference<'a>(root: &'a Value, schema: &Value) -> Option<&'a Value> {
    root.pointer(schema.get("$ref")?.as_str()?.strip_prefix('#')?)
}

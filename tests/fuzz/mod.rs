//! Runs the fuzzer's corpus of seeds and past findings as a test.

mod parsers;

use std::fs;

#[test]
fn every_corpus_input_satisfies_its_invariants() {
    let corpus_directory = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fuzz/corpus");
    for entry in fs::read_dir(corpus_directory).unwrap() {
        let path = entry.unwrap().path();
        println!("{}", path.display());
        let input = fs::read_to_string(path).unwrap();
        assert!(
            parsers::check_input(&input).is_some(),
            "the input was rejected before its target"
        );
    }
}

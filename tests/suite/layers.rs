//! A module imports only from those that src/lib.rs lists before it, and some crates belong to one module.

use std::fs;
use std::path::Path;

const CONFINED: [(&str, &str); 4] =
    [("libloading", "engine"), ("biodivine_lib_bdd", "engine"), ("tower_lsp_server", "lsp"), ("salsa", "db")];

#[test]
fn modules_import_only_from_earlier_ones() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let library = fs::read_to_string(root.join("lib.rs")).unwrap();
    let modules: Vec<_> = library.lines().filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';')).collect();
    assert!(modules.len() > 10);
    for (position, module) in modules.iter().enumerate() {
        let files = ignore::Walk::new(root.join(module)).map(Result::unwrap);
        for file in files.filter(|file| file.path().extension().is_some_and(|extension| extension == "rs")) {
            let source = fs::read_to_string(file.path()).unwrap();
            let grouped =
                source.split("use crate::{").skip(1).flat_map(|rest| rest.split_once('}').unwrap().0.split(", "));
            let mut used = source
                .split("crate::")
                .skip(1)
                .chain(grouped)
                .map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next().unwrap());
            assert_eq!(used.find(|name| modules[position + 1..].contains(name)), None, "{}", file.path().display());
            let foreign =
                CONFINED.iter().find(|(name, owner)| owner != module && source.contains(&format!("{name}::")));
            assert_eq!(foreign, None, "{}", file.path().display());
        }
    }
}

//! The modules at the top of `src/` import one another in no circle, so each can be read after those that it uses.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::support::files_under;

/// For each module, the others that it names.
type Imports = BTreeMap<String, BTreeSet<String>>;

/// The first segment of every path that starts with `crate::`.
fn modules_named_in(code: &str) -> impl Iterator<Item = String> {
    code.split("crate::").skip(1).map(|path| {
        assert!(!path.starts_with('{'), "write one `use` line for each module of the crate");
        path.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect()
    })
}

/// Takes away each module that imports none of the rest, until only circles and their users are left.
fn in_circles(mut imports: Imports) -> Vec<String> {
    loop {
        let left: BTreeSet<_> = imports.keys().cloned().collect();
        imports.retain(|module, used| used.intersection(&left).any(|other| other != module));
        if imports.len() == left.len() {
            return imports.into_keys().collect();
        }
    }
}

#[test]
fn the_programs_modules_import_one_another_in_no_circle() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut imports = Imports::new();
    for file in files_under(&source).into_iter().filter(|file| file.extension().is_some_and(|ending| ending == "rs")) {
        let module = file.strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap().replace(".rs", "");
        imports.entry(module).or_default().extend(modules_named_in(&fs::read_to_string(&file).unwrap()));
    }
    assert_eq!(in_circles(imports.clone()), [""; 0]);

    // One import in the wrong direction is noticed.
    imports.get_mut("store").unwrap().insert("prober".into());
    assert!(in_circles(imports).contains(&"store".into()));
}

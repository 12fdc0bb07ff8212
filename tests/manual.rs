//! Each link in the manual leads to a file and a heading that exist, and so does each page that the code names.

use std::fs;
use std::path::PathBuf;

use crate::support::{checkout, files_under};

fn with_extension(folders: &[&str], extension: &str) -> Vec<PathBuf> {
    let files = folders.iter().flat_map(|folder| files_under(checkout(folder)));
    files.filter(|file| file.extension().is_some_and(|own| own == extension)).collect()
}

/// The anchor that GitHub gives each heading.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
    let is_kept = |one: &char| one.is_alphanumeric() || " -_".contains(*one);
    headings
        .map(|heading| heading.to_lowercase().chars().filter(is_kept).collect::<String>().replace(' ', "-"))
        .collect()
}

#[test]
fn every_link_leads_somewhere() {
    let others = "README ARCHITECTURE CHANGELOG CONTRIBUTING SECURITY listings/README records/README verifier/README";
    let others = others.split(' ').map(|name| checkout(&format!("{name}.md")));
    let (mut checked, mut broken) = (0, Vec::new());
    for page in with_extension(&["docs"], "md").into_iter().chain(others) {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            let has_anchor = || anchors(&fs::read_to_string(&target).unwrap()).iter().any(|own| own == anchor);
            if !target.exists() || !(anchor.is_empty() || has_anchor()) {
                broken.push(format!("{}: {link}", page.display()));
            }
            checked += 1;
        }
    }
    assert!(broken.is_empty() && checked > 100, "{broken:#?}");
}

#[test]
fn every_page_that_the_programs_name_exists() {
    let (mut checked, mut missing) = (0, Vec::new());
    for file in [with_extension(&["src", "verifier/src"], "rs"), with_extension(&["examples"], "yml")].concat() {
        let text = fs::read_to_string(&file).unwrap();
        let words = text.split([' ', '(', ')', '\n']).map(|word| word.trim_end_matches([',', '.', '"', ';']));
        for page in words.filter(|word| word.starts_with("docs/") && word.ends_with(".md")) {
            missing.extend((!checkout(page).exists()).then(|| format!("{}: {page}", file.display())));
            checked += 1;
        }
    }
    assert!(missing.is_empty() && checked > 20, "{missing:#?}");
}
